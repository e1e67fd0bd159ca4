/* Changes a packet's addresses, ports and TTL in place. Checksums are adjusted, not recomputed, so
 * one that was wrong stays wrong. */
#pragma once

#include "proto/checksum.h"
#include "proto/packet.h"

/* Each returns what the sum of the addresses gains. */
static __rte_always_inline tp_sum_gain tp_rewrite_ipv4(uint8_t *network, const struct tp_ends *to,
						       unsigned hops)
{
	struct rte_ipv4_hdr *ip = (void *)network;
	uint8_t *addresses = network + tp_source_offset(TP_IPV4);
	tp_sum_gain change = (tp_sum_gain)(tp_sum_at(to) - tp_sum_at(addresses));

	tp_put64(addresses, tp_get64(to));
	ip->time_to_live -= hops;
	ip->hdr_checksum = tp_checksum_adjust(ip->hdr_checksum, change - hops);
	return change;
}

static __rte_always_inline tp_sum_gain tp_rewrite_ipv6(uint8_t *network,
						       const struct tp_ipv6_pair *to, unsigned hops)
{
	uint8_t *addresses = network + tp_source_offset(TP_IPV6);
	tp_u128 change = 0;

	for (unsigned i = 0; i < RTE_DIM(to->words); i++)
		change = change + to->words[i] - tp_get64(addresses + i * sizeof(uint64_t));
	memcpy(addresses, to, sizeof(*to));
	((struct rte_ipv6_hdr *)network)->hop_limits -= hops;
	return (tp_sum_gain)(tp_sum_word((uint64_t)change) + (uint64_t)(change >> 64));
}

static __rte_always_inline tp_sum_gain tp_rewrite_ports(uint8_t *transport,
							const struct tp_ends *to)
{
	uint32_t before = tp_get32(transport), after = tp_get32(&to->source_port);

	tp_put32(transport, after);
	return tp_sum_change(before, after);
}

/* Leaves the two bits of ECN alone. */
void tp_rewrite_dscp(uint8_t *network, enum tp_family family, uint8_t dscp);

void tp_rewrite_icmp(uint8_t *transport, const union tp_key *key, const struct tp_ends *to,
		     tp_sum_gain address_change);

static __rte_always_inline void tp_rewrite_transport(uint8_t *transport, const union tp_key *key,
						     const struct tp_ends *to,
						     tp_sum_gain address_change)
{
	if (key->protocol == IPPROTO_TCP) {
		struct rte_tcp_hdr *tcp = (void *)transport;
		tp_sum_gain change = address_change + tp_rewrite_ports(transport, to);

		tcp->cksum = tp_checksum_adjust(tcp->cksum, change);
	} else if (likely(key->protocol == IPPROTO_UDP)) {
		struct rte_udp_hdr *udp = (void *)transport;
		tp_sum_gain change = address_change + tp_rewrite_ports(transport, to);

		/* Zero means that there is none: it neither goes away nor appears. */
		if (likely(udp->dgram_cksum != 0))
			udp->dgram_cksum = tp_checksum_adjust_nonzero(udp->dgram_cksum, change);
	} else if (tp_key_is_icmp(key)) {
		tp_rewrite_icmp(transport, key, to, address_change);
	} else if (tp_checksums_like_udp(key->protocol)) {
		struct rte_udp_hdr *header = (void *)transport;

		header->dgram_cksum =
			tp_checksum_adjust_nonzero(header->dgram_cksum, address_change);
	}
}

/* Makes an ICMP error, and the packet that it quotes, fit a flow whose packets become `to`. */
void tp_rewrite_icmp_error(const struct tp_packet *packet, const struct tp_tuple *to,
			   unsigned hops);
