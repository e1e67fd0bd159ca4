#include "pipeline/screen/syn_proxy.h"

#include "pipeline/bridge/member.h"
#include "pipeline/emit.h"
#include "pipeline/host.h"
#include "pipeline/shaping/treatment.h"
#include "pipeline/steps.h"

enum {
	FIRST_RETRY_MS = 1000 /* As RFC 6298 has it. Each later wait is twice as long. */
};

static struct tp_tcp_fields syn_for(uint32_t initial, uint32_t cookie, uint16_t window, uint8_t ttl)
{
	return (struct tp_tcp_fields){.sequence = initial,
				      .window = window,
				      .flags = TP_TCP_SYN,
				      .ttl = ttl,
				      .options = tp_cookie_offer(cookie)};
}

void tp_proxy_turn_into_syn(struct tp_packet *packet, uint32_t initial, uint32_t cookie,
			    uint16_t window)
{
	struct tp_tcp_fields syn = syn_for(initial, cookie, window, tp_packet_ttl(packet));

	tp_turn_into_segment(packet, &syn);
}

void tp_proxy_begin(struct tp_slow *core, tp_session_id id, const struct tp_packet *syn)
{
	struct tp_table *table = &core->role.pipeline->table;
	struct tp_segment segment = tp_segment_read(syn);

	table->splices[id] = (struct tp_splice){.cookie = tp_ticket_of(syn->mbuf)->cookie,
						.window = segment.window};
	table->sessions[id].tcp.initial[TP_TO_SERVER] = segment.sequence;
	table->sessions[id].holds |= TP_HOLD(TP_HELD_BY_PROXY, TP_BOTH_DIRECTIONS);
	tp_keeper_remind(&core->keeper, id, core->role.now_ms + FIRST_RETRY_MS);

	/* The cookie needed no next hop, but a reset will, and cannot wait for one. */
	tp_hop_id back = table->wings[tp_wing_of(id, TP_TO_CLIENT)].hop;

	if (!(tp_load(core->role.pipeline->neighbors->hops[back]) & TP_HOP_RESOLVED))
		tp_host_want(core, back);
}

void tp_proxy_from_client(struct tp_slow *core, tp_session_id id, struct tp_packet *packet)
{
	const struct tp_table *table = &core->role.pipeline->table;
	const struct tp_splice *splice = &table->splices[id];
	uint32_t initial = table->sessions[id].tcp.initial[TP_TO_SERVER];
	struct tp_segment segment = tp_segment_read(packet);
	bool is_same_connection = segment.flags == TP_TCP_SYN
					  ? segment.sequence == initial
					  : segment.acknowledged == splice->cookie + 1;

	if (is_same_connection && !(segment.flags & TP_TCP_RST) &&
	    !tp_ticket_of(packet->mbuf)->has_cookie)
		tp_proxy_turn_into_syn(packet, initial, splice->cookie, splice->window);
}

/* Sends a segment as if it had come in on this wing. One that cannot go now is lost. A reset is not
 * tracked, because it is no part of the connection with the server. */
static void speak(struct tp_slow *core, tp_wing_id id, const struct tp_tcp_fields *fields)
{
	struct tp_pipeline *pipeline = core->role.pipeline;
	struct tp_wing *wing = &pipeline->table.wings[id];
	struct tp_way way;
	struct tp_packet out = {
		.ingress =
			&core->role.snapshot
				 ->interfaces[pipeline->table.sessions[tp_session_of(id)].ingress]};

	/* Only the client's wing is sure to have an express core yet. */
	const struct tp_wing *first = &pipeline->table.wings[id - tp_direction_of(id)];

	tp_way_of_wing(&core->role, id, &way);
	if (!(way.hop & TP_HOP_RESOLVED))
		tp_host_want(core, wing->hop);
	if (!(way.hop & TP_HOP_RESOLVED) || !way.egress->config ||
	    !tp_emit_begin(core, tp_load(first->owner) & TP_OWNER_CORE, &out))
		return;
	tp_wing_tuple(&pipeline->table, id, &out.tuple);
	tp_build_segment(&out, fields);
	if (fields->flags != TP_TCP_RST)
		tp_step_track(&core->role, &core->keeper, &out, id, way.egress);
	tp_step_translate(&pipeline->table, wing, id, &out, tp_step_hops(way.egress),
			  core->role.now_ms);
	tp_treat_as(&pipeline->table, id, &out);
	tp_emit_send(core, &out, way.egress, way.hop);
}

static void mark_as_spliced(struct tp_table *table, tp_session_id id)
{
	struct tp_wing *wings = &table->wings[tp_wing_of(id, TP_TO_SERVER)];

	for (unsigned direction = 0; direction < TP_DIRECTIONS; direction++)
		tp_publish(wings[direction].flags, wings[direction].flags | TP_WING_SPLICED);
	table->sessions[id].holds &= ~TP_HOLD(TP_HELD_BY_PROXY, TP_BOTH_DIRECTIONS);
	tp_session_set_flags(&table->sessions[id], wings);
}

/* Acknowledges the server's SYN, and makes of it the update that opens the client's window. */
static void join(struct tp_slow *core, tp_session_id id, struct tp_packet *packet)
{
	struct tp_table *table = &core->role.pipeline->table;
	struct tp_splice *splice = &table->splices[id];
	struct tp_segment answer = tp_segment_read(packet);
	struct tp_syn_options client = tp_cookie_offer(splice->cookie),
			      server = tp_segment_syn_options(packet);
	bool client_scales = client.window_scale != TP_NO_WINDOW_SCALE;
	bool both_scale = client_scales && server.window_scale != TP_NO_WINDOW_SCALE;
	int promised = client_scales ? TP_COOKIE_WINDOW_SCALE : 0;
	struct tp_tcp_fields to_server = {
		.sequence = answer.acknowledged,
		.acknowledged = answer.sequence + 1,
		.window = tp_window_shifted(splice->window, both_scale ? -client.window_scale : 0),
		.flags = TP_TCP_ACK,
		.ttl = TP_OWN_TTL,
	};
	struct tp_tcp_fields to_client = {
		.sequence = splice->cookie + 1,
		.acknowledged = answer.acknowledged,
		.window = tp_window_shifted(answer.window, -promised),
		.flags = TP_TCP_ACK,
		.ttl = tp_packet_ttl(packet),
	};

	splice->offset = splice->cookie - answer.sequence;
	splice->window_shifts[TP_TO_SERVER] =
		(int8_t)(both_scale ? 0 : tp_scale_in_use(client.window_scale));
	splice->window_shifts[TP_TO_CLIENT] =
		(int8_t)((both_scale ? server.window_scale : 0) - promised);
	splice->lacks_sack = !server.permits_sack;
	speak(core, tp_wing_of(id, TP_TO_SERVER), &to_server);
	mark_as_spliced(table, id);
	tp_changes_mark(table->changes, id);
	tp_turn_into_segment(packet, &to_client);
}

static struct tp_tcp_fields reset_at(uint32_t sequence)
{
	return (struct tp_tcp_fields){.sequence = sequence, .flags = TP_TCP_RST, .ttl = TP_OWN_TTL};
}

bool tp_proxy_from_server(struct tp_slow *core, tp_session_id id, struct tp_packet *packet)
{
	struct tp_table *table = &core->role.pipeline->table;
	struct tp_segment segment = tp_segment_read(packet);

	if (segment.flags == (TP_TCP_SYN | TP_TCP_ACK)) {
		join(core, id, packet);
		return true;
	}
	if (segment.flags & TP_TCP_RST) {
		/* The client thinks that it is connected, and takes only its next number. */
		table->splices[id].offset = table->splices[id].cookie + 1 - segment.sequence;
		mark_as_spliced(table, id);
		tp_splice_rewrite(&table->splices[id], TP_TO_CLIENT, packet);
		return true;
	}
	if (segment.flags & TP_TCP_ACK) {
		/* The server has an old connection on these ports, and waits to be told. */
		struct tp_tcp_fields reset = reset_at(segment.acknowledged);

		speak(core, tp_wing_of(id, TP_TO_SERVER), &reset);
	}
	tp_emit_drop(core, packet->mbuf, TP_DROP_TCP_STATE);
	return false;
}

bool tp_proxy_keep_trying(struct tp_slow *core, tp_session_id id)
{
	const struct tp_table *table = &core->role.pipeline->table;
	const struct tp_session *session = &table->sessions[id];
	const struct tp_splice *splice = &table->splices[id];
	uint64_t age_ms = core->role.now_ms - session->opened_ms;
	uint64_t patience_ms =
		core->role.snapshot->config->flow.timeouts_s[TP_TIMEOUT_TCP_OPENING] *
		UINT64_C(1000);

	if (session->tcp.state == TP_TCP_CLOSED || age_ms >= patience_ms)
		return false;

	struct tp_tcp_fields syn = syn_for(session->tcp.initial[TP_TO_SERVER], splice->cookie,
					   splice->window, TP_OWN_TTL);

	speak(core, tp_wing_of(id, TP_TO_SERVER), &syn);
	tp_keeper_remind(&core->keeper, id,
			 session->opened_ms + RTE_MIN(2 * age_ms + FIRST_RETRY_MS, patience_ms));
	return true;
}

void tp_proxy_give_up(struct tp_slow *core, tp_session_id id)
{
	const struct tp_table *table = &core->role.pipeline->table;
	struct tp_tcp_fields reset = reset_at(table->splices[id].cookie + 1);

	if (table->sessions[id].tcp.state != TP_TCP_CLOSED)
		speak(core, tp_wing_of(id, TP_TO_CLIENT), &reset);
}
