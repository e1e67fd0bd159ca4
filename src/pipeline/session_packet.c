#include "pipeline/session_packet.h"

#include "flow/tcp.h"
#include "pipeline/bridge/member.h"
#include "pipeline/cluster/recovery.h"
#include "pipeline/emit.h"
#include "pipeline/gateway/segment.h"
#include "pipeline/host.h"
#include "pipeline/inspection/inspection.h"
#include "pipeline/lifecycle.h"
#include "pipeline/screen/syn_proxy.h"
#include "pipeline/shaping/treatment.h"
#include "pipeline/steps.h"

/* A packet on its way through its session. */
struct passage {
	struct tp_slow *core;
	struct tp_packet *packet;
	struct tp_table *table;
	tp_wing_id id;
	struct tp_wing *wing;
	struct tp_session *session;
	tp_hop hop;
	const struct tp_interface *egress;
};

static __rte_always_inline struct passage passage_of(struct tp_slow *core, struct tp_packet *packet,
						     tp_wing_id id)
{
	struct tp_pipeline *pipeline = core->role.pipeline;
	struct tp_wing *wing = &pipeline->table.wings[id];
	tp_hop hop = tp_load(pipeline->neighbors->hops[wing->hop]);

	return (struct passage){
		core,
		packet,
		&pipeline->table,
		id,
		wing,
		&pipeline->table.sessions[tp_session_of(id)],
		hop,
		&core->role.snapshot->interfaces[tp_hop_interface(hop)],
	};
}

/* On a bridge, the frame brings its own next hop. */
static void cross_to(struct passage *passage, const struct tp_interface *egress)
{
	struct tp_frame_header header = tp_packet_frame_header(passage->packet);

	if (!(passage->packet->traits & TP_TRAIT_ICMP_ERROR))
		tp_bridge_remember(passage->core, passage->packet, passage->id, egress);
	passage->egress = tp_bridge_guise(&passage->core->guise, egress, header);
	passage->hop = tp_mac_word(header.destination) | TP_HOP_RESOLVED;
}

static TP_RARE void hold(const struct passage *passage)
{
	struct tp_slow *core = passage->core;
	struct tp_neighbors *neighbors = core->role.pipeline->neighbors;
	tp_hop_id hop = passage->wing->hop;

	tp_host_want(core, hop);
	if (tp_hold(&core->hold, hop, passage->packet->mbuf,
		    tp_ticket_of(passage->packet->mbuf)->claimant, core->role.now_ms)) {
		tp_neighbors_retain(neighbors, core->holder, hop);
		return;
	}
	if (!tp_hold_has(&core->hold, hop))
		tp_session_end_if_unused(core, tp_session_of(passage->id));
	tp_emit_drop(core, passage->packet->mbuf, TP_DROP_NEIGHBOR_QUEUE_FULL);
}

/* Whether the packet can leave now. If not, it has been refused or held, as it came. */
static bool clear_to_leave(const struct passage *passage)
{
	if (unlikely(passage->egress->mirror_hop))
		return true;

	if (unlikely(tp_hop_is_stub(passage->hop))) {
		/* An ICMP error would end a connection that can outlast this. */
		tp_emit_drop(passage->core, passage->packet->mbuf, TP_DROP_NO_ROUTE);
		return false;
	}

	enum tp_drop verdict = tp_emit_check(passage->packet, passage->egress);

	if (verdict != TP_PASS) {
		tp_emit_refusal(passage->core, passage->packet, verdict, passage->egress->mtu);
		return false;
	}
	if (!(passage->hop & TP_HOP_RESOLVED) ||
	    tp_hold_has(&passage->core->hold, passage->wing->hop)) {
		hold(passage);
		return false;
	}
	return true;
}

static void send_on(const struct passage *passage)
{
	unsigned weight = tp_ticket_weight(passage->packet->mbuf);

	tp_treat_as(passage->table, passage->id, passage->packet);
	if (unlikely(passage->egress->mirror_hop)) {
		/* It is not recorded, or no other drop would stay among the recent ones. */
		passage->core->role.counters->drops[TP_DROP_MIRRORED] += weight;
		tp_emit_return(passage->core, passage->packet->mbuf, TP_OUTCOME_FREE);
	} else if (tp_emit_send(passage->core, passage->packet, passage->egress, passage->hop)) {
		passage->core->role.counters->slow += weight;
	}
}

static const struct tp_splice *splice_of(const struct passage *passage)
{
	return passage->wing->flags & TP_WING_SPLICED
		       ? &passage->table->splices[tp_session_of(passage->id)]
		       : NULL;
}

/* Where the hosts count differently, a segment is adapted both before it is tracked and after. */
static void adapt_received(const struct passage *passage)
{
	enum tp_direction direction = tp_direction_of(passage->id);

	if (unlikely(splice_of(passage)))
		tp_splice_receive(splice_of(passage), direction, passage->packet);
	else if (unlikely(tp_proxy_is_waiting(passage->session)) && direction == TP_TO_SERVER)
		tp_proxy_from_client(passage->core, tp_session_of(passage->id), passage->packet);
}

/* False means that it is taken. */
static bool adapt_to_send(const struct passage *passage)
{
	enum tp_direction direction = tp_direction_of(passage->id);

	if (unlikely(splice_of(passage)))
		tp_splice_send(splice_of(passage), direction, passage->packet);
	else if (unlikely(tp_proxy_is_waiting(passage->session)) && direction == TP_TO_CLIENT)
		return tp_proxy_from_server(passage->core, tp_session_of(passage->id),
					    passage->packet);
	return true;
}

/* False means that the packet has been dropped. */
static bool inspect(const struct passage *passage)
{
	if (likely(!tp_inspection_holds(passage->session)))
		return true;

	enum tp_drop verdict = tp_inspect(passage->core, passage->packet, passage->id);

	if (verdict != TP_PASS)
		tp_emit_drop(passage->core, passage->packet->mbuf, verdict);
	return verdict == TP_PASS;
}

static enum tp_tcp_verdict track(const struct passage *passage)
{
	struct tp_slow *core = passage->core;

	if (passage->packet->tuple.key.protocol != IPPROTO_TCP)
		return TP_TCP_PASS;
	if (unlikely(tp_inspection_holds(passage->session))) {
		if (tp_inspection_yields_to(core, passage->packet, passage->id))
			return TP_TCP_SUPERSEDED;
		tp_gateway_restore_segment(core, passage->packet, passage->id);
	}
	return tp_step_track(&core->role, &core->keeper, passage->packet, passage->id,
			     passage->egress);
}

/* A server's bare acknowledgement passes even before its SYN has been seen, as a stray. */
static bool is_unexplained(const struct passage *passage, enum tp_tcp_verdict verdict)
{
	if (verdict == TP_TCP_SUPERSEDED || tp_proxy_is_waiting(passage->session))
		return false;
	return verdict != TP_TCP_PASS || (passage->packet->tuple.key.protocol == IPPROTO_TCP &&
					  passage->session->tcp.state == TP_TCP_SYN_SENT &&
					  tp_direction_of(passage->id) == TP_TO_CLIENT);
}

static void send_as_probe(const struct passage *passage)
{
	tp_turn_into_window_probe(passage->packet);
	if (adapt_to_send(passage)) {
		tp_step_rewrite(passage->table, passage->wing, passage->id, passage->packet,
				tp_step_hops(passage->egress));
		send_on(passage);
	}
}

/* One whose numbers have been adapted could not start over. */
static bool detain_and_probe(const struct passage *passage)
{
	struct tp_packet probe;

	if (splice_of(passage) || tp_inspection_holds(passage->session) ||
	    !tp_detain(passage->core, passage->packet, passage->id, &probe))
		return false;
	tp_turn_into_window_probe(&probe);
	tp_step_rewrite(passage->table, passage->wing, passage->id, &probe,
			tp_step_hops(passage->egress));
	tp_treat_as(passage->table, passage->id, &probe);
	tp_emit_send(passage->core, &probe, passage->egress, passage->hop);
	return true;
}

/* True means that the segment has been taken, and that a probe is out. */
static TP_RARE bool recover(const struct passage *passage, enum tp_tcp_verdict *verdict)
{
	struct tp_slow *core = passage->core;

	if (tp_ticket_of(passage->packet->mbuf)->was_detained)
		return false;

	enum tp_relearning outcome = tp_recover_window(core, passage->packet, passage->id);

	if (outcome == TP_RELEARNED)
		*verdict = tp_step_track(&core->role, &core->keeper, passage->packet, passage->id,
					 passage->egress);
	if (outcome != TP_RELEARN_ASK || *verdict == TP_TCP_PASS)
		return false;
	if (!detain_and_probe(passage))
		send_as_probe(passage);
	return true;
}

/* False means that the session has ended, and that the caller still owns the packet. */
static bool forward(const struct passage *passage)
{
	struct tp_slow *core = passage->core;
	const struct tp_packet *packet = passage->packet;

	if (!clear_to_leave(passage))
		return true;
	adapt_received(passage);

	enum tp_tcp_verdict verdict = track(passage);

	if (unlikely(core->follower) && is_unexplained(passage, verdict) &&
	    recover(passage, &verdict))
		return true;
	switch (verdict) {
	case TP_TCP_PASS:
		if (!inspect(passage) || !adapt_to_send(passage))
			break;
		tp_step_translate(passage->table, passage->wing, passage->id, packet,
				  tp_step_hops(passage->egress), core->role.now_ms);
		send_on(passage);
		break;
	case TP_TCP_WRONG_STATE:
		tp_emit_drop(core, packet->mbuf, TP_DROP_TCP_STATE);
		break;
	case TP_TCP_OUT_OF_WINDOW:
		tp_emit_drop(core, packet->mbuf, TP_DROP_TCP_WINDOW);
		break;
	case TP_TCP_SUPERSEDED:
		tp_session_end(core, tp_session_of(passage->id), TP_END_REUSED);
		return false;
	}
	return true;
}

/* Otherwise it has been dropped. */
static bool error_passes_inspection(const struct passage *passage)
{
	enum tp_drop verdict =
		tp_inspection_holds(passage->session)
			? tp_inspect_error(passage->core, passage->packet, passage->id)
			: TP_PASS;

	if (verdict != TP_PASS)
		tp_emit_drop(passage->core, passage->packet->mbuf, verdict);
	return verdict == TP_PASS;
}

/* The sequence number of a quoted segment as its sender had it. A host goes by that alone. */
static uint32_t quoted_sequence(const struct passage *passage, const uint8_t *number)
{
	const struct tp_splice *splice = splice_of(passage);
	uint32_t offset = splice ? tp_splice_offset(splice, !tp_direction_of(passage->id)) : 0;

	return tp_gateway_restore_sequence(passage->core, passage->id ^ 1,
					   rte_be_to_cpu_32(tp_get32(number)) - offset);
}

/* The error travels with this wing, so the packet that it quotes was the other wing's. */
static TP_RARE void forward_icmp_error(const struct passage *passage)
{
	const struct tp_packet *packet = passage->packet;
	uint8_t *number =
		packet->network + packet->quoted_transport + offsetof(struct rte_tcp_hdr, sent_seq);
	uint32_t sequence = quoted_sequence(passage, number);
	struct tp_tuple rewritten;

	if (!tp_is_unicast(tp_packet_source(packet))) {
		tp_emit_drop(passage->core, packet->mbuf, TP_DROP_BAD_ADDRESS);
	} else if (tp_lists_blocks(&passage->core->role.snapshot->lists,
				   tp_packet_source(packet))) {
		tp_emit_drop(passage->core, packet->mbuf, TP_DROP_BLOCKED);
	} else if (packet->tuple.key.protocol == IPPROTO_TCP &&
		   !tp_tcp_may_have_sent(&passage->table->wings[passage->id ^ 1], passage->wing,
					 sequence)) {
		tp_emit_drop(passage->core, packet->mbuf, TP_DROP_ICMP_UNRELATED);
	} else if (error_passes_inspection(passage) && clear_to_leave(passage)) {
		if (packet->tuple.key.protocol == IPPROTO_TCP)
			tp_put32(number, rte_cpu_to_be_32(sequence));
		tp_wing_rewritten(passage->table, passage->id, &rewritten);
		tp_rewrite_icmp_error(packet, &rewritten, tp_step_hops(passage->egress));
		send_on(passage);
	}
}

/* A host would ignore a damaged segment, so the session must not act on one. Those that cannot
 * change its state keep their damage on both paths, for the host to find. */
static bool is_acted_on(const struct passage *passage)
{
	return passage->packet->traits & (TP_TRAIT_ICMP_ERROR | TP_TRAIT_TCP_CONTROL) ||
	       tp_inspection_holds(passage->session) ||
	       passage->session->holds & TP_HOLD(TP_HELD_BY_TCP, 1 << tp_direction_of(passage->id));
}

/* The express core sent the packet here before the session existed, or after another did. */
static bool belongs_elsewhere(const struct tp_slow *core, const struct tp_packet *packet,
			      struct tp_wing *wing)
{
	unsigned origin = tp_ticket_of(packet->mbuf)->origin;

	return wing->slow_core != core->role.index ||
	       (!(packet->traits & TP_TRAIT_ICMP_ERROR) && tp_wing_claim(wing, origin) != origin);
}

/* For a bridged packet that would go back, or with NULL to another zone. Then it is a new flow, but
 * only a packet that can begin one takes the session's place. Returns whether it has been taken. */
static TP_RARE bool go_astray(const struct passage *passage, const struct tp_interface *egress)
{
	const struct tp_packet *packet = passage->packet;

	if (egress || tp_direction_of(passage->id) == TP_TO_CLIENT ||
	    packet->traits & TP_TRAIT_ICMP_ERROR ||
	    (packet->tuple.key.protocol == IPPROTO_TCP && !tp_tcp_may_open(packet, 0))) {
		tp_emit_drop(passage->core, packet->mbuf, TP_DROP_OTHER_MAC);
		return true;
	}
	tp_session_end(passage->core, tp_session_of(passage->id), TP_END_ROUTE);
	return false;
}

bool tp_session_packet(struct tp_slow *core, struct tp_packet *packet, tp_wing_id wing)
{
	if (belongs_elsewhere(core, packet, &core->role.pipeline->table.wings[wing])) {
		tp_emit_return(core, packet->mbuf, TP_OUTCOME_RETRY);
		return true;
	}
	if (!tp_session_bring_up_to_date(core, tp_session_of(wing)))
		return false;

	struct passage passage = passage_of(core, packet, wing);

	if (unlikely(packet->ingress->bridge)) {
		const struct tp_interface *egress =
			tp_bridge_way_of_packet(&core->role, packet, wing);

		if (!egress || egress == packet->ingress)
			return go_astray(&passage, egress);
		cross_to(&passage, egress);
	}
	if (is_acted_on(&passage) && !tp_step_checksum_holds(&core->role, packet))
		tp_emit_drop(core, packet->mbuf, TP_DROP_BAD_CHECKSUM);
	else if (packet->traits & TP_TRAIT_ICMP_ERROR)
		forward_icmp_error(&passage);
	else
		return forward(&passage);
	return true;
}

void tp_session_first_packet(struct tp_slow *core, struct tp_packet *packet, tp_wing_id wing)
{
	struct passage passage = passage_of(core, packet, wing);

	if (unlikely(packet->ingress->bridge) && passage.session->is_expected) {
		/* It was decided for the member of its parent, which need not be its own. */
		passage.egress = tp_bridge_way_of_packet(&core->role, packet, wing);
		if (!passage.egress || passage.egress == packet->ingress) {
			tp_session_end(core, tp_session_of(wing), TP_END_ROUTE);
			tp_emit_drop(core, packet->mbuf, TP_DROP_OTHER_MAC);
			return;
		}
	}
	if (unlikely(packet->ingress->bridge))
		cross_to(&passage, passage.egress);
	forward(&passage);
}
