/* The express path. With many sessions its cost is two cache misses a packet, one bucket and one
 * wing, so a burst moves in stages and each stage prefetches for the next. */
#include "pipeline/express.h"

#include "pipeline/cluster/ferry.h"
#include "pipeline/detour.h"
#include "pipeline/forward.h"
#include "pipeline/intake.h"
#include "pipeline/loop.h"
#include "pipeline/screen/arrival.h"
#include "pipeline/shaping/shaper.h"
#include "pipeline/tunnel/inbound.h"
#include "pipeline/wiretap.h"
#include "proto/parse_avx2.h"

#include <stdlib.h>

/* An acknowledgement beyond the wing's copy of the peer's bounds will renew that copy. Which
 * packets have one cannot be predicted, so the choice is an index rather than a branch. */
static __rte_always_inline void prefetch_for_tcp(const struct tp_express *core,
						 const struct tp_table *table,
						 const struct tp_flight *flight)
{
	const struct rte_tcp_hdr *tcp =
		(void *)(flight->network + tp_ip_header_size(tp_shape_family(flight->shape)));
	bool needs_peer = !tp_window_has_ack(flight->line, rte_be_to_cpu_32(tcp->recv_ack));

	if (unlikely(flight->traits != 0 || tp_load(flight->line->owner) != core->role.index)) {
		rte_prefetch0(&table->sessions[tp_session_of(flight->wing)]);
		tp_detour_prefetch(core, flight->hash, flight->line->slow_core);
		needs_peer = true;
	}
	rte_prefetch0(&table->wings[flight->wing ^ needs_peer]);
}

/* Each loop that waits for memory is short, so that the processor has many misses under way. */
static TP_INLINE_CALLEES void look_up(const struct tp_express *core, struct tp_flight *flights,
				      const struct tp_flight *end)
{
	const struct tp_table table = core->role.pipeline->table;
	struct tp_flight *flight;
	uint8_t shapes = 0;

	for (flight = flights; flight < end; flight++) {
		flight->wing = tp_bucket_guess(flight->home, flight->hash);
		flight->line = &table.wings[flight->wing];
		rte_prefetch0(flight->line);
		shapes |= flight->shape;
	}
	if (tp_shape_family(shapes) == TP_IPV6 && table.wings6)
		for (flight = flights; flight < end; flight++)
			if (tp_shape_family(flight->shape) == TP_IPV6)
				rte_prefetch0(&table.wings6[flight->wing]);
	if (tp_shape_is_tcp(shapes))
		for (flight = flights; flight < end; flight++)
			if (tp_shape_is_tcp(flight->shape))
				prefetch_for_tcp(core, &table, flight);
}

static __rte_always_inline bool take_shortcut(struct tp_express *core,
					      struct tp_last_crossing *crossing,
					      const struct tp_flight *flight, enum tp_shape shape)
{
	const struct tp_burst burst = tp_burst_begin(core, crossing);
	const struct tp_packet packet = tp_flight_packet(flight, shape);

	return (packet.traits != 0 || !(tp_observe(flight->line->flags) & TP_WING_EXPRESS)) &&
	       tp_track_and_forward(&burst, &packet, flight->line, flight->wing);
}

static TP_INLINE_CALLEES bool try_shortcut(struct tp_express *core,
					   struct tp_last_crossing *crossing,
					   const struct tp_flight *flight)
{
	return flight->shape == TP_SHAPE_TCP4
		       ? take_shortcut(core, crossing, flight, TP_SHAPE_TCP4)
		       : take_shortcut(core, crossing, flight, TP_SHAPE_TCP6);
}

/* For any packet at all, and for the flight of one that a screen has dropped. */
static TP_INLINE_CALLEES void land_anyhow(struct tp_express *core, unsigned port,
					  const struct tp_flight *flight)
{
	if (unlikely(!flight->mbuf))
		return;

	const struct tp_table *table = &core->role.pipeline->table;
	struct tp_packet *packet = tp_flight_unfold(flight);
	tp_wing_id id = tp_flight_wing(table, flight, packet);

	if (packet->traits == 0 && tp_load(table->wings[id].owner) == core->role.index &&
	    tp_express_forward(core, packet, id))
		return;
	packet->mbuf->port = (uint16_t)port;
	*tp_ticket_of(packet->mbuf) = (struct tp_ticket){0};
	if (id == 0 && unlikely(core->role.snapshot->tunnels) && tp_tunnels_claim(core, packet))
		return;
	if (id != 0 || packet->ingress->screens == 0 || tp_screen_new_flow(core, packet))
		tp_detour(core, packet, flight->hash, id);
}

static __rte_always_inline bool land_as(const struct tp_burst *burst,
					const struct tp_flight *flight, enum tp_shape shape)
{
	const struct tp_packet packet = tp_flight_packet(flight, shape);
	struct tp_wing *wing = flight->line;

	if (unlikely(!tp_flight_has_wing(&burst->table, flight, shape)))
		return false;
	if (unlikely(tp_load(wing->owner) != burst->self) &&
	    !tp_detour_settle(burst->core, wing, flight->hash))
		return false;
	if (likely((!tp_shape_is_tcp(shape) || packet.traits == 0) &&
		   tp_forward(burst, &packet, wing, flight->wing, NULL, NULL)))
		return true;
	return tp_shape_is_tcp(shape) && wing->slow_core == burst->core->own_slow_core &&
	       try_shortcut(burst->core, burst->crossing, flight);
}

/* False means that the packet is still as it came. */
static __rte_always_inline bool land_plain(const struct tp_burst *burst,
					   const struct tp_flight *flight)
{
	if (flight->shape == TP_SHAPE_UDP4)
		return land_as(burst, flight, TP_SHAPE_UDP4);
	if (flight->shape == TP_SHAPE_TCP4)
		return land_as(burst, flight, TP_SHAPE_TCP4);
	if (flight->shape == TP_SHAPE_UDP6)
		return land_as(burst, flight, TP_SHAPE_UDP6);
	return flight->shape == TP_SHAPE_TCP6 && land_as(burst, flight, TP_SHAPE_TCP6);
}

static __rte_always_inline void land_all(struct tp_express *core, unsigned port,
					 const struct tp_flight *flights,
					 const struct tp_flight *end,
					 struct tp_last_crossing *crossing)
{
	const struct tp_burst burst = tp_burst_begin(core, crossing);

	for (const struct tp_flight *flight = flights; flight < end; flight++)
		if (unlikely(!land_plain(&burst, flight)))
			land_anyhow(core, port, flight);
}

/* Compiled twice, so that a port without a bridge pays for none. */
static TP_INLINE_CALLEES void land(struct tp_express *core, unsigned port,
				   const struct tp_flight *flights, const struct tp_flight *end)
{
	land_all(core, port, flights, end, NULL);
}

static TP_INLINE_CALLEES void land_or_cross(struct tp_express *core, unsigned port,
					    const struct tp_flight *flights,
					    const struct tp_flight *end)
{
	struct tp_last_crossing crossing;

	land_all(core, port, flights, end, tp_crossing_begin(&crossing));
}

static void flush(struct tp_express *core)
{
	if (core->has_departures)
		tp_detour_flush(core);
	tp_outbox_flush(core);
}

void tp_express_receive(struct tp_express *core, unsigned port, struct rte_mbuf **mbufs,
			unsigned count)
{
	struct tp_flight flights[TP_BURST];

	core->role.counters->received += count;
	if (unlikely(core->wiretap))
		tp_wiretap_offer(core->wiretap, core->role.index, port, TP_TAP_IN, mbufs, count);
	if (core->role.snapshot->esp_ports >> port & 1)
		count = tp_tunnels_receive(core, port, mbufs, count);
	core->port = port;

	const struct tp_flight *end = tp_intake(core, port, mbufs, count, flights);

	look_up(core, flights, end);
	if (core->role.snapshot->screened_ports >> port & 1)
		tp_screen_burst(core, flights, end);
	if (core->role.snapshot->bridged_ports >> port & 1)
		land_or_cross(core, port, flights, end);
	else
		land(core, port, flights, end);
	core->expects_detours = core->has_departures;
	flush(core);
}

TP_RARE bool tp_express_forward(struct tp_express *core, const struct tp_packet *packet,
				tp_wing_id wing)
{
	struct tp_last_crossing crossing;
	const struct tp_burst burst = tp_burst_begin(core, tp_crossing_begin(&crossing));
	struct tp_wing *line = &burst.table.wings[wing];
	unsigned flags = tp_observe(line->flags);
	const struct tp_table *table = &core->role.pipeline->table;

	return tp_forward(&burst, packet, line, wing,
			  flags & TP_WING_SPLICED ? &table->splices[tp_session_of(wing)] : NULL,
			  flags & TP_WING_TREATED ? &table->treatments[wing] : NULL);
}

TP_RARE void tp_express_drop(struct tp_express *core, struct rte_mbuf *mbuf, enum tp_drop reason)
{
	tp_role_note_drop(&core->role, mbuf, mbuf->port, reason, tp_ticket_weight(mbuf));
	rte_pktmbuf_free(mbuf);
}

bool tp_express_turn(struct tp_express *core, uint64_t now_ms)
{
	core->role.now_ms = now_ms;
	core->role.snapshot = tp_observe(core->role.pipeline->snapshot);
	core->wiretap = tp_observe(core->role.pipeline->wiretap);

	bool busy = tp_detour_collect(core);

	if (unlikely(core->arrivals) && !rte_ring_empty(core->arrivals))
		busy |= tp_ferry_land(core);
	flush(core);
	if (unlikely(tp_observe(core->shaper)))
		busy |= tp_shaper_turn(core);
	if (likely(core->looped_count + core->esp_count == 0))
		return busy;
	tp_tunnels_collect(core);
	tp_loop_collect(core);
	flush(core);
	return true;
}

static size_t size_with(unsigned link_count)
{
	return sizeof(struct tp_express) + link_count * sizeof(struct tp_link);
}

struct tp_express *tp_express_create(struct tp_role role, const struct tp_core_plan *plan)
{
	struct tp_express *core = tp_memory_map(size_with(plan->slow_count),
						tp_node_alone(plan->cores[role.core].node));

	if (!core)
		return NULL;

	core->role = role;
	core->link_count = plan->slow_count;
	core->own_slow_core = TP_MAX_CORES;
	core->has_avx2 = tp_processor_has_avx2();
	tp_role_equip(&core->role);
	if (tp_detour_init(core, plan))
		return core;
	tp_express_destroy(core);
	return NULL;
}

void tp_express_destroy(struct tp_express *core)
{
	if (!core)
		return;
	tp_detour_clear(core);
	tp_shaper_destroy(core->shaper);
	rte_pktmbuf_free_bulk(core->looped, core->looped_count);
	rte_pktmbuf_free_bulk(core->esp, core->esp_count);
	tp_role_clear(&core->role);
	tp_memory_unmap(core, size_with(core->link_count));
}
