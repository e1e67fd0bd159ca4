/* The part of the model that describes host services. */
#pragma once

#include <stdint.h>

enum tp_host_service {
	TP_HOST_PING = 1 << 0,
	TP_HOST_BGP = 1 << 1,
	TP_HOST_OSPF = 1 << 2,
	TP_HOST_BFD = 1 << 3,
	TP_HOST_RIP = 1 << 4,
	TP_HOST_DHCP = 1 << 5,
	TP_HOST_DHCPV6 = 1 << 6,
	TP_HOST_ROUTER_DISCOVERY = 1 << 7,
	TP_HOST_SSH = 1 << 8,
	TP_HOST_DNS = 1 << 9,
	TP_HOST_NTP = 1 << 10,
	TP_HOST_SNMP = 1 << 11,
	TP_HOST_SIGN_IN = 1 << 12,
	TP_HOST_TUNNEL = 1 << 13, /* ESP and IKE. A tunnel admits them, and no word does. */
	TP_HOST_ROUTING_PROTOCOLS = TP_HOST_BGP | TP_HOST_OSPF | TP_HOST_BFD | TP_HOST_RIP,
};

/* Both are NULL if the interface has none. A router's taps, and no others, share a namespace. */
struct tp_tap_config {
	const char *name, *namespace;
};

struct tp_host_config {
	const char *namespaces; /* What their names begin with. */
	uint32_t routing_rate, rate; /* Packets a second. */
};
