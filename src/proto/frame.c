#include "proto/frame.h"

#include <net/if_arp.h>
#include <netinet/icmp6.h>

enum {
	LONGEST_802_3_PAYLOAD = 1500,
	MLD2_LISTENER_REPORT = 143,
};

static bool begins_with(const struct tp_packet *packet, const uint8_t *bytes, size_t size)
{
	return packet->length >= size && memcmp(packet->network, bytes, size) == 0;
}

static bool is_spanning_tree(const struct tp_packet *packet)
{
	static const uint8_t ieee[] = {0x42, 0x42, 0x03};
	static const uint8_t per_vlan[] = {0xaa, 0xaa, 0x03, 0x00, 0x00, 0x0c, 0x01, 0x0b};

	return begins_with(packet, ieee, sizeof(ieee)) ||
	       begins_with(packet, per_vlan, sizeof(per_vlan));
}

unsigned tp_frame_kind_of(const struct tp_packet *packet)
{
	unsigned type = rte_be_to_cpu_16(tp_get16(packet->network - sizeof(rte_be16_t)));

	switch (type) {
	case RTE_ETHER_TYPE_VLAN:
	case RTE_ETHER_TYPE_QINQ:
	case RTE_ETHER_TYPE_QINQ1:
	case RTE_ETHER_TYPE_QINQ2:
	case RTE_ETHER_TYPE_QINQ3:
		return 0;
	case RTE_ETHER_TYPE_SLOW:
		return TP_FRAMES_LACP;
	case RTE_ETHER_TYPE_LLDP:
		return TP_FRAMES_LLDP;
	default:
		return type <= LONGEST_802_3_PAYLOAD && is_spanning_tree(packet)
			       ? TP_FRAMES_SPANNING_TREE
			       : TP_FRAMES_OTHER;
	}
}

bool tp_is_listener_message(const struct tp_packet *packet)
{
	if (tp_packet_family(packet) != TP_IPV6 || packet->tuple.key.protocol != IPPROTO_ICMPV6 ||
	    tp_packet_ttl(packet) != 1 || tp_is_unicast(tp_packet_destination(packet)))
		return false;

	uint8_t type = *tp_packet_transport(packet);

	return (type >= MLD_LISTENER_QUERY && type <= MLD_LISTENER_REDUCTION) ||
	       type == MLD2_LISTENER_REPORT;
}

void tp_build_station_notice(struct tp_packet *out, struct tp_mac station)
{
	struct __attribute__((packed)) {
		rte_be16_t hardware, protocol;
		uint8_t hardware_size, protocol_size;
		rte_be16_t operation;
		struct __attribute__((packed)) {
			struct tp_mac mac;
			rte_be32_t address;
		} sender, target;
	} request = {RTE_BE16(ARPHRD_ETHER),
		     RTE_BE16(RTE_ETHER_TYPE_IPV4),
		     sizeof(station),
		     sizeof(rte_be32_t),
		     RTE_BE16(ARPOP_RREQUEST),
		     {station, 0},
		     {station, 0}};

	out->network =
		memcpy(rte_pktmbuf_append(out->mbuf, sizeof(request)), &request, sizeof(request));
	out->length = sizeof(request);
	out->traits = TP_TRAIT_ARP | TP_TRAIT_FOREIGN;
	tp_put16(out->network - sizeof(rte_be16_t), RTE_BE16(RTE_ETHER_TYPE_RARP));
}
