/* Changes a packet's addresses, ports and TTL in place. Checksums are adjusted, not recomputed, so
 * one that was wrong stays wrong. */
#pragma once

#include "proto/checksum.h"
#include "proto/packet.h"

/* Each returns the change to the sum of the addresses. */
static __rte_always_inline uint64_t tp_rewrite_ipv4(uint8_t *network, const struct tp_ends *to,
						    unsigned hops)
{
	struct rte_ipv4_hdr *ip = (void *)network;
	uint8_t *addresses = network + tp_source_offset(TP_IPV4);
	uint64_t change = tp_sum_change(tp_get64(addresses), tp_get64(to));

	tp_put64(addresses, tp_get64(to));
	ip->time_to_live -= hops;
	ip->hdr_checksum = tp_checksum_adjust(ip->hdr_checksum, change + (UINT16_MAX - hops));
	return change;
}

static __rte_always_inline uint64_t tp_rewrite_ipv6(uint8_t *network, const struct tp_ipv6_pair *to,
						    unsigned hops)
{
	uint8_t *address = network + tp_source_offset(TP_IPV6);
	uint64_t change = 0;

	for (unsigned i = 0; i < RTE_DIM(to->words); i++, address += sizeof(uint64_t)) {
		change += tp_sum_change(tp_get64(address), to->words[i]);
		tp_put64(address, to->words[i]);
	}
	((struct rte_ipv6_hdr *)network)->hop_limits -= hops;
	return change;
}

static __rte_always_inline uint64_t tp_rewrite_ports(uint8_t *transport, const struct tp_ends *to)
{
	uint32_t before = tp_get32(transport), after = tp_get32(&to->source_port);

	tp_put32(transport, after);
	return (uint64_t)~before + after;
}

void tp_rewrite_icmp(uint8_t *transport, const union tp_key *key, const struct tp_ends *to,
		     uint64_t address_change);

static __rte_always_inline void tp_rewrite_transport(uint8_t *transport, const union tp_key *key,
						     const struct tp_ends *to,
						     uint64_t address_change)
{
	if (key->protocol == IPPROTO_TCP) {
		struct rte_tcp_hdr *tcp = (void *)transport;
		uint64_t change = address_change + tp_rewrite_ports(transport, to);

		tcp->cksum = tp_checksum_adjust(tcp->cksum, change);
	} else if (likely(key->protocol == IPPROTO_UDP)) {
		struct rte_udp_hdr *udp = (void *)transport;
		uint64_t change = address_change + tp_rewrite_ports(transport, to);
		uint16_t checksum = tp_checksum_adjust(udp->dgram_cksum, change);

		/* Zero means that there is none: it neither goes away nor appears. */
		if (udp->dgram_cksum != 0)
			udp->dgram_cksum = tp_checksum_nonzero(checksum);
	} else if (tp_key_is_icmp(key)) {
		tp_rewrite_icmp(transport, key, to, address_change);
	} else if (tp_checksums_like_udp(key->protocol)) {
		struct rte_udp_hdr *header = (void *)transport;

		header->dgram_cksum = tp_checksum_nonzero(
			tp_checksum_adjust(header->dgram_cksum, address_change));
	}
}

/* Makes an ICMP error, and the packet that it quotes, fit a flow whose packets become `to`. */
void tp_rewrite_icmp_error(const struct tp_packet *packet, const struct tp_tuple *to);
