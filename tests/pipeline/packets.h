/* Builds and reads IP packets for the tests. It shares no code with src/proto, so that a mistake
 * there cannot agree with itself. The text of an address gives its family. */
#pragma once

#include <netinet/in.h>
#include <stdbool.h>
#include <stdint.h>

enum {
	FIN = 0x01,
	SYN = 0x02,
	RST = 0x04,
	ACK = 0x10,
	URG = 0x20,
};

struct end {
	char address[INET6_ADDRSTRLEN];
	uint16_t port; /* For a ping, the asking end's is the identifier. */
};

/* A packet as a test describes it. */
struct packet {
	struct end from, to;
	uint8_t protocol; /* IPPROTO_ICMP is a ping of either family. */
	uint8_t ttl;
	uint8_t traffic_class; /* The DSCP, and two bits of ECN. */
	bool may_fragment; /* IPv4 without DF. */
	bool has_options; /* Eight bytes of IPv4 options, or a destination options header. */
	bool lacks_checksum; /* UDP. */
	bool is_reply; /* Ping. */
	uint16_t size; /* Of the payload. */
	uint32_t mark; /* The payload's first four bytes. */
	uint8_t flags, scale; /* TCP, as is the rest. A scale or MSS of 0 is no option. */
	uint16_t window, mss;
	uint32_t sequence, acknowledged;
	bool permits_sack;
	uint32_t sack[2]; /* One block, if it is not empty. */
	const void *payload; /* Of either transport, in place of a pattern with the mark. */
};

/* What follows the link header. */
struct datagram {
	uint16_t ethertype;
	unsigned size;
	uint8_t bytes[9216];
};

struct layout {
	bool is_ipv6, is_fragment, has_more;
	uint8_t protocol;
	unsigned transport; /* Where the IP headers end. */
	unsigned start; /* A fragment's place in its datagram. */
};

enum icmp_error {
	NO_ROUTE,
	HOST_UNREACHABLE,
	PORT_UNREACHABLE,
	TIME_EXCEEDED,
	TOO_BIG,
	REDIRECT,
};

struct end end_at(const char *address, unsigned port);
bool same_end(struct end a, struct end b);

struct packet udp(struct end from, struct end to);
struct packet syn(struct end from, struct end to);
struct packet ping(struct end from, struct end to);
/* What the other end would answer: for a SYN, the SYN-ACK. */
struct packet answer_to(struct packet packet);
struct packet readdressed(struct packet packet, struct end from, struct end to);
struct packet one_hop_on(struct packet packet);

struct datagram build(struct packet packet);
/* To the sender of `about`, quoting all of it. */
struct datagram build_error(const char *from, enum icmp_error error, const struct datagram *about);
/* Up to `size` bytes from `start` on, of a datagram without options. */
struct datagram build_fragment(const struct datagram *whole, unsigned start, unsigned size,
			       uint16_t identifier);
/* ARP or neighbour discovery: `from`, which is at `mac`, asks for `to` or answers it. */
struct datagram build_discovery(bool is_question, const char *from, const uint8_t mac[6],
				const char *to);
/* Renews the header checksum after a test has changed an IPv4 header. */
void seal_header(struct datagram *datagram);

/* These take datagrams whose headers are sound. */
struct layout layout_of(const struct datagram *datagram);
struct end source_of(const struct datagram *datagram);
struct end destination_of(const struct datagram *datagram);
uint32_t mark_of(const struct datagram *datagram);
/* A TCP segment, with its ends, flags, numbers, window, options and size. */
struct packet segment_of(const struct datagram *datagram);
bool checksums_hold(const struct datagram *datagram);
/* Whether it is this error, quoting at least the headers of `about`. `mtu` is for TOO_BIG. */
bool is_error_about(const struct datagram *datagram, enum icmp_error error, unsigned mtu,
		    const struct datagram *about);
bool is_discovery_of(const struct datagram *datagram, bool is_question, const char *address);
