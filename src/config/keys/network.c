/* The keys of zones, interfaces, bridges and routes. */
#include "config/keys/vocabulary.h"

/* clang-format off */

static const struct tp_choice screen_actions[] = {{"drop", true}, {"alarm", false}, {0}};

#define PLAIN_SCREEN(constant, name, reason, text) \
	OPTIONAL(name, CHOICE(screen_actions, NO_DEFAULT), text),
#define COUNTING_SCREEN(constant, name, reason, text, least, greatest, usual) \
	OPTIONAL(name, EITHER(CHOICE(screen_actions, NO_DEFAULT), RECORD(((const struct tp_field[]){ \
		OPTIONAL("threshold", INTEGER(least, greatest, usual), "The most that are let be."), \
		OPTIONAL("action", CHOICE(screen_actions, true), "What happens to more."), \
		{0}}))), text),

static const struct tp_field screens[] = {TP_SCREEN_LIST(COUNTING_SCREEN, PLAIN_SCREEN) {0}};

const struct tp_field tp_zone_keys[] = {
	OPTIONAL("host-inbound", &tp_host_inbound_shape, "What the firewall itself answers here."),
	OPTIONAL("router", TEXT("default"), "The virtual router that its interfaces belong to."),
	OPTIONAL("screens", RECORD(screens), "Defences against what comes in from the zone."),
	DESCRIPTION,
	{0},
};

const struct tp_field tp_interface_keys[] = {
	OPTIONAL("port", ANY_TEXT,
		 "The port that carries the interface. Required if nothing else does."),
	OPTIONAL("bridge", ANY_TEXT,
		 "With a port, the bridge that it is a member of; without, the one that it routes for."),
	OPTIONAL("link", NAME, "Joins it, inside the firewall, to the other interface with this word."),
	OPTIONAL("loopback", BOOLEAN(false), "It only holds addresses."),
	OPTIONAL("tunnel", RECORD(tp_tunnel_keys), "Makes it an IPsec tunnel."),
	REQUIRED("zone", ANY_TEXT, "The zone that the interface belongs to."),
	OPTIONAL("vlan", INTEGER(1, 4094, 0), "The 802.1Q tag; untagged without one."),
	OPTIONAL("addresses", LIST(ANY_TEXT, 0, TP_MAX_INTERFACE_ADDRESSES),
		 "The firewall's own addresses, each with the length of its subnet."),
	OPTIONAL("mtu", INTEGER(576, TP_MAX_MTU, 1500),
		 "The largest IP packet, in bytes. A tunnel's default is what fits once encrypted."),
	OPTIONAL("bandwidth", ANY_TEXT, "The most bits a second that it sends, such as 100M."),
	OPTIONAL("proxy-arp", BOOLEAN(true), "Answer ARP and ND for NAT addresses in its subnets."),
	OPTIONAL("tap", &tp_tap_shape, "Shows it to the host as a tap, of its own name or this one."),
	DESCRIPTION,
	{0},
};

static const struct tp_choice bridge_modes[] = {{"learning", false}, {"wire", true}, {0}};

static const struct tp_choice frame_kinds[] = {
	{"spanning-tree", TP_FRAMES_SPANNING_TREE},
	{"lacp", TP_FRAMES_LACP},
	{"lldp", TP_FRAMES_LLDP},
	{"other", TP_FRAMES_OTHER},
	{0},
};

const struct tp_field tp_bridge_keys[] = {
	OPTIONAL("mode", CHOICE(bridge_modes, false),
		 "A wire has two members, and learns no MAC addresses."),
	OPTIONAL("pass", FLAGS(frame_kinds), "The frames that cross it besides IP and ARP."),
	OPTIONAL("ageing", INTEGER(10, 86400, 300), "Seconds for which a silent station is known."),
	OPTIONAL("mirror-link", BOOLEAN(true),
		 "Whether a wire between whole ports takes one link down with the other."),
	DESCRIPTION,
	{0},
};

#define PREFERENCE INTEGER(1, UINT8_MAX, TP_STATIC_PREFERENCE)

static const struct tp_field qualified_hop[] = {
	REQUIRED("next-hop", ANY_TEXT, "An address, or interface/NAME."),
	OPTIONAL("preference", PREFERENCE, "In place of the route's."),
	{0},
};

const struct tp_shape tp_via_shape = {
	.kind = TP_SHAPE_EITHER,
	.alternatives = (const struct tp_shape *const[]){
		ANY_TEXT, LIST(EITHER(ANY_TEXT, RECORD(qualified_hop)), 1, TP_MAX_NEXT_HOPS), NULL},
};

const struct tp_field tp_route_keys[] = {
	REQUIRED("prefix", ANY_TEXT, "The destinations that the route covers."),
	REQUIRED("via", &tp_via_shape,
		 "A next hop, interface/NAME, a list of these, router/NAME or discard."),
	OPTIONAL("preference", PREFERENCE, "Of the paths to one prefix, the lowest are used."),
	{0},
};

const struct tp_field tp_router_keys[] = {
	OPTIONAL("routes", ROUTES, "Its static routes."),
	DESCRIPTION,
	{0},
};

const struct tp_field tp_neighbor_keys[] = {
	REQUIRED("interface", ANY_TEXT, "The interface that the neighbour is on."),
	REQUIRED("address", ANY_TEXT, "The neighbour's IP address."),
	REQUIRED("mac", ANY_TEXT, "The neighbour's MAC address."),
	{0},
};
