/* Finds and checks a packet's IP and transport headers, and fills in a tp_packet. Both paths parse
 * with these functions. Plain TCP and UDP is inline; all else is in parse.c. */
#pragma once

#include "proto/checksum.h"
#include "proto/packet.h"
#include "turnpike/drops.h"

/* What the link layer knows, counted from the IP header on. */
struct tp_extent {
	uint32_t contiguous; /* Bytes in the first buffer. */
	uint32_t total;
};

enum tp_drop tp_parse_ipv4_rest(struct tp_packet *packet, uint32_t contiguous, uint16_t scope,
				bool ignore_checksums);
enum tp_drop tp_parse_ipv6_rest(struct tp_packet *packet, uint32_t contiguous, uint16_t scope);

/* Reads the tuple from the first bytes of a packet, however damaged the rest. Ports that are not
 * there are zero. False means that not even the IP header is. */
bool tp_parse_excerpt(enum tp_family family, const uint8_t *bytes, uint32_t size,
		      struct tp_tuple *tuple);

static inline bool tp_tcp_flags_possible(uint8_t flags)
{
	const unsigned possible = 1 << TP_TCP_SYN | 1 << (TP_TCP_SYN | TP_TCP_ACK) |
				  1 << TP_TCP_RST | 1 << (TP_TCP_RST | TP_TCP_ACK) |
				  1 << (TP_TCP_FIN | TP_TCP_ACK) | 1 << TP_TCP_ACK;

	return possible >> (flags & TP_TCP_CONTROL) & 1;
}

/* Checks a TCP or UDP header. `contiguous` does not exceed the packet's length. */
static __rte_always_inline enum tp_drop tp_parse_ported(struct tp_packet *packet, uint8_t protocol,
							unsigned offset, uint32_t contiguous)
{
	if (protocol == IPPROTO_UDP) {
		const struct rte_udp_hdr *udp = (void *)(packet->network + offset);

		if (unlikely(offset + TP_UDP_HEADER > contiguous))
			return TP_DROP_MALFORMED;

		unsigned length = rte_be_to_cpu_16(udp->dgram_len);

		if (unlikely(length < TP_UDP_HEADER || offset + length > packet->length))
			return TP_DROP_MALFORMED;
		return TP_PASS;
	}

	const struct rte_tcp_hdr *tcp = (void *)(packet->network + offset);

	if (unlikely(offset + TP_TCP_HEADER > contiguous))
		return TP_DROP_MALFORMED;

	unsigned size = (tcp->data_off >> 4) * 4;

	if (unlikely(size < TP_TCP_HEADER || offset + size > contiguous))
		return TP_DROP_MALFORMED;
	if (likely((tcp->tcp_flags & TP_TCP_CONTROL) == TP_TCP_ACK))
		return TP_PASS;
	packet->traits |= TP_TRAIT_TCP_CONTROL;
	return tp_tcp_flags_possible(tcp->tcp_flags) ? TP_PASS : TP_DROP_TCP_FLAGS;
}

/* The caller has set `mbuf`, `network` and `traits`. */
static __rte_always_inline enum tp_drop tp_parse_ipv4(struct tp_packet *packet,
						      struct tp_extent extent, uint16_t scope,
						      bool ignore_checksums)
{
	const uint8_t *bytes = packet->network;
	const struct rte_ipv4_hdr *ip = (const void *)bytes;

	if (unlikely(extent.contiguous < TP_IPV4_HEADER))
		return TP_DROP_MALFORMED;

	uint32_t length = rte_be_to_cpu_16(ip->total_length);
	uint32_t contiguous = RTE_MIN(extent.contiguous, length);
	uint64_t addresses = tp_get64(bytes + 12);
	uint64_t sum = tp_sum_word(tp_get64(bytes)) + tp_get32(bytes + 8) + tp_sum_word(addresses);
	uint8_t protocol = ip->next_proto_id;

	if (unlikely(length > extent.total))
		return TP_DROP_MALFORMED;
	packet->length = length;
	if (unlikely(ip->version_ihl != RTE_IPV4_VHL_DEF || !tp_has_ports(protocol) ||
		     ip->fragment_offset &
			     RTE_BE16(RTE_IPV4_HDR_MF_FLAG | RTE_IPV4_HDR_OFFSET_MASK) ||
		     tp_sum_fold(sum) != UINT16_MAX))
		return tp_parse_ipv4_rest(packet, contiguous, scope, ignore_checksums);

	enum tp_drop verdict = tp_parse_ported(packet, protocol, TP_IPV4_HEADER, contiguous);

	if (unlikely(verdict != TP_PASS))
		return verdict;
	packet->transport = TP_IPV4_HEADER;
	tp_key_set(&packet->tuple.key, addresses, tp_get32(bytes + TP_IPV4_HEADER), scope, protocol,
		   0);
	return TP_PASS;
}

static __rte_always_inline enum tp_drop tp_parse_ipv6(struct tp_packet *packet,
						      struct tp_extent extent, uint16_t scope)
{
	const uint8_t *bytes = packet->network;
	const struct rte_ipv6_hdr *ip = (const void *)bytes;

	if (unlikely(extent.contiguous < TP_IPV6_HEADER || bytes[0] >> 4 != 6))
		return TP_DROP_MALFORMED;

	uint32_t length = TP_IPV6_HEADER + rte_be_to_cpu_16(ip->payload_len);
	uint32_t contiguous = RTE_MIN(extent.contiguous, length);

	if (unlikely(length > extent.total))
		return TP_DROP_MALFORMED;
	packet->length = length;
	memcpy(&packet->tuple.ipv6, bytes + tp_source_offset(TP_IPV6), sizeof(packet->tuple.ipv6));
	if (unlikely(!tp_has_ports(ip->proto)))
		return tp_parse_ipv6_rest(packet, contiguous, scope);

	enum tp_drop verdict = tp_parse_ported(packet, ip->proto, TP_IPV6_HEADER, contiguous);

	if (unlikely(verdict != TP_PASS))
		return verdict;
	packet->transport = TP_IPV6_HEADER;
	tp_key_set(&packet->tuple.key, 0, tp_get32(bytes + TP_IPV6_HEADER), scope, ip->proto,
		   TP_KEY_IPV6);
	return TP_PASS;
}
