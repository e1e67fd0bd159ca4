#include "pipeline/session_view.h"

#include "flow/keeper.h"
#include "flow/tcp.h"
#include "pipeline/report.h"

/* All that is shown of a session, copied so that reading the table is over quickly. */
struct picture {
	struct tp_event facts;
	const struct tp_interface *egress;
	uint32_t idle_ms, timeout_s;
	uint64_t opened_ms;
	uint8_t holds, tcp_state;
};

static bool take_picture(struct tp_pipeline *pipeline, tp_session_id id, uint64_t now_ms,
			 struct picture *out)
{
	const struct tp_table *table = &pipeline->table;
	const struct tp_session *session = &table->sessions[id];

	if (tp_load(session->opened_ms) == 0)
		return false;
	rte_rcu_qsbr_thread_online(pipeline->readers, TP_HOUSEKEEPING_READER);
	out->opened_ms = tp_observe(session->opened_ms);
	if (out->opened_ms != 0) {
		tp_describe_session(pipeline, pipeline->snapshot, id, &out->facts);
		out->egress = tp_session_egress(pipeline, pipeline->snapshot, id);
		out->idle_ms = tp_session_idle_ms(table, id, now_ms);
		out->timeout_s = tp_session_timeout_s(table, id, &pipeline->snapshot->config->flow);
		out->holds = tp_load(session->holds);
		out->tcp_state = tp_load(session->tcp.state);
	}

	bool is_live = out->opened_ms != 0 && tp_load(session->opened_ms) != 0;

	rte_rcu_qsbr_thread_offline(pipeline->readers, TP_HOUSEKEEPING_READER);
	return is_live;
}

static json_t *protocol_view(uint8_t protocol)
{
	static const char *const names[UINT8_MAX + 1] = {[IPPROTO_TCP] = "tcp",
							 [IPPROTO_UDP] = "udp",
							 [IPPROTO_ICMP] = "icmp",
							 [IPPROTO_ICMPV6] = "icmpv6"};

	return names[protocol] ? json_string(names[protocol]) : json_sprintf("%u", protocol);
}

static json_t *endpoints_view(const struct tp_endpoints *ends)
{
	return json_pack("{s:s, s:i, s:s, s:i}", "source", tp_address_text(ends->source).text,
			 "source-port", ends->source_port, "destination",
			 tp_address_text(ends->destination).text, "destination-port",
			 ends->destination_port);
}

json_t *tp_traffic_view(struct tp_traffic traffic)
{
	return json_pack("{s:I, s:I}", "packets", (json_int_t)traffic.packets, "bytes",
			 (json_int_t)traffic.bytes);
}

static json_t *wing_view(const struct picture *picture, enum tp_direction direction)
{
	json_t *view = tp_traffic_view((struct tp_traffic){picture->facts.packets[direction],
							   picture->facts.bytes[direction]});

	json_object_set_new(view, "express",
			    json_boolean(!(picture->holds & TP_HOLDS_ON(direction))));
	return view;
}

static json_t *holds_view(unsigned holds)
{
	static const char *const names[TP_HOLD_REASONS] = {
		[TP_HELD_BY_POLICY] = "policy", [TP_HELD_BY_TCP] = "tcp-state"};
	json_t *view = json_array();

	for (unsigned reason = 0; reason < TP_HOLD_REASONS; reason++)
		if (holds & TP_HOLD(reason, TP_BOTH_DIRECTIONS))
			json_array_append_new(view, json_string(names[reason]));
	return view;
}

static const char *state_name(const struct picture *picture)
{
	if (picture->facts.protocol == IPPROTO_TCP)
		return tp_tcp_states[picture->tcp_state].name;
	return picture->facts.packets[TP_TO_CLIENT] > 0 ? "established" : "one-way";
}

json_t *tp_session_view(struct tp_pipeline *pipeline, tp_session_id id, uint64_t now_ms)
{
	struct picture picture;
	const struct tp_event *facts = &picture.facts;

	if (!take_picture(pipeline, id, now_ms, &picture))
		return NULL;

	const struct {
		const char *key;
		json_t *value;
	} members[] = {
		{"id", json_integer((json_int_t)facts->flow_id)},
		{"protocol", protocol_view(facts->protocol)},
		{"state", json_string(state_name(&picture))},
		{"policy", json_string(facts->policy)},
		{"from-zone", json_string(facts->from_zone)},
		{"to-zone", json_string(facts->to_zone)},
		{"from-interface", json_string(facts->interface)},
		{"to-interface", json_string(picture.egress->config->name)},
		{"original", endpoints_view(&facts->original)},
		{"translated", endpoints_view(&facts->translated)},
		{"age", json_integer((json_int_t)(now_ms - picture.opened_ms) / 1000)},
		{"idle", json_integer(picture.idle_ms / 1000)},
		{"timeout", json_integer(picture.timeout_s)},
		{"to-server", wing_view(&picture, TP_TO_SERVER)},
		{"to-client", wing_view(&picture, TP_TO_CLIENT)},
		{"why-not-express", holds_view(picture.holds)},
	};
	json_t *view = json_object();

	for (size_t i = 0; i < RTE_DIM(members); i++)
		json_object_set_new_nocheck(view, members[i].key, members[i].value);
	return view;
}
