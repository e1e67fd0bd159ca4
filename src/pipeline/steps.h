/* The steps that a packet takes on both paths. There is one copy of each, so the paths agree. */
#pragma once

#include "pipeline/pipeline.h"
#include "proto/discovery.h"
#include "proto/parse.h"
#include "proto/rewrite.h"

static __rte_always_inline enum tp_drop tp_parse_network(struct tp_packet *packet,
							 rte_be16_t ethertype,
							 struct tp_extent extent, uint16_t scope,
							 bool ignore_checksums)
{
	if (likely(ethertype == tp_ethertype(TP_IPV4)))
		return tp_parse_ipv4(packet, extent, scope, ignore_checksums);
	if (likely(ethertype == tp_ethertype(TP_IPV6)))
		return tp_parse_ipv6(packet, extent, scope);
	if (ethertype != RTE_BE16(RTE_ETHER_TYPE_ARP))
		return TP_DROP_NOT_IP;
	tp_key_set(&packet->tuple.key, 0, 0, scope, 0, 0);
	packet->traits = TP_TRAIT_ARP;
	packet->length = TP_ARP_SIZE;
	return extent.contiguous >= TP_ARP_SIZE ? TP_PASS : TP_DROP_MALFORMED;
}

/* Finds the interface that a frame came in by, and checks the frame's headers. */
static __rte_always_inline enum tp_drop tp_step_parse(const struct tp_port_interfaces *port,
						      bool ignore_checksums, struct rte_mbuf *mbuf,
						      struct tp_packet *packet)
{
	uint8_t *frame = rte_pktmbuf_mtod(mbuf, uint8_t *);
	unsigned link_size = RTE_ETHER_HDR_LEN, vlan = 0;
	rte_be16_t ethertype = tp_get16(frame + offsetof(struct rte_ether_hdr, ether_type));

	/* These reads stay inside the buffer, even where the frame is too short to mean them. */
	if (ethertype == RTE_BE16(RTE_ETHER_TYPE_VLAN)) {
		vlan = rte_be_to_cpu_16(tp_get16(frame + link_size)) & RTE_ETHER_MAX_VLAN_ID;
		link_size += RTE_VLAN_HLEN;
		ethertype = tp_get16(frame + link_size - sizeof(ethertype));
	}
	if (unlikely(mbuf->data_len < link_size))
		return TP_DROP_MALFORMED;

	const struct tp_interface *interface = port->by_vlan[vlan];

	if (unlikely(!interface))
		return TP_DROP_NO_INTERFACE;

	bool is_ours = (tp_get64(frame) ^ tp_get64(&interface->mac)) << 16 == 0;

	if (unlikely(!is_ours) && !(frame[0] & RTE_ETHER_GROUP_ADDR))
		return TP_DROP_OTHER_MAC;
	packet->mbuf = mbuf;
	packet->network = frame + link_size;
	packet->ingress = interface;
	packet->traits = 0;

	struct tp_extent extent = {mbuf->data_len - link_size, mbuf->pkt_len - link_size};
	enum tp_drop verdict =
		tp_parse_network(packet, ethertype, extent, interface->scope, ignore_checksums);

	if (unlikely(!is_ours) && verdict == TP_PASS &&
	    !(packet->traits & (TP_TRAIT_ARP | TP_TRAIT_ND)))
		return TP_DROP_HOST_DENIED;
	return verdict;
}

/* The same, for a packet that has a ticket. */
enum tp_drop tp_step_parse_again(const struct tp_role *role, struct rte_mbuf *mbuf,
				 struct tp_packet *packet);

static __rte_always_inline bool tp_step_has_hops_left(const struct tp_packet *packet)
{
	return tp_packet_ttl(packet) > 1;
}

/* Gives a session's packet its new addresses, ports and TTL, and counts it. */
static __rte_always_inline void tp_step_translate(const struct tp_table *table, tp_wing_id id,
						  const struct tp_packet *packet, uint64_t now_ms)
{
	const struct tp_wing *wing = &table->wings[id];
	uint64_t change =
		tp_packet_family(packet) == TP_IPV4
			? tp_rewrite_ipv4(packet->network, &wing->rewritten, 1)
			: tp_rewrite_ipv6(packet->network, &table->wings6[id].rewritten, 1);

	tp_rewrite_transport(tp_packet_transport(packet), &packet->tuple.key, &wing->rewritten,
			     change);
	tp_wing_count(table, id, packet->length, now_ms);
}

static __rte_always_inline void tp_traffic_add(struct tp_traffic *traffic, uint32_t bytes)
{
	traffic->packets++;
	traffic->bytes += bytes;
}

static __rte_always_inline void tp_step_frame(struct tp_core_counters *counters,
					      const struct tp_interface *egress,
					      const struct tp_packet *packet, uint64_t destination)
{
	rte_be16_t ethertype = packet->traits & TP_TRAIT_ARP
				       ? RTE_BE16(RTE_ETHER_TYPE_ARP)
				       : tp_ethertype(tp_packet_family(packet));

	tp_traffic_add(&counters->interfaces[egress->id].sent, packet->length);
	tp_interface_frame(egress, packet, destination, ethertype);
}
