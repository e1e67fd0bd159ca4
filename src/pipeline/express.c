/* The express path. With many sessions its cost is two cache misses a packet, one bucket and one
 * wing, so a burst moves in stages and each stage prefetches for the next. */
#include "pipeline/express.h"

#include "base/heap.h"
#include "flow/tcp_window.h"
#include "pipeline/detour.h"
#include "pipeline/steps.h"
#include "pipeline/wiretap.h"

#include <stdlib.h>

_Static_assert(TP_NO_PORT < 64, "filled_ports has a bit for each");

/* What stays the same for a whole burst. As a local, packet writes cannot alias it. */
struct burst {
	struct tp_express *core;
	struct tp_table table;
	const tp_hop *hops;
	const struct tp_port_interfaces *ports;
	const struct tp_interface *interfaces;
	struct tp_core_counters *counters;
	uint64_t now_ms;
	bool ignore_checksums;
};

struct in_flight {
	struct tp_packet packet;
	uint64_t hash;
	tp_wing_id wing;
};

static __rte_always_inline struct burst begin_burst(struct tp_express *core)
{
	const struct tp_role *role = &core->role;

	return (struct burst){core,
			      role->pipeline->table,
			      role->pipeline->neighbors->hops,
			      role->snapshot->ports,
			      role->snapshot->interfaces,
			      role->counters,
			      role->now_ms,
			      role->pipeline->ignore_checksums};
}

static void empty_outbox(struct tp_express *core, unsigned port)
{
	const struct tp_outlets *outlets = &core->role.pipeline->outlets;
	struct tp_batch *outbox = &core->outboxes[port];
	unsigned sent = 0;

	if (unlikely(core->wiretap))
		tp_wiretap_offer(core->wiretap, core->role.index, port, TP_TAP_OUT, outbox->mbufs,
				 outbox->count);
	if (likely(port != TP_NO_PORT))
		sent = outlets->transmit(outlets->context, port, core->role.index, outbox->mbufs,
					 outbox->count);
	for (; unlikely(sent < outbox->count); sent++) {
		tp_role_note_drop(&core->role, outbox->mbufs[sent], port, TP_DROP_TRANSMIT_FULL, 1);
		rte_pktmbuf_free(outbox->mbufs[sent]);
	}
	outbox->count = 0;
}

static __rte_always_inline void transmit(struct tp_express *core, unsigned port,
					 struct rte_mbuf *mbuf)
{
	struct tp_batch *outbox = &core->outboxes[port];

	if (unlikely(outbox->count == TP_BURST))
		empty_outbox(core, port);
	outbox->mbufs[outbox->count++] = mbuf;
	core->filled_ports |= UINT64_C(1) << port;
}

void tp_express_transmit(struct tp_express *core, unsigned port, struct rte_mbuf *mbuf)
{
	transmit(core, port, mbuf);
}

static void flush(struct tp_express *core)
{
	if (core->has_departures)
		tp_detour_flush(core);
	for (; core->filled_ports != 0; core->filled_ports &= core->filled_ports - 1)
		empty_outbox(core, (unsigned)__builtin_ctzll(core->filled_ports));
}

static __rte_always_inline bool forward(const struct burst *burst, const struct tp_packet *packet,
					tp_wing_id id)
{
	struct tp_wing *wing = &burst->table.wings[id];

	if (unlikely(!(tp_observe(wing->flags) & TP_WING_EXPRESS)))
		return false;

	tp_hop hop = tp_load(burst->hops[tp_load(wing->hop)]);
	const struct tp_interface *egress = &burst->interfaces[tp_hop_interface(hop)];

	if (unlikely(!(hop & TP_HOP_RESOLVED) || !tp_step_has_hops_left(packet) ||
		     packet->length > egress->mtu))
		return false;
	if (packet->tuple.key.protocol == IPPROTO_TCP) {
		struct tp_segment segment = tp_segment_read(packet);

		if (unlikely(!tp_window_admits(wing, &burst->table.wings[id ^ 1], &segment)))
			return false;
		tp_window_advance(wing, &segment);
	}
	tp_step_translate(&burst->table, id, packet, burst->now_ms);
	tp_step_frame(burst->counters, egress, packet, hop);
	transmit(burst->core, egress->port, packet->mbuf);
	burst->counters->express++;
	return true;
}

TP_RARE bool tp_express_forward(struct tp_express *core, const struct tp_packet *packet,
				tp_wing_id wing)
{
	struct burst burst = begin_burst(core);

	return forward(&burst, packet, wing);
}

/* False means that the frame has been dropped. */
static __rte_always_inline bool parse_and_hash(const struct burst *burst, unsigned port,
					       struct rte_mbuf *mbuf, struct in_flight *flight)
{
	struct tp_packet *packet = &flight->packet;
	enum tp_drop verdict =
		tp_step_parse(&burst->ports[port], burst->ignore_checksums, mbuf, packet);

	if (likely(verdict == TP_PASS) && unlikely(packet->length > packet->ingress->receive_limit))
		verdict = TP_DROP_OVERSIZED;
	if (unlikely(verdict != TP_PASS)) {
		tp_role_note_drop(&burst->core->role, mbuf, port, verdict, 1);
		rte_pktmbuf_free(mbuf);
		return false;
	}
	flight->hash = tp_table_hash(&burst->table, &packet->tuple);
	tp_traffic_add(&burst->counters->interfaces[packet->ingress->id].received, packet->length);
	return true;
}

static __rte_always_inline void prefetch_wing(const struct burst *burst,
					      const struct in_flight *flight)
{
	rte_prefetch0(&burst->table.wings[flight->wing]);
	if (flight->packet.tuple.key.kind & TP_KEY_IPV6 && burst->table.wings6)
		rte_prefetch0(&burst->table.wings6[flight->wing]);
}

/* An acknowledgement beyond the wing's copy of the peer's bounds will renew that copy. Which
 * packets have one cannot be predicted, so the choice is an index rather than a branch. */
static __rte_always_inline void prefetch_peer_if_needed(const struct burst *burst,
							const struct in_flight *flight)
{
	const struct tp_packet *packet = &flight->packet;

	if (packet->tuple.key.protocol != IPPROTO_TCP || packet->traits != 0)
		return;

	const struct rte_tcp_hdr *tcp = (void *)tp_packet_transport(packet);
	bool is_needed = !tp_window_has_ack(&burst->table.wings[flight->wing],
					    rte_be_to_cpu_32(tcp->recv_ack));

	rte_prefetch0(&burst->table.wings[flight->wing ^ is_needed]);
}

static __rte_always_inline void forward_or_detour(const struct burst *burst, unsigned port,
						  const struct in_flight *flight)
{
	const struct tp_packet *packet = &flight->packet;
	tp_wing_id id = flight->wing;

	if (unlikely(!tp_wing_has_key(&burst->table, id, &packet->tuple)))
		id = tp_table_find(&burst->core->role.pipeline->table, &packet->tuple,
				   flight->hash);
	if (likely(packet->traits == 0 &&
		   tp_load(burst->table.wings[id].owner) == burst->core->role.index &&
		   forward(burst, packet, id)))
		return;
	packet->mbuf->port = (uint16_t)port;
	*tp_ticket_of(packet->mbuf) = (struct tp_ticket){0};
	tp_detour(burst->core, packet, flight->hash, id);
}

/* Each loop that waits for memory is short, so that the processor has many misses under way. */
void tp_express_receive(struct tp_express *core, unsigned port, struct rte_mbuf **mbufs,
			unsigned count)
{
	const struct burst burst = begin_burst(core);
	struct in_flight flights[TP_BURST], *end = flights, *flight;

	burst.counters->received += count;
	if (unlikely(core->wiretap))
		tp_wiretap_offer(core->wiretap, core->role.index, port, TP_TAP_IN, mbufs, count);
	for (unsigned i = 0; i < count; i++)
		rte_prefetch0(rte_pktmbuf_mtod(mbufs[i], void *));
	for (unsigned i = 0; i < count; i++)
		end += parse_and_hash(&burst, port, mbufs[i], end);
	for (flight = flights; flight < end; flight++)
		rte_prefetch0(tp_table_home(&burst.table, flight->hash));
	for (flight = flights; flight < end; flight++)
		flight->wing = tp_table_guess(&burst.table, flight->hash);
	for (flight = flights; flight < end; flight++)
		prefetch_wing(&burst, flight);
	for (flight = flights; flight < end; flight++)
		prefetch_peer_if_needed(&burst, flight);
	for (flight = flights; core->expects_detours && flight < end; flight++)
		tp_detour_prefetch(core, flight->hash, burst.table.wings[flight->wing].slow_core);
	for (flight = flights; flight < end; flight++)
		forward_or_detour(&burst, port, flight);
	core->expects_detours = core->has_departures;
	flush(core);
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

struct tp_express *tp_express_create(struct tp_role role, const struct tp_core_plan *plan)
{
	struct tp_express *core = tp_allocate_lines(sizeof(*core));

	core->role = role;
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
	free(core);
}
