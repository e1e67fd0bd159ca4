#include "proto/discovery.h"

#include "proto/build.h"

#include <netinet/icmp6.h>

#include <rte_arp.h>

enum {
	ND_HOP_LIMIT = 255
};

struct __attribute__((packed, may_alias)) nd_message {
	struct tp_icmp_header icmp;
	uint8_t target[16];
};

struct __attribute__((packed, may_alias)) nd_mac_option {
	uint8_t type, units;
	struct tp_mac mac;
};

static enum tp_drop read_arp(const struct tp_packet *packet, struct tp_discovery *out)
{
	const struct rte_arp_hdr *arp = (void *)packet->network;
	unsigned operation = rte_be_to_cpu_16(arp->arp_opcode);

	if (arp->arp_hardware != RTE_BE16(RTE_ARP_HRD_ETHER) ||
	    arp->arp_protocol != tp_ethertype(TP_IPV4) || arp->arp_hlen != RTE_ETHER_ADDR_LEN ||
	    arp->arp_plen != 4 ||
	    (operation != RTE_ARP_OP_REQUEST && operation != RTE_ARP_OP_REPLY))
		return TP_DROP_MALFORMED;
	*out = (struct tp_discovery){
		.is_question = operation == RTE_ARP_OP_REQUEST,
		.has_mac = true,
		.overrides = true,
		.sender = tp_address_read(TP_IPV4, &arp->arp_data.arp_sip),
		.other = tp_address_read(TP_IPV4, &arp->arp_data.arp_tip),
	};
	memcpy(&out->mac, &arp->arp_data.arp_sha, sizeof(out->mac));
	return TP_PASS;
}

static enum tp_drop read_nd_options(const uint8_t *at, const uint8_t *end, struct tp_discovery *out)
{
	unsigned wanted = out->is_question ? ND_OPT_SOURCE_LINKADDR : ND_OPT_TARGET_LINKADDR;

	while (at < end) {
		const struct nd_mac_option *option = (const void *)at;

		if (end - at < 8 || option->units == 0 || option->units > (end - at) / 8)
			return TP_DROP_MALFORMED;
		if (option->type == wanted) {
			out->has_mac = true;
			out->mac = option->mac;
		}
		at += (size_t)option->units * 8;
	}
	return TP_PASS;
}

/* The checks are those of RFC 4861, section 7.1, and RFC 6980. */
static enum tp_drop read_nd(const struct tp_packet *packet, struct tp_discovery *out)
{
	const struct nd_message *nd = (void *)tp_packet_transport(packet);

	if (nd->icmp.type != ND_NEIGHBOR_SOLICIT && nd->icmp.type != ND_NEIGHBOR_ADVERT)
		return TP_DROP_HOST_DENIED;
	if (packet->traits & TP_TRAIT_REASSEMBLED || packet->mbuf->nb_segs > 1 ||
	    packet->length < packet->transport + sizeof(*nd) || nd->icmp.code != 0 ||
	    tp_packet_ttl(packet) != ND_HOP_LIMIT)
		return TP_DROP_MALFORMED;

	struct tp_address target = tp_address_read(TP_IPV6, nd->target);
	bool is_question = nd->icmp.type == ND_NEIGHBOR_SOLICIT;

	*out = (struct tp_discovery){
		.is_question = is_question,
		.overrides = is_question || nd->icmp.detail & ND_NA_FLAG_OVERRIDE,
		.sender = is_question ? tp_packet_source(packet) : target,
		.other = is_question ? target : tp_packet_destination(packet),
	};
	return read_nd_options((const uint8_t *)(nd + 1), packet->network + packet->length, out);
}

enum tp_drop tp_discovery_read(const struct tp_packet *packet, struct tp_discovery *out)
{
	enum tp_drop verdict =
		packet->traits & TP_TRAIT_ARP ? read_arp(packet, out) : read_nd(packet, out);

	if (verdict != TP_PASS)
		return verdict;

	bool is_group_mac = out->has_mac && out->mac.bytes[0] & RTE_ETHER_GROUP_ADDR;

	if (is_group_mac || (out->sender.value != 0 && !tp_is_unicast(out->sender)))
		return TP_DROP_BAD_ADDRESS;
	return TP_PASS;
}

static void build_arp(struct tp_packet *out, const struct tp_discovery *message,
		      struct tp_mac *destination)
{
	*out = (struct tp_packet){.mbuf = out->mbuf, .length = TP_ARP_SIZE, .traits = TP_TRAIT_ARP};
	out->network = (uint8_t *)rte_pktmbuf_append(out->mbuf, TP_ARP_SIZE);

	struct rte_arp_hdr *arp = (void *)out->network;

	*arp = (struct rte_arp_hdr){
		.arp_hardware = RTE_BE16(RTE_ARP_HRD_ETHER),
		.arp_protocol = tp_ethertype(TP_IPV4),
		.arp_hlen = RTE_ETHER_ADDR_LEN,
		.arp_plen = 4,
		.arp_opcode = message->is_question ? RTE_BE16(RTE_ARP_OP_REQUEST)
						   : RTE_BE16(RTE_ARP_OP_REPLY),
	};
	memcpy(&arp->arp_data.arp_sha, &message->mac, sizeof(message->mac));
	tp_address_write(&arp->arp_data.arp_sip, message->sender);
	tp_address_write(&arp->arp_data.arp_tip, message->other);
	if (message->is_question)
		memset(destination, 0xff, sizeof(*destination));
	else
		memcpy(&arp->arp_data.arp_tha, destination, sizeof(*destination));
}

static void build_nd(struct tp_packet *out, const struct tp_discovery *message,
		     struct tp_mac *destination)
{
	const tp_u128 link_scope_group = (tp_u128)0xff02 << 112;
	struct tp_ip_fields fields = {message->sender, message->other, IPPROTO_ICMPV6,
				      ND_HOP_LIMIT};
	bool is_solicited = !message->is_question && message->other.value != 0;

	if (!is_solicited) {
		uint64_t solicited_node = 0x1ff000000 | ((uint64_t)message->other.value & 0xffffff);
		uint64_t group = message->is_question ? solicited_node : 1;

		fields.destination.value = link_scope_group | group;
		tp_put16(destination->bytes, 0x3333);
		tp_put32(destination->bytes + 2, rte_cpu_to_be_32((uint32_t)group));
	}

	struct nd_message *nd =
		(void *)tp_build_ip(out, &fields, sizeof(*nd) + sizeof(struct nd_mac_option));
	struct nd_mac_option *option = (void *)(nd + 1);

	if (message->is_question) {
		nd->icmp.type = ND_NEIGHBOR_SOLICIT;
		tp_address_write(nd->target, message->other);
		*option = (struct nd_mac_option){ND_OPT_SOURCE_LINKADDR, 1, message->mac};
	} else {
		nd->icmp.type = ND_NEIGHBOR_ADVERT;
		nd->icmp.detail = ND_NA_FLAG_ROUTER | ND_NA_FLAG_OVERRIDE |
				  (is_solicited ? ND_NA_FLAG_SOLICITED : 0);
		tp_address_write(nd->target, message->sender);
		*option = (struct nd_mac_option){ND_OPT_TARGET_LINKADDR, 1, message->mac};
	}
	tp_packet_set_icmp_checksum(out);
}

void tp_discovery_build(struct tp_packet *out, const struct tp_discovery *message,
			struct tp_mac *destination)
{
	if (message->sender.family == TP_IPV4)
		build_arp(out, message, destination);
	else
		build_nd(out, message, destination);
}
