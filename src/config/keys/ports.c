/* The keys of ports. */
#include "config/keys/vocabulary.h"

/* clang-format off */

static const struct tp_choice speeds[] = {
	{"auto", 0}, {"100m", 100}, {"1g", 1000}, {"2.5g", 2500}, {"5g", 5000}, {"10g", 10000},
	{"20g", 20000}, {"25g", 25000}, {"40g", 40000}, {"50g", 50000}, {"100g", 100000},
	{"200g", 200000},
	{0},
};

static const struct tp_choice fec_modes[] = {
	{"auto", TP_FEC_AUTO}, {"off", TP_FEC_OFF}, {"baser", TP_FEC_BASER}, {"rs", TP_FEC_RS}, {0},
};

static const struct tp_choice pause_modes[] = {
	{"off", TP_PAUSE_OFF},
	{"receive", TP_PAUSE_RECEIVE},
	{"transmit", TP_PAUSE_TRANSMIT},
	{"both", TP_PAUSE_BOTH},
	{0},
};

static const struct tp_field kernel_traffic[] = {
	REQUIRED("addresses", LIST(ANY_TEXT, 1, TP_MAX_MANAGEMENT_ADDRESSES),
		 "The addresses that the kernel has on this port."),
	OPTIONAL("services", MEMBERS, "What others may open on them."),
	OPTIONAL("sources", MEMBERS, "Who may open those services."),
	{0},
};

static const struct tp_field xdp[] = {
	OPTIONAL("feeds", LIST(ANY_TEXT, 0, TP_MAX_XDP_FEEDS),
		 "Feeds whose sources are dropped before they reach the firewall."),
	OPTIONAL("management", RECORD(kernel_traffic), "Traffic that goes to the kernel."),
	{0},
};

static const struct tp_choice bundle_modes[] = {
	{"lacp", TP_BUNDLE_LACP}, {"active-backup", TP_BUNDLE_ACTIVE_BACKUP}, {0},
};

static const struct tp_choice lacp_rates[] = {{"slow", false}, {"fast", true}, {0}};

static const struct tp_field bundle[] = {
	OPTIONAL("devices", LIST(ANY_TEXT, 1, TP_MAX_BUNDLE_LINKS),
		 "The device of each link. Required, unless each member gives them."),
	OPTIONAL("mode", CHOICE(bundle_modes, TP_BUNDLE_LACP),
		 "Whether all links carry traffic (lacp), or one at a time."),
	OPTIONAL("min-links", INTEGER(1, TP_MAX_BUNDLE_LINKS, 1),
		 "With fewer working links the port is down."),
	OPTIONAL("lacp-rate", CHOICE(lacp_rates, false),
		 "Whether a silent partner is given up after 90 seconds (slow) or 3."),
	{0},
};

const struct tp_field tp_port_keys[] = {
	OPTIONAL("device", ANY_TEXT,
		 "A PCI address or a DPDK device string. Required, unless each member gives one."),
	OPTIONAL("bundle", RECORD(bundle), "Several devices that work as one, in place of device."),
	OPTIONAL("mac", ANY_TEXT, "A unicast MAC address to use instead of the device's own."),
	OPTIONAL("speed", CHOICE(speeds, 0), "The link's speed; auto negotiates it."),
	OPTIONAL("fec", CHOICE(fec_modes, TP_FEC_AUTO), "The link's forward error correction."),
	OPTIONAL("flow-control", CHOICE(pause_modes, TP_PAUSE_OFF),
		 "Whether the port obeys pause frames (receive), sends them (transmit), or both."),
	OPTIONAL("descriptors", INTEGER(TP_MIN_DESCRIPTORS, TP_MAX_DESCRIPTORS, 0),
		 "The length of each receive and transmit queue, a power of two."),
	OPTIONAL("disabled", BOOLEAN(false), "Take the port out of service."),
	OPTIONAL("mirror", BOOLEAN(false), "Only listen, to copies of traffic from a switch or a tap."),
	OPTIONAL("xdp", RECORD(xdp), "What the XDP program of an af_xdp port does."),
	DESCRIPTION,
	{0},
};
