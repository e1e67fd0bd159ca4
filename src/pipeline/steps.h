/* The steps that a packet takes on both paths. There is one copy of each, so the paths agree. */
#pragma once

#include "flow/keeper.h"
#include "flow/tcp.h"
#include "pipeline/pipeline.h"
#include "proto/parse.h"
#include "proto/rewrite.h"

/* What a frame's Ethernet header says. */
struct tp_link_header {
	const struct tp_interface *interface; /* NULL if the port has none on that VLAN. */
	rte_be16_t ethertype;
	unsigned size;
};

/* The reads of these three stay inside the buffer, even where the frame is too short to mean them.
 */

static __rte_always_inline bool tp_step_is_tagged(const uint8_t *frame)
{
	return ((const struct rte_ether_hdr *)frame)->ether_type == RTE_BE16(RTE_ETHER_TYPE_VLAN);
}

static __rte_always_inline struct tp_link_header
tp_step_read_link(const struct tp_port_interfaces *port, const uint8_t *frame, bool is_tagged)
{
	unsigned size = RTE_ETHER_HDR_LEN + (is_tagged ? RTE_VLAN_HLEN : 0);
	unsigned tag = is_tagged ? rte_be_to_cpu_16(tp_get16(frame + RTE_ETHER_HDR_LEN)) : 0;

	return (struct tp_link_header){port->by_vlan[tag & RTE_ETHER_MAX_VLAN_ID],
				       tp_get16(frame + size - sizeof(rte_be16_t)), size};
}

static __rte_always_inline bool tp_step_is_ours(const struct tp_interface *interface,
						const uint8_t *frame)
{
	return (tp_get64(frame) ^ tp_get64(&interface->mac)) << 16 == 0;
}

/* Whether the link's interface takes a frame that has one destination. A member of a bridge takes
 * any, and the link becomes that of the bridge's routed interface if the frame is for that. */
static __rte_always_inline bool tp_step_takes(struct tp_link_header *link, const uint8_t *frame)
{
	if (likely(tp_step_is_ours(link->interface, frame)))
		return true;
	if (!link->interface->bridge)
		return false;
	link->interface = tp_bridge_receiver(link->interface, frame);
	return true;
}

/* Finds the interface that a frame came in by, and checks the frame's headers. */
enum tp_drop tp_step_parse(const struct tp_role *role, unsigned port, struct rte_mbuf *mbuf,
			   struct tp_packet *packet);
/* The same, for a packet that has a ticket. */
enum tp_drop tp_step_parse_again(const struct tp_role *role, struct rte_mbuf *mbuf,
				 struct tp_packet *packet);

static __rte_always_inline bool tp_step_has_hops_left(const struct tp_packet *packet)
{
	return tp_packet_ttl(packet) > 1;
}

static inline bool tp_step_checksum_holds(const struct tp_role *role,
					  const struct tp_packet *packet)
{
	return role->pipeline->ignore_checksums || tp_packet_checksum_holds(packet);
}

/* Follows a TCP segment through its session's state and timer, and clamps a SYN's MSS. For the CPU
 * whose keeper has the session. A segment that does not pass changes nothing. */
enum tp_tcp_verdict tp_step_track(const struct tp_role *role, struct tp_keeper *keeper,
				  const struct tp_packet *packet, tp_wing_id id,
				  const struct tp_interface *egress);

/* What leaving by this interface takes off the TTL. */
static inline unsigned tp_step_hops(const struct tp_interface *egress)
{
	return egress->bridge ? 0 : 1;
}

/* Gives a session's packet its new addresses, ports and TTL. */
static __rte_always_inline void tp_step_rewrite(const struct tp_table *table,
						const struct tp_wing *wing, tp_wing_id id,
						const struct tp_packet *packet, unsigned hops)
{
	tp_sum_gain change =
		tp_packet_family(packet) == TP_IPV4
			? tp_rewrite_ipv4(packet->network, &wing->rewritten, hops)
			: tp_rewrite_ipv6(packet->network, &table->wings6[id].rewritten, hops);

	tp_rewrite_transport(tp_packet_transport(packet), &packet->tuple.key, &wing->rewritten,
			     change);
}

/* The same, and counts it. */
static __rte_always_inline void tp_step_translate(const struct tp_table *table,
						  struct tp_wing *wing, tp_wing_id id,
						  const struct tp_packet *packet, unsigned hops,
						  uint64_t now_ms)
{
	tp_step_rewrite(table, wing, id, packet, hops);
	tp_wing_count(table, wing, packet->length, now_ms);
}

static __rte_always_inline void tp_traffic_add(struct tp_traffic *traffic, uint32_t bytes)
{
	traffic->packets++;
	traffic->bytes += bytes;
}

static __rte_always_inline void tp_step_frame(struct tp_core_counters *counters,
					      const struct tp_interface *egress,
					      const struct tp_packet *packet, uint64_t destination,
					      rte_be16_t ethertype)
{
	tp_traffic_add(&counters->interfaces[egress->id].sent, packet->length);
	tp_interface_frame(egress, packet, destination, ethertype);
}
