/* Builds the packets that the firewall itself sends.
 *
 * Each function fills `out`, whose `mbuf` is an empty buffer, from the IP header on. The link
 * header goes into the headroom afterwards. */
#pragma once

#include "proto/packet.h"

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

/* Writes an IP header and returns the `payload_size` zeroed bytes after it. */
uint8_t *tp_build_ip(struct tp_packet *out, const struct tp_ip_fields *fields,
		     unsigned payload_size);

/* Quotes as much of `about` as any link carries. `mtu` is for TP_ICMP_TOO_BIG, and otherwise 0. */
void tp_build_icmp_error(struct tp_packet *out, const struct tp_packet *about,
			 struct tp_address source, enum tp_icmp_error error, unsigned mtu);
/* The reset with which the destination would refuse this SYN. */
void tp_build_tcp_reset(struct tp_packet *out, const struct tp_packet *syn);
/* Unlike the others, this turns the request itself into the reply. */
void tp_turn_into_echo_reply(struct tp_packet *request);
