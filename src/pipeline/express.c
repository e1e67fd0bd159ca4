/* The express path. With many sessions its cost is two cache misses a packet, one bucket and one
 * wing, so a burst moves in stages and each stage prefetches for the next. */
#include "pipeline/express.h"

#include "pipeline/detour.h"
#include "pipeline/flight.h"
#include "pipeline/forward.h"
#include "pipeline/wiretap.h"

#include <stdlib.h>

static __rte_always_inline void take_off(const struct tp_burst *burst, struct tp_flight *flight,
					 const struct tp_packet *packet, enum tp_shape shape)
{
	tp_flight_set(flight, packet, shape);
	flight->hash = tp_table_hash(&burst->table, &packet->tuple);
	flight->home = tp_table_home(&burst->table, flight->hash);
	tp_traffic_add(&burst->counters->interfaces[packet->ingress->id].received, packet->length);
}

/* False means that the frame is not plain, and perhaps not valid. */
static __rte_always_inline bool parse_plain(const struct tp_burst *burst,
					    const struct tp_port_interfaces *port,
					    struct rte_mbuf *mbuf, struct tp_flight *flight)
{
	uint8_t *frame = rte_pktmbuf_mtod(mbuf, uint8_t *);
	struct tp_link_header link = tp_step_read_link(port, frame);

	if (unlikely(!link.interface || !tp_step_is_ours(link.interface, frame)))
		return false;

	struct tp_packet packet = {
		.mbuf = mbuf, .network = frame + link.size, .ingress = link.interface};
	int32_t room = RTE_MIN(mbuf->data_len - (int32_t)link.size,
			       (int32_t)link.interface->receive_limit);

	if (likely(link.ethertype == tp_ethertype(TP_IPV4)) &&
	    tp_parse_plain_ipv4(&packet, room, link.interface->scope)) {
		take_off(burst, flight, &packet,
			 packet.tuple.key.protocol == IPPROTO_TCP ? TP_SHAPE_TCP4 : TP_SHAPE_UDP4);
		return true;
	}
	if (link.ethertype == tp_ethertype(TP_IPV6) &&
	    tp_parse_plain_ipv6(&packet, room, link.interface->scope)) {
		take_off(burst, flight, &packet,
			 packet.tuple.key.protocol == IPPROTO_TCP ? TP_SHAPE_TCP6 : TP_SHAPE_UDP6);
		return true;
	}
	return false;
}

/* False means that the frame has been dropped. */
static TP_RARE bool parse_other(struct tp_express *core, unsigned port, struct rte_mbuf *mbuf,
				struct tp_flight *flight)
{
	const struct tp_burst burst = tp_burst_begin(core);
	struct tp_packet *packet = &tp_findings_of(mbuf)->packet;
	enum tp_drop verdict = tp_step_parse(&core->role, port, mbuf, packet);

	if (verdict == TP_PASS && packet->length > packet->ingress->receive_limit)
		verdict = TP_DROP_OVERSIZED;
	if (verdict != TP_PASS) {
		tp_role_note_drop(&core->role, mbuf, port, verdict, 1);
		rte_pktmbuf_free(mbuf);
		return false;
	}
	take_off(&burst, flight, packet, TP_SHAPE_OTHER);
	return true;
}

/* An acknowledgement beyond the wing's copy of the peer's bounds will renew that copy. Which
 * packets have one cannot be predicted, so the choice is an index rather than a branch. */
static __rte_always_inline void prefetch_for_tcp(const struct tp_burst *burst,
						 const struct tp_flight *flight)
{
	const struct rte_tcp_hdr *tcp =
		(void *)(flight->network + tp_ip_header_size(tp_shape_family(flight->shape)));
	const struct tp_wing *wing = &burst->table.wings[flight->wing];
	bool needs_peer = !tp_window_has_ack(wing, rte_be_to_cpu_32(tcp->recv_ack));

	if (unlikely(flight->traits != 0)) {
		rte_prefetch0(&burst->table.sessions[tp_session_of(flight->wing)]);
		tp_detour_prefetch(burst->core, flight->hash, wing->slow_core);
		needs_peer = true;
	}
	rte_prefetch0(&burst->table.wings[flight->wing ^ needs_peer]);
}

static __rte_always_inline bool take_shortcut(struct tp_express *core,
					      const struct tp_flight *flight, enum tp_shape shape)
{
	const struct tp_burst burst = tp_burst_begin(core);
	const struct tp_packet packet = tp_flight_packet(flight, shape);
	struct tp_wing *wing = &burst.table.wings[flight->wing];

	return tp_flight_has_wing(&burst.table, flight, shape) &&
	       (tp_load(wing->owner) == burst.self || tp_detour_settle(core, wing, flight->hash)) &&
	       (packet.traits != 0 || !(tp_observe(wing->flags) & TP_WING_EXPRESS)) &&
	       tp_track_and_forward(&burst, &packet, flight->wing);
}

static TP_INLINE_CALLEES bool try_shortcut(struct tp_express *core, const struct tp_flight *flight)
{
	return flight->shape == TP_SHAPE_TCP4 ? take_shortcut(core, flight, TP_SHAPE_TCP4)
					      : take_shortcut(core, flight, TP_SHAPE_TCP6);
}

/* For any packet at all. */
static TP_INLINE_CALLEES void land_anyhow(struct tp_express *core, unsigned port,
					  const struct tp_flight *flight)
{
	const struct tp_table *table = &core->role.pipeline->table;
	const struct tp_packet *packet = tp_flight_unfold(flight);
	tp_wing_id id = flight->wing;

	if (!tp_wing_has_key(table, id, &packet->tuple))
		id = tp_table_find(table, &packet->tuple, flight->hash);
	if (packet->traits == 0 && tp_load(table->wings[id].owner) == core->role.index &&
	    tp_express_forward(core, packet, id))
		return;
	packet->mbuf->port = (uint16_t)port;
	*tp_ticket_of(packet->mbuf) = (struct tp_ticket){0};
	tp_detour(core, packet, flight->hash, id);
}

static __rte_always_inline bool land_as(const struct tp_burst *burst,
					const struct tp_flight *flight, enum tp_shape shape)
{
	const struct tp_packet packet = tp_flight_packet(flight, shape);

	if (likely((!tp_shape_is_tcp(shape) || packet.traits == 0) &&
		   tp_flight_has_wing(&burst->table, flight, shape) &&
		   tp_load(burst->table.wings[flight->wing].owner) == burst->self &&
		   tp_forward(burst, &packet, flight->wing)))
		return true;
	return tp_shape_is_tcp(shape) && burst->core->own_keeper && flight->wing != 0 &&
	       try_shortcut(burst->core, flight);
}

/* False means that nothing has changed. */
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

static void flush(struct tp_express *core)
{
	if (core->has_departures)
		tp_detour_flush(core);
	tp_outbox_flush(core);
}

/* Each loop that waits for memory is short, so that the processor has many misses under way. */
TP_INLINE_CALLEES void tp_express_receive(struct tp_express *core, unsigned port,
					  struct rte_mbuf **mbufs, unsigned count)
{
	const struct tp_burst burst = tp_burst_begin(core);
	const struct tp_port_interfaces *interfaces = &core->role.snapshot->ports[port];
	struct tp_flight flights[TP_BURST], *end = flights, *flight;
	unsigned shapes = 0;

	burst.counters->received += count;
	if (unlikely(core->wiretap))
		tp_wiretap_offer(core->wiretap, burst.self, port, TP_TAP_IN, mbufs, count);
	for (unsigned i = 0; i < count; i++)
		rte_prefetch0(rte_pktmbuf_mtod(mbufs[i], void *));
	for (unsigned i = 0; i < count; i++)
		end += likely(parse_plain(&burst, interfaces, mbufs[i], end)) ||
		       parse_other(core, port, mbufs[i], end);
	for (flight = flights; flight < end; flight++) {
		rte_prefetch0(flight->home);
		shapes |= flight->shape;
	}
	for (flight = flights; flight < end; flight++)
		flight->wing = tp_bucket_guess(flight->home, flight->hash);
	for (flight = flights; flight < end; flight++)
		rte_prefetch0(&burst.table.wings[flight->wing]);
	for (flight = flights;
	     tp_shape_family(shapes) == TP_IPV6 && burst.table.wings6 && flight < end; flight++)
		if (tp_shape_family(flight->shape) == TP_IPV6)
			rte_prefetch0(&burst.table.wings6[flight->wing]);
	for (flight = flights; tp_shape_is_tcp(shapes) && flight < end; flight++)
		if (tp_shape_is_tcp(flight->shape))
			prefetch_for_tcp(&burst, flight);
	for (flight = flights; flight < end; flight++)
		if (unlikely(!land_plain(&burst, flight)))
			land_anyhow(core, port, flight);
	core->expects_detours = core->has_departures;
	flush(core);
}

TP_RARE bool tp_express_forward(struct tp_express *core, const struct tp_packet *packet,
				tp_wing_id wing)
{
	const struct tp_burst burst = tp_burst_begin(core);

	return tp_forward(&burst, packet, wing);
}

bool tp_express_turn(struct tp_express *core, uint64_t now_ms)
{
	core->role.now_ms = now_ms;
	core->role.snapshot = tp_observe(core->role.pipeline->snapshot);
	core->wiretap = tp_observe(core->role.pipeline->wiretap);

	bool busy = tp_detour_collect(core);

	flush(core);
	return busy;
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
	core->role.recorder = tp_recorder_create();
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
	free(core->role.recorder);
	tp_memory_unmap(core, size_with(core->link_count));
}
