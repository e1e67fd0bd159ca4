/* A packet whose headers have been found and checked. It borrows its buffer.
 *
 * Invariant: every header that an offset here points to lies whole in the first buffer of the
 * chain, and the chain holds at least `length` bytes from `network` on. */
#pragma once

#include "proto/tuple.h"

#include <rte_mbuf.h>

/* A packet with any of these is not for the express path. */
enum tp_trait {
	TP_TRAIT_OPTIONS = 1 << 0, /* IPv4 options or IPv6 extension headers. */
	TP_TRAIT_TCP_CONTROL = 1 << 1, /* SYN, FIN or RST. */
	TP_TRAIT_FRAGMENT =
		1 << 2, /* The tuple has no ports; `transport` is the fragment's data. */
	TP_TRAIT_REASSEMBLED = 1 << 3,
	TP_TRAIT_ICMP_ERROR = 1 << 4, /* The tuple is that of answers to the quoted packet. */
	TP_TRAIT_ARP = 1 << 5, /* There is no tuple. */
	TP_TRAIT_ND = 1 << 6,
	TP_TRAIT_FOREIGN = 1 << 7, /* With TP_TRAIT_ARP: any other frame that is not IP. */
};

struct tp_packet {
	struct tp_tuple tuple;
	struct rte_mbuf *mbuf;
	uint8_t *network;
	const struct tp_interface *ingress; /* For the layers above. */
	uint32_t length; /* As the IP header gives it, so without link padding. */
	uint16_t transport; /* This offset and the next count from `network`. */
	union {
		uint16_t quoted_transport; /* Of an ICMP error. */
		uint16_t fragment_link; /* The Next Header field that names an IPv6 fragment header.
					 */
	};
	uint16_t traits;
};

static inline enum tp_family tp_packet_family(const struct tp_packet *packet)
{
	return tp_key_family(&packet->tuple.key);
}

static inline uint8_t *tp_packet_transport(const struct tp_packet *packet)
{
	return packet->network + packet->transport;
}

static inline uint8_t tp_packet_dscp(const struct tp_packet *packet)
{
	return tp_header_traffic_class(packet->network, tp_packet_family(packet)) >> 2;
}

/* How many bytes of link header come before `network`. */
static inline unsigned tp_packet_link_size(const struct tp_packet *packet)
{
	return (unsigned)(packet->network - rte_pktmbuf_mtod(packet->mbuf, uint8_t *));
}

/* The MAC address that a packet came from. The firewall's own answers go back there. */
static inline struct tp_mac tp_packet_sender(const struct tp_packet *packet)
{
	return *rte_pktmbuf_mtod_offset(packet->mbuf, struct tp_mac *, RTE_ETHER_ADDR_LEN);
}

static inline uint8_t tp_packet_ttl(const struct tp_packet *packet)
{
	if (tp_packet_family(packet) == TP_IPV6)
		return ((struct rte_ipv6_hdr *)packet->network)->hop_limits;
	return ((struct rte_ipv4_hdr *)packet->network)->time_to_live;
}

/* These two read the IP header, so they are right for ICMP errors and after rewriting too. */
static inline struct tp_address tp_packet_source(const struct tp_packet *packet)
{
	return tp_header_source(packet->network, tp_packet_family(packet));
}

static inline struct tp_address tp_packet_destination(const struct tp_packet *packet)
{
	return tp_header_destination(packet->network, tp_packet_family(packet));
}

/* False if a TCP, UDP or ICMP checksum is wrong. It reads the whole packet. */
bool tp_packet_checksum_holds(const struct tp_packet *packet);
/* Sets the checksum of an ICMP or ICMPv6 message. */
void tp_packet_set_icmp_checksum(const struct tp_packet *packet);
/* Sets that of a TCP segment, or of a UDP datagram that has one. */
void tp_packet_set_transport_checksum(const struct tp_packet *packet);
/* Cuts a chain of buffers down to its first `size` bytes. */
void tp_chain_trim(struct rte_mbuf *head, uint32_t size);

static inline void tp_packet_cut_padding(const struct tp_packet *packet)
{
	struct rte_mbuf *mbuf = packet->mbuf;
	uint32_t size = tp_packet_link_size(packet) + packet->length;

	if (likely(mbuf->nb_segs == 1))
		mbuf->pkt_len = mbuf->data_len = (uint16_t)size;
	else
		tp_chain_trim(mbuf, size);
}
