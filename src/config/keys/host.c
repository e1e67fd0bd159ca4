/* The keys of host services. */
#include "config/keys/vocabulary.h"

/* clang-format off */

static const struct tp_choice services[] = {
	{"ping", TP_HOST_PING}, {"bgp", TP_HOST_BGP}, {"ospf", TP_HOST_OSPF}, {"bfd", TP_HOST_BFD},
	{"rip", TP_HOST_RIP}, {"dhcp", TP_HOST_DHCP}, {"dhcpv6", TP_HOST_DHCPV6},
	{"router-discovery", TP_HOST_ROUTER_DISCOVERY}, {"ssh", TP_HOST_SSH}, {"dns", TP_HOST_DNS},
	{"ntp", TP_HOST_NTP}, {"snmp", TP_HOST_SNMP}, {"sign-in", TP_HOST_SIGN_IN}, {0},
};

const struct tp_shape tp_host_inbound_shape = {
	.kind = TP_SHAPE_LIST, .item = CHOICE(services, NO_DEFAULT), .max = TP_UNLIMITED};

const struct tp_shape tp_tap_shape = {
	.kind = TP_SHAPE_EITHER,
	.alternatives = (const struct tp_shape *const[]){BOOLEAN(false), ANY_TEXT, NULL},
};

const struct tp_field tp_host_keys[] = {
	OPTIONAL("namespaces",
		 SHAPE(.kind = TP_SHAPE_TEXT, .min = 1, .max = TP_NAME_SIZE - 1,
		       .fallback_text = "turnpike"),
		 "The default router's network namespace, and how the others' names begin."),
	OPTIONAL("routing-rate", INTEGER(100, 1000000, 20000),
		 "Packets a second that routing protocols may send to the host."),
	OPTIONAL("rate", INTEGER(100, 1000000, 5000),
		 "Packets a second that all else may send to the host."),
	{0},
};
