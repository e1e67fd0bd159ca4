/* Constants of the wire formats, and access to fields that may be unaligned. */
#pragma once

#include "base/address.h"
#include "base/hints.h"

#include <netinet/in.h>
#include <string.h>

#include <rte_byteorder.h>
#include <rte_ether.h>
#include <rte_ip.h>
#include <rte_tcp.h>
#include <rte_udp.h>

_Static_assert(RTE_BYTE_ORDER == RTE_LITTLE_ENDIAN, "keys and checksums are packed for this order");

enum {
	TP_IPV4_HEADER = 20,
	TP_IPV6_HEADER = 40,
	TP_FRAGMENT_HEADER = 8,
	TP_TCP_HEADER = 20,
	TP_UDP_HEADER = 8,
	TP_ICMP_HEADER = 8,
	TP_IPV4_MIN_MTU = 576,
	TP_IPV6_MIN_MTU = 1280,
};

enum {
	TP_TCP_FIN = RTE_TCP_FIN_FLAG,
	TP_TCP_SYN = RTE_TCP_SYN_FLAG,
	TP_TCP_RST = RTE_TCP_RST_FLAG,
	TP_TCP_ACK = RTE_TCP_ACK_FLAG,
	TP_TCP_CONTROL = TP_TCP_FIN | TP_TCP_SYN | TP_TCP_RST | TP_TCP_ACK,
};

/* The same for ICMP and ICMPv6. */
struct __attribute__((packed, may_alias)) tp_icmp_header {
	uint8_t type, code;
	uint16_t checksum;
	union __attribute__((packed)) {
		rte_be16_t identifier;
		rte_be32_t detail;
	};
};

#define TP_UNALIGNED_ACCESS(bits) \
	static inline uint##bits##_t tp_get##bits(const void *from) \
	{ \
		uint##bits##_t value; \
		memcpy(&value, from, sizeof(value)); \
		return value; \
	} \
	static inline void tp_put##bits(void *to, uint##bits##_t value) \
	{ \
		memcpy(to, &value, sizeof(value)); \
	}

/* tp_get16, tp_put16 and so on. They do not change the byte order. */
TP_UNALIGNED_ACCESS(16)
TP_UNALIGNED_ACCESS(32)
TP_UNALIGNED_ACCESS(64)

static inline struct tp_address tp_address_read(enum tp_family family, const void *from)
{
	const uint8_t *bytes = from;

	if (family == TP_IPV4)
		return (struct tp_address){rte_be_to_cpu_32(tp_get32(bytes)), family};

	tp_u128 high = rte_be_to_cpu_64(tp_get64(bytes));

	return (struct tp_address){high << 64 | rte_be_to_cpu_64(tp_get64(bytes + 8)), family};
}

static inline void tp_address_write(void *to, struct tp_address address)
{
	uint8_t *bytes = to;

	if (address.family == TP_IPV4) {
		tp_put32(bytes, rte_cpu_to_be_32((uint32_t)address.value));
	} else {
		tp_put64(bytes, rte_cpu_to_be_64((uint64_t)(address.value >> 64)));
		tp_put64(bytes + 8, rte_cpu_to_be_64((uint64_t)address.value));
	}
}

/* Copied into a word, the six bytes would be stored and read back, which stalls. */
static inline uint64_t tp_mac_word(struct tp_mac mac)
{
	return tp_get32(mac.bytes) | (uint64_t)tp_get16(mac.bytes + sizeof(uint32_t)) << 32;
}

/* Where an IP header's source address is. The destination follows it. */
static inline unsigned tp_source_offset(enum tp_family family)
{
	return family == TP_IPV4 ? offsetof(struct rte_ipv4_hdr, src_addr)
				 : offsetof(struct rte_ipv6_hdr, src_addr);
}

static inline unsigned tp_ip_header_size(enum tp_family family)
{
	return family == TP_IPV4 ? TP_IPV4_HEADER : TP_IPV6_HEADER;
}

/* These four read an IP header's own fields. The length includes the header. */
static inline struct tp_address tp_header_source(const uint8_t *header, enum tp_family family)
{
	return tp_address_read(family, header + tp_source_offset(family));
}

static inline struct tp_address tp_header_destination(const uint8_t *header, enum tp_family family)
{
	return tp_address_read(family,
			       header + tp_source_offset(family) + tp_family_bits(family) / 8);
}

static inline uint8_t tp_header_protocol(const uint8_t *header, enum tp_family family)
{
	return family == TP_IPV4 ? ((const struct rte_ipv4_hdr *)header)->next_proto_id
				 : ((const struct rte_ipv6_hdr *)header)->proto;
}

static inline uint32_t tp_header_length(const uint8_t *header, enum tp_family family)
{
	if (family == TP_IPV4)
		return rte_be_to_cpu_16(((const struct rte_ipv4_hdr *)header)->total_length);
	return TP_IPV6_HEADER +
	       rte_be_to_cpu_16(((const struct rte_ipv6_hdr *)header)->payload_len);
}

/* DSCP and ECN. */
static inline uint8_t tp_header_traffic_class(const uint8_t *header, enum tp_family family)
{
	return family == TP_IPV4 ? header[1] : (uint8_t)(header[0] << 4 | header[1] >> 4);
}

static inline unsigned tp_minimum_mtu(enum tp_family family)
{
	return family == TP_IPV4 ? TP_IPV4_MIN_MTU : TP_IPV6_MIN_MTU;
}

static inline uint8_t tp_icmp_protocol(enum tp_family family)
{
	return family == TP_IPV4 ? IPPROTO_ICMP : IPPROTO_ICMPV6;
}

/* Their checksums cover the addresses too, and stand where UDP's does. */
static inline bool tp_checksums_like_udp(uint8_t protocol)
{
	return protocol == IPPROTO_UDPLITE || protocol == IPPROTO_DCCP;
}

static inline rte_be16_t tp_ethertype(enum tp_family family)
{
	return family == TP_IPV4 ? RTE_BE16(RTE_ETHER_TYPE_IPV4) : RTE_BE16(RTE_ETHER_TYPE_IPV6);
}

static inline bool tp_is_link_local(struct tp_address address)
{
	return address.family == TP_IPV4 ? address.value >> 16 == 0xa9fe
					 : address.value >> 118 == 0x3fa;
}

/* False for unspecified, loopback, multicast, reserved and IPv4-mapped addresses. */
static inline bool tp_is_unicast(struct tp_address address)
{
	if (address.family == TP_IPV4) {
		unsigned first_byte = (unsigned)(address.value >> 24);

		return first_byte != 0 && first_byte != 127 && first_byte < 224;
	}
	return address.value > 1 && address.value >> 32 != 0xffff && address.value >> 120 != 0xff;
}

/* The size of a frame's Ethernet header, with its tag if it has one. */
static inline unsigned tp_frame_link_size(const uint8_t *frame, size_t size)
{
	bool is_tagged = size >= RTE_ETHER_HDR_LEN + RTE_VLAN_HLEN &&
			 tp_get16(frame + offsetof(struct rte_ether_hdr, ether_type)) ==
				 RTE_BE16(RTE_ETHER_TYPE_VLAN);

	return RTE_ETHER_HDR_LEN + (is_tagged ? RTE_VLAN_HLEN : 0);
}

/* 0 for a frame without a tag, or whose tag gives only a priority. */
static inline unsigned tp_frame_vlan(const uint8_t *frame, size_t size)
{
	if (tp_frame_link_size(frame, size) == RTE_ETHER_HDR_LEN)
		return 0;
	return rte_be_to_cpu_16(tp_get16(frame + RTE_ETHER_HDR_LEN)) & RTE_ETHER_MAX_VLAN_ID;
}
