/* How an express core forwards a packet on a wing that it holds. It is inline so that each caller
 * gets it without the tests whose answers it already knows. */
#pragma once

#include "flow/tcp_window.h"
#include "pipeline/bridge/crossing.h"
#include "pipeline/outbox.h"
#include "pipeline/shaping/treatment.h"
#include "pipeline/steps.h"

/* What stays the same for a whole burst. As a local, packet writes cannot alias it. */
struct tp_burst {
	struct tp_express *core;
	struct tp_table table;
	const tp_hop *hops;
	const struct tp_interface *interfaces;
	struct tp_core_counters *counters;
	struct tp_last_crossing *crossing; /* NULL if no packet comes from a bridge. */
	uint64_t now_ms;
	uint8_t self;
};

static __rte_always_inline struct tp_burst tp_burst_begin(struct tp_express *core,
							  struct tp_last_crossing *crossing)
{
	const struct tp_role *role = &core->role;

	return (struct tp_burst){
		.core = core,
		.table = role->pipeline->table,
		.hops = role->pipeline->neighbors->hops,
		.interfaces = role->snapshot->interfaces,
		.counters = role->counters,
		.crossing = crossing,
		.now_ms = role->now_ms,
		.self = (uint8_t)role->index,
	};
}

struct tp_exit {
	tp_hop hop;
	const struct tp_interface *interface;
	bool is_bridged;
};

/* A session on a bridge is bound to its zones, and each frame chooses its own member. */
static __rte_always_inline bool
tp_find_crossing(const struct tp_burst *burst, const struct tp_packet *packet, struct tp_exit *exit)
{
	unsigned scope = exit->interface->scope;

	exit->interface = tp_crossing_egress(burst->crossing, packet, burst->now_ms);
	return likely(exit->interface && exit->interface->scope == scope &&
		      packet->length <= exit->interface->mtu);
}

/* False means that the packet cannot leave as it is now, and that the slow path knows what to do.
 */
static __rte_always_inline bool tp_find_exit(const struct tp_burst *burst,
					     const struct tp_packet *packet,
					     const struct tp_wing *wing, struct tp_exit *exit)
{
	exit->hop = tp_load(burst->hops[tp_load(wing->hop)]);
	exit->interface = &burst->interfaces[tp_hop_interface(exit->hop)];
	exit->is_bridged = burst->crossing && packet->ingress->bridge;
	if (exit->is_bridged)
		return tp_find_crossing(burst, packet, exit);
	return likely(exit->hop & TP_HOP_RESOLVED && tp_step_has_hops_left(packet) &&
		      packet->length <= exit->interface->mtu);
}

static __rte_always_inline void tp_take_exit(const struct tp_burst *burst,
					     const struct tp_packet *packet, struct tp_wing *wing,
					     tp_wing_id id, struct tp_exit exit)
{
	if (exit.is_bridged) {
		tp_packet_cut_padding(packet);
		tp_wing_count(&burst->table, wing, packet->length, burst->now_ms);
		tp_traffic_add(&burst->counters->interfaces[exit.interface->id].sent,
			       packet->length);
	} else {
		tp_step_translate(&burst->table, wing, id, packet, 1, burst->now_ms);
		tp_step_frame(burst->counters, exit.interface, packet, exit.hop,
			      tp_ethertype(tp_packet_family(packet)));
	}
	tp_outbox_put(burst->core, exit.interface->port, packet->mbuf);
}

/* For a packet without traits. False means that nothing has changed, and that it needs the slow
 * path, or else the session's `splice` or the wing's `treatment` where NULL was given. */
static __rte_always_inline bool tp_forward(const struct tp_burst *burst,
					   const struct tp_packet *packet, struct tp_wing *wing,
					   tp_wing_id id, const struct tp_splice *splice,
					   const union tp_treatment *treatment)
{
	bool is_tcp = packet->tuple.key.protocol == IPPROTO_TCP;
	unsigned deciding = TP_WING_EXPRESS | (is_tcp && !splice ? TP_WING_SPLICED : 0) |
			    (treatment ? 0 : TP_WING_TREATED);
	struct tp_exit exit;

	if (unlikely((tp_observe(wing->flags) & deciding) != TP_WING_EXPRESS) ||
	    !tp_find_exit(burst, packet, wing, &exit))
		return false;
	if (is_tcp) {
		struct tp_segment segment = tp_segment_read(packet);

		if (splice)
			tp_splice_view(splice, tp_direction_of(id), &segment);
		if (unlikely(!tp_window_admits(wing, &burst->table.wings[id ^ 1], &segment)))
			return false;
		tp_window_advance(wing, &segment);
		if (splice)
			tp_splice_rewrite(splice, tp_direction_of(id), packet);
	}
	if (treatment)
		tp_treat(packet, treatment);
	burst->counters->express++;
	tp_take_exit(burst, packet, wing, id, exit);
	return true;
}

/* The shortcut, for a segment that can change its connection's state. This CPU is also the
 * session's slow core, so it takes the slow path's steps on the spot. False is as above. */
static __rte_always_inline bool tp_track_and_forward(const struct tp_burst *burst,
						     const struct tp_packet *packet,
						     struct tp_wing *wing, tp_wing_id id)
{
	const struct tp_express *core = burst->core;
	const struct tp_session *session = &burst->table.sessions[tp_session_of(id)];
	const unsigned other_holds = ~TP_HOLD(TP_HELD_BY_TCP, TP_BOTH_DIRECTIONS);
	struct tp_exit exit;

	if (session->epoch != core->role.snapshot->epoch || wing->flags & TP_WING_SPLICED ||
	    session->holds & other_holds & TP_HOLDS_ON(tp_direction_of(id)) ||
	    !tp_find_exit(burst, packet, wing, &exit) ||
	    !tp_step_checksum_holds(&core->role, packet) ||
	    tp_step_track(&core->role, core->own_keeper, packet, id, exit.interface) != TP_TCP_PASS)
		return false;
	if (unlikely(wing->flags & TP_WING_TREATED))
		tp_treat(packet, &core->role.pipeline->table.treatments[id]);
	burst->counters->slow++;
	tp_take_exit(burst, packet, wing, id, exit);
	return true;
}
