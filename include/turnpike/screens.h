/* Every screen. The configuration, alarms, counters and commands take their names from this list.
 * An alarm's signature number is its screen's place here, so a new one goes at the end. */
#pragma once

#include <stdbool.h>

/* X(constant, name, reason for its drops, what it counts, least threshold, greatest, default).
 * PLAIN is for those without a threshold. */
#define TP_SCREEN_LIST(X, PLAIN) \
	X(SYN_FLOOD, "syn-flood", SYN_FLOOD, "SYNs a second into the zone.", 0, 100000000, 10000) \
	X(UDP_FLOOD, "udp-flood", UDP_FLOOD, "UDP packets a second to one host.", 1, 100000000, \
	  100000) \
	X(ICMP_FLOOD, "icmp-flood", ICMP_FLOOD, "ICMP packets a second to one host.", 1, \
	  100000000, 1000) \
	X(PORT_SCAN, "port-scan", PORT_SCAN, "Ports of one host that a source tries in 5 s.", 1, \
	  100000, 50) \
	X(ADDRESS_SWEEP, "address-sweep", ADDRESS_SWEEP, "Hosts that a source tries in 5 s.", 1, \
	  100000, 250) \
	X(SOURCE_SESSIONS, "source-sessions", SOURCE_SESSIONS, "Sessions from one host.", 1, \
	  TP_MAX_SESSIONS, 10000) \
	X(DESTINATION_SESSIONS, "destination-sessions", DESTINATION_SESSIONS, \
	  "Sessions to one host.", 1, TP_MAX_SESSIONS, 100000) \
	X(HEADER_CHAIN, "header-chain", HEADER_CHAIN, "IPv6 extension headers in a packet.", 0, \
	  TP_MAX_EXTENSION_HEADERS, 4) \
	PLAIN(SPOOFING, "spoofing", SPOOFED, \
	      "Sources whose route leads out of another interface.") \
	PLAIN(LAND, "land", LAND, "Packets whose source is their destination.") \
	PLAIN(BAD_FRAGMENTS, "bad-fragments", FRAGMENT_INVALID, \
	      "Fragments that overlap, disagree or make too large a datagram.") \
	PLAIN(TCP_FLAGS, "tcp-flags", TCP_FLAGS, "Combinations of flags that no TCP sends.") \
	PLAIN(SOURCE_ROUTE, "source-route", SOURCE_ROUTE, \
	      "Source routes, and IPv6 routing headers of type 0.") \
	PLAIN(IP_OPTIONS, "ip-options", IP_OPTIONS, "IPv4 packets with any option.")

enum tp_screen {
#define TP_SCREEN_CONSTANT(constant, ...) TP_SCREEN_##constant,
	TP_SCREEN_LIST(TP_SCREEN_CONSTANT, TP_SCREEN_CONSTANT)
#undef TP_SCREEN_CONSTANT
	TP_SCREENS,
};

/* A bit for each screen. */
typedef unsigned tp_screen_set;

#define TP_SCREEN_BIT(constant) (1U << TP_SCREEN_##constant)
#define TP_FLOOD_SCREENS (TP_SCREEN_BIT(UDP_FLOOD) | TP_SCREEN_BIT(ICMP_FLOOD))
#define TP_SCAN_SCREENS (TP_SCREEN_BIT(PORT_SCAN) | TP_SCREEN_BIT(ADDRESS_SWEEP))
#define TP_QUOTA_SCREENS (TP_SCREEN_BIT(SOURCE_SESSIONS) | TP_SCREEN_BIT(DESTINATION_SESSIONS))

static inline const char *tp_screen_name(enum tp_screen screen)
{
#define TP_SCREEN_NAME(constant, name, ...) name,
	static const char *const names[] = {TP_SCREEN_LIST(TP_SCREEN_NAME, TP_SCREEN_NAME)};
#undef TP_SCREEN_NAME

	return names[screen];
}

/* Whether it has a threshold. */
static inline bool tp_screen_counts(enum tp_screen screen)
{
#define TP_SCREEN_YES(...) true,
#define TP_SCREEN_NO(...) false,
	static const bool answers[] = {TP_SCREEN_LIST(TP_SCREEN_YES, TP_SCREEN_NO)};
#undef TP_SCREEN_YES
#undef TP_SCREEN_NO

	return answers[screen];
}
