/* Builds the packets that the firewall itself sends.
 *
 * Each function fills `out`, whose `mbuf` is an empty buffer, from the IP header on. The link
 * header goes into the headroom afterwards. */
#pragma once

#include "base/bytes.h"
#include "proto/tcp_segment.h"

enum {
	TP_OWN_TTL = 64
};

enum tp_icmp_error {
	TP_ICMP_NO_ROUTE,
	TP_ICMP_HOST_UNREACHABLE,
	TP_ICMP_PORT_UNREACHABLE,
	TP_ICMP_PROHIBITED,
	TP_ICMP_TTL_EXPIRED,
	TP_ICMP_TOO_BIG,
};

struct tp_ip_fields {
	struct tp_address source, destination;
	uint8_t protocol, ttl;
};

struct tp_tcp_fields {
	uint32_t sequence, acknowledged;
	uint16_t window;
	uint8_t flags, ttl;
	struct tp_syn_options options; /* Only for a SYN. */
};

/* Writes an IP header and returns the `payload_size` zeroed bytes after it. */
uint8_t *tp_build_ip(struct tp_packet *out, const struct tp_ip_fields *fields,
		     unsigned payload_size);

/* Quotes as much of `about` as any link carries. `mtu` is for TP_ICMP_TOO_BIG, and otherwise 0. */
void tp_build_icmp_error(struct tp_packet *out, const struct tp_packet *about,
			 struct tp_address source, enum tp_icmp_error error, unsigned mtu);
/* A segment without data, for the tuple that `out` has. */
void tp_build_segment(struct tp_packet *out, const struct tp_tcp_fields *fields);
/* These two are for that tuple too. The data must fit the buffer. */
void tp_build_segment_with(struct tp_packet *out, const struct tp_tcp_fields *fields,
			   struct tp_bytes data);
void tp_build_datagram(struct tp_packet *out, struct tp_bytes data);
/* The reset with which the destination would refuse this SYN, from this sequence number. */
void tp_build_tcp_reset(struct tp_packet *out, const struct tp_packet *syn, uint32_t sequence);

/* Unlike the others, these two write over a packet, and leave its link header as it is. */
void tp_turn_into_echo_reply(struct tp_packet *request);
void tp_turn_into_segment(struct tp_packet *packet, const struct tp_tcp_fields *fields);
