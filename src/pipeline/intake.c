#include "pipeline/intake.h"

#include "pipeline/intake_avx2.h"

/* What stays the same for a whole burst. As a local, no other write can alias it. */
struct intake {
	struct tp_table table;
	struct tp_interface_counters *counters;
	const struct tp_port_interfaces *port;
};

static __rte_always_inline struct intake intake_of(const struct tp_role *role, unsigned port)
{
	return (struct intake){role->pipeline->table, role->counters->interfaces,
			       &role->snapshot->ports[port]};
}

static __rte_always_inline void take_off(const struct intake *intake, struct tp_flight *flight,
					 const struct tp_packet *packet, enum tp_shape shape)
{
	struct tp_traffic *received = &intake->counters[packet->ingress->id].received;
	uint64_t hash = tp_table_hash(&intake->table, &packet->tuple);

	tp_flight_set(flight, packet, shape);
	tp_flight_aim(flight, &intake->table, hash);
	tp_traffic_add(received, packet->length);
}

static __rte_always_inline bool take_as(const struct intake *intake, struct tp_packet *packet,
					int32_t room, enum tp_shape shape, struct tp_flight *flight)
{
	if (unlikely(!tp_parse_plain(packet, tp_shape_family(shape), tp_shape_protocol(shape), room,
				     packet->ingress->scope)))
		return false;
	take_off(intake, flight, packet, shape);
	return true;
}

static __rte_always_inline bool take_from_link(const struct intake *intake, struct rte_mbuf *mbuf,
					       uint8_t *frame, struct tp_link_header link,
					       struct tp_flight *flight)
{
	if (unlikely(!link.interface || !tp_step_takes(&link, frame)))
		return false;

	struct tp_packet packet = {
		.mbuf = mbuf, .network = frame + link.size, .ingress = link.interface};
	int32_t room = RTE_MIN(mbuf->data_len - (int32_t)link.size,
			       (int32_t)link.interface->receive_limit);

	if (likely(link.ethertype == tp_ethertype(TP_IPV4)))
		return tp_header_protocol(packet.network, TP_IPV4) == IPPROTO_UDP
			       ? take_as(intake, &packet, room, TP_SHAPE_UDP4, flight)
			       : take_as(intake, &packet, room, TP_SHAPE_TCP4, flight);
	if (link.ethertype == tp_ethertype(TP_IPV6))
		return tp_header_protocol(packet.network, TP_IPV6) == IPPROTO_UDP
			       ? take_as(intake, &packet, room, TP_SHAPE_UDP6, flight)
			       : take_as(intake, &packet, room, TP_SHAPE_TCP6, flight);
	return false;
}

/* False means that the frame is not plain, and perhaps not valid. */
static __rte_always_inline bool take_plain(const struct intake *intake, struct rte_mbuf *mbuf,
					   struct tp_flight *flight)
{
	uint8_t *frame = rte_pktmbuf_mtod(mbuf, uint8_t *);

	if (tp_step_is_tagged(frame))
		return take_from_link(intake, mbuf, frame,
				      tp_step_read_link(intake->port, frame, true), flight);
	return take_from_link(intake, mbuf, frame, tp_step_read_link(intake->port, frame, false),
			      flight);
}

/* False means that the frame has been dropped. */
static TP_RARE bool take_other(const struct tp_role *role, unsigned port, struct rte_mbuf *mbuf,
			       struct tp_flight *flight)
{
	const struct intake intake = intake_of(role, port);
	struct tp_packet *packet = &tp_findings_of(mbuf)->packet;
	enum tp_drop verdict = tp_step_parse(role, port, mbuf, packet);

	if (verdict == TP_PASS && packet->length > packet->ingress->receive_limit)
		verdict = TP_DROP_OVERSIZED;
	if (verdict != TP_PASS) {
		tp_role_note_drop(role, mbuf, port, verdict, 1);
		rte_pktmbuf_free(mbuf);
		return false;
	}
	take_off(&intake, flight, packet, TP_SHAPE_OTHER);
	return true;
}

static TP_INLINE_CALLEES struct tp_flight *take_singly(const struct tp_role *role, unsigned port,
						       struct rte_mbuf **mbufs, unsigned count,
						       struct tp_flight *flights)
{
	const struct intake intake = intake_of(role, port);
	struct tp_flight *end = flights;

	for (struct rte_mbuf **mbuf = mbufs; mbuf < mbufs + count; mbuf++)
		if (likely(take_plain(&intake, *mbuf, end)) || take_other(role, port, *mbuf, end))
			end++;
	for (const struct tp_flight *flight = flights; flight < end; flight++)
		rte_prefetch0(flight->home);
	return end;
}

struct tp_flight *tp_intake(struct tp_express *core, unsigned port, struct rte_mbuf **mbufs,
			    unsigned count, struct tp_flight *flights)
{
	unsigned taken = 0;

	for (unsigned i = 0; i < count; i++)
		rte_prefetch0(rte_pktmbuf_mtod(mbufs[i], void *));
	if (core->has_avx2 && count >= TP_INTAKE_GROUP)
		taken = tp_intake_avx2(&core->role, port, mbufs, count, flights);
	return take_singly(&core->role, port, mbufs + taken, count - taken, flights + taken);
}
