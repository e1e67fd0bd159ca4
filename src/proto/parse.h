/* Finds and checks a packet's IP and transport headers, and fills in a tp_packet.
 *
 * Most packets are plain: well-formed TCP or UDP in one buffer, with no IP options, extension
 * headers or fragmentation. The inline functions take those and give no verdict on the others. */
#pragma once

#include "proto/checksum.h"
#include "proto/packet.h"
#include "turnpike/drops.h"

/* What the link layer knows, counted from the IP header on. */
struct tp_extent {
	uint32_t contiguous; /* Bytes in the first buffer. */
	uint32_t total;
};

/* The caller has set `mbuf`, `network` and `traits`. */
enum tp_drop tp_parse(struct tp_packet *packet, enum tp_family family, struct tp_extent extent,
		      uint16_t scope, bool ignore_checksums);

/* Reads the tuple from the first bytes of a packet, however damaged the rest. Ports that are not
 * there are zero. False means that not even the IP header is. */
bool tp_parse_excerpt(enum tp_family family, const uint8_t *bytes, uint32_t size,
		      struct tp_tuple *tuple);
/* The same, from the first bytes of an Ethernet frame. */
bool tp_parse_frame_excerpt(const uint8_t *frame, uint32_t size, struct tp_tuple *tuple);

struct tp_extensions {
	unsigned count;
	bool has_routing_type_0;
};

/* What lies before the transport header of a parsed IPv6 packet. */
struct tp_extensions tp_parse_extensions(const struct tp_packet *packet);

/* A bit for each value of the TP_TCP_CONTROL flags that a TCP can send. */
enum {
	TP_TCP_POSSIBLE_FLAGS = 1 << TP_TCP_SYN | 1 << (TP_TCP_SYN | TP_TCP_ACK) | 1 << TP_TCP_RST |
				1 << (TP_TCP_RST | TP_TCP_ACK) | 1 << (TP_TCP_FIN | TP_TCP_ACK) |
				1 << TP_TCP_ACK
};

static inline bool tp_tcp_flags_possible(uint8_t flags)
{
	return TP_TCP_POSSIBLE_FLAGS >> (flags & TP_TCP_CONTROL) & 1;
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

		/* A length below the header's wraps around, and so is too long. */
		if (unlikely(length - TP_UDP_HEADER > packet->length - offset - TP_UDP_HEADER))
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

/* Whether an IPv4 header is sound, and has no options or fragmentation. */
static __rte_always_inline bool tp_ipv4_is_plain(const uint8_t *bytes)
{
	const struct rte_ipv4_hdr *ip = (const void *)bytes;
	const rte_be16_t fragmented = RTE_BE16(RTE_IPV4_HDR_MF_FLAG | RTE_IPV4_HDR_OFFSET_MASK);
	uint64_t sum =
		tp_sum_add(tp_sum_add(tp_get32(bytes + 8), tp_get64(bytes)), tp_get64(bytes + 12));

	return ip->version_ihl == RTE_IPV4_VHL_DEF && !(ip->fragment_offset & fragmented) &&
	       sum % UINT16_MAX == 0;
}

/* Takes a plain packet of this family and protocol, just as the general parser would, and returns
 * false for any other. `room` is the most that its length may be, and lies in the first buffer.
 * The buffer itself must have room for an IP header, however short the frame. */
static __rte_always_inline bool tp_parse_plain(struct tp_packet *packet, enum tp_family family,
					       uint8_t protocol, int32_t room, uint16_t scope)
{
	const uint8_t *bytes = packet->network;
	unsigned header = tp_ip_header_size(family);
	uint32_t length = tp_header_length(bytes, family);

	packet->length = length;
	packet->transport = (uint16_t)header;
	if (unlikely((int32_t)length > room || tp_header_protocol(bytes, family) != protocol ||
		     !(family == TP_IPV4 ? tp_ipv4_is_plain(bytes) : bytes[0] >> 4 == 6) ||
		     tp_parse_ported(packet, protocol, header, length) != TP_PASS))
		return false;
	if (family == TP_IPV6)
		packet->tuple.ipv6 = tp_ipv6_pair_of(bytes);
	tp_key_set(&packet->tuple.key,
		   family == TP_IPV4 ? tp_get64(bytes + tp_source_offset(TP_IPV4)) : 0,
		   tp_get32(bytes + header), scope, protocol, family == TP_IPV6 ? TP_KEY_IPV6 : 0);
	return true;
}
