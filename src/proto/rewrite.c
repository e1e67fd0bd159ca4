#include "proto/rewrite.h"

#include "proto/icmp.h"

void tp_rewrite_icmp(uint8_t *transport, const union tp_key *key, const struct tp_ends *to,
		     tp_sum_gain address_change)
{
	struct tp_icmp_header *icmp = (void *)transport;
	bool is_reply = key->kind & TP_KEY_ICMP_REPLY;
	rte_be16_t identifier = is_reply ? to->destination_port : to->source_port;
	/* Only ICMPv6 has a pseudo-header. */
	tp_sum_gain change = key->kind & TP_KEY_IPV6 ? address_change : 0;

	if (tp_icmp_has_identifier(tp_key_family(key), icmp->type)) {
		change += tp_sum_change(icmp->identifier, identifier);
		icmp->identifier = identifier;
	}
	icmp->checksum = tp_checksum_adjust_nonzero(icmp->checksum, change);
}

static tp_sum_gain rewrite_network(uint8_t *network, const struct tp_tuple *to, unsigned hops)
{
	return to->key.kind & TP_KEY_IPV6 ? tp_rewrite_ipv6(network, &to->ipv6, hops)
					  : tp_rewrite_ipv4(network, &to->key.ends, hops);
}

static void rewrite_quote(const struct tp_packet *packet, const struct tp_tuple *flow_to)
{
	struct tp_tuple from = packet->tuple, to = *flow_to;
	uint8_t *transport = packet->network + packet->quoted_transport;
	uint32_t contiguous =
		RTE_MIN(packet->length, packet->mbuf->data_len - tp_packet_link_size(packet));
	size_t tcp_checksum_end = offsetof(struct rte_tcp_hdr, cksum) + sizeof(uint16_t);

	/* The quoted packet travelled the other way. */
	tp_tuple_reverse(&from);
	tp_tuple_reverse(&to);

	tp_sum_gain change = rewrite_network(tp_packet_transport(packet) + TP_ICMP_HEADER, &to, 0);

	if (from.key.protocol == IPPROTO_TCP &&
	    packet->quoted_transport + tcp_checksum_end > contiguous)
		tp_rewrite_ports(transport, &to.key.ends);
	else
		tp_rewrite_transport(transport, &from.key, &to.key.ends, change);
}

void tp_rewrite_icmp_error(const struct tp_packet *packet, const struct tp_tuple *to, unsigned hops)
{
	struct tp_endpoints flow, outer;
	struct tp_tuple outer_tuple;

	tp_tuple_to_endpoints(&packet->tuple, &flow);
	tp_tuple_to_endpoints(to, &outer);
	/* A router on the way keeps its own address, unless it stands behind the translation. */
	if (tp_address_equal(flow.source, outer.source))
		outer.source = tp_packet_source(packet);
	tp_tuple_from_endpoints(&outer_tuple, &outer, 0, 0);
	rewrite_quote(packet, to);
	rewrite_network(packet->network, &outer_tuple, hops);
	tp_packet_set_icmp_checksum(packet);
}

void tp_rewrite_dscp(uint8_t *network, enum tp_family family, uint8_t dscp)
{
	unsigned shift = family == TP_IPV4 ? 2 : 6;
	rte_be16_t before = tp_get16(network);
	rte_be16_t after =
		(before & ~rte_cpu_to_be_16(0x3f << shift)) | rte_cpu_to_be_16(dscp << shift);
	struct rte_ipv4_hdr *ip = (void *)network;

	tp_put16(network, after);
	if (family == TP_IPV4)
		ip->hdr_checksum =
			tp_checksum_adjust(ip->hdr_checksum, tp_sum_change(before, after));
}
