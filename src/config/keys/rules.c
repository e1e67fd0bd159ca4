/* The keys of objects, policies and NAT. */
#include "config/keys/vocabulary.h"

/* clang-format off */

/* Objects */

const struct tp_field tp_address_keys[] = {
	REQUIRED("match", MEMBERS,
		 "Addresses, prefixes, ranges, feeds, countries and other address objects."),
	DESCRIPTION,
	{0},
};

static const struct tp_choice gateway_names[] = {
	{"ftp", TP_GATEWAY_FTP}, {"tftp", TP_GATEWAY_TFTP}, {"sip", TP_GATEWAY_SIP},
	{"off", TP_GATEWAY_OFF},
	{0},
};

const struct tp_field tp_service_keys[] = {
	REQUIRED("match", MEMBERS, "Literals such as tcp/80, and other services."),
	OPTIONAL("source-port",
		 EITHER(PORT_NUMBER, ANY_TEXT, LIST(EITHER(PORT_NUMBER, ANY_TEXT), 1, TP_UNLIMITED)),
		 "Ports or ranges that the client must use."),
	OPTIONAL("timeout", TIMEOUT(0), "Seconds without a packet that end its sessions."),
	OPTIONAL("gateway", CHOICE(gateway_names, NO_DEFAULT),
		 "The gateway that opens the connections which its sessions announce."),
	DESCRIPTION,
	{0},
};

/* Inspection */

static const struct tp_choice ips_modes[] = {{"alert", TP_IPS_ALERT}, {"block", TP_IPS_BLOCK}, {0}};
static const struct tp_choice no_depth[] = {{"unlimited", TP_UNLIMITED_DEPTH}, {0}};
static const struct tp_choice failures[] = {{"open", false}, {"closed", true}, {0}};

static const struct tp_field policy_ips[] = {
	REQUIRED("mode", CHOICE(ips_modes, NO_DEFAULT), "Whether rules that drop are enforced."),
	OPTIONAL("depth", EITHER(INTEGER(1, UINT32_MAX, TP_DEFAULT_DEPTH), CHOICE(no_depth, NO_DEFAULT)),
		 "The bytes of each direction to inspect."),
	OPTIONAL("fail", CHOICE(failures, NO_DEFAULT),
		 "Whether a session that cannot be inspected goes on. Closed if the mode is block."),
	{0},
};

static const struct tp_choice filter_defaults[] = {{"allow", false}, {"block", true}, {0}};

static const struct tp_field filter[] = {
	OPTIONAL("block", MEMBERS, "Domains, URLs and feeds of them to block."),
	OPTIONAL("allow", MEMBERS, "Domains, URLs and feeds of them to let through in any case."),
	OPTIONAL("default", CHOICE(filter_defaults, false), "What happens to other names."),
	{0},
};

/* Rules */

#define RULE \
	REQUIRED("name", NAME, "The rule's name, unique in its list."), \
	DESCRIPTION, \
	OPTIONAL("disabled", BOOLEAN(false), "Keep the rule, but never match it."), \
	OPTIONAL("from", MEMBERS, "Zones that the first packet comes from.")

#define TO OPTIONAL("to", MEMBERS, "Zones that the first packet is routed to.")

#define TRAFFIC \
	OPTIONAL("source", MEMBERS, "The client's addresses."), \
	OPTIONAL("source-except", MEMBERS, "Addresses to leave out of source."), \
	OPTIONAL("destination", MEMBERS, "The server's addresses."), \
	OPTIONAL("destination-except", MEMBERS, "Addresses to leave out of destination."), \
	OPTIONAL("service", MEMBERS, "Protocols and ports.")

static const struct tp_choice actions[] = {
	{"permit", TP_ACTION_PERMIT}, {"deny", TP_ACTION_DENY}, {"reject", TP_ACTION_REJECT}, {0},
};

static const struct tp_choice log_points[] = {
	{"open", TP_LOG_OPEN}, {"close", TP_LOG_CLOSE}, {"deny", TP_LOG_DENY}, {0},
};

static const struct tp_choice express_modes[] = {
	{"both", TP_EXPRESS_BOTH},
	{"to-server", TP_EXPRESS_TO_SERVER},
	{"to-client", TP_EXPRESS_TO_CLIENT},
	{"off", TP_EXPRESS_OFF},
	{0},
};

static const struct tp_choice relaxed_checks[] = {
	{"syn", TP_RELAX_SYN}, {"sequence", TP_RELAX_SEQUENCE}, {0},
};

#define LOG OPTIONAL("log", FLAGS(log_points), "The events to log.")

const struct tp_field tp_policy_keys[] = {
	RULE, TO, TRAFFIC,
	OPTIONAL("application", MEMBERS, "Applications, on whatever port."),
	OPTIONAL("user", MEMBERS, "Who has the source address: names, group/NAME, signed-in or unknown."),
	OPTIONAL("schedule", ANY_TEXT, "The schedule during which it holds."),
	OPTIONAL("let-finish", BOOLEAN(false),
		 "The schedule counts only when a session opens, and so ends none."),
	OPTIONAL("dscp", LIST(&tp_dscp_shape, 1, TP_UNLIMITED), "The DSCP of the first packet."),
	REQUIRED("action", CHOICE(actions, NO_DEFAULT), "What happens to a matching flow."),
	LOG,
	OPTIONAL("express", CHOICE(express_modes, TP_EXPRESS_BOTH),
		 "The directions that may take the express path."),
	OPTIONAL("relax", FLAGS(relaxed_checks), "TCP checks to skip."),
	OPTIONAL("next-hop", &tp_via_shape, "Where its sessions go, in place of their route."),
	OPTIONAL("ips", RECORD(policy_ips), "Look for intrusions in its sessions."),
	OPTIONAL("filter", RECORD(filter), "Block domains and URLs in its sessions."),
	OPTIONAL("bandwidth", RECORD(tp_bandwidth_keys), "What its sessions get of each interface."),
	OPTIONAL("set-dscp", RECORD(tp_stamp_keys), "The DSCP that its sessions' packets leave with."),
	{0},
};

const struct tp_field tp_default_policy_keys[] = {
	OPTIONAL("action", CHOICE(actions, TP_ACTION_DENY), "What happens to the flow."),
	LOG,
	{0},
};

/* NAT */

static const struct tp_field pool[] = {
	REQUIRED("addresses", MEMBERS, "The addresses to translate to."),
	OPTIONAL("port-translation", BOOLEAN(true), "Whether a client's port may change."),
	OPTIONAL("port-range", TEXT("1024-65535"), "The ports to translate to."),
	DESCRIPTION,
	{0},
};

static const struct tp_field static_rule[] = {
	RULE,
	REQUIRED("external", ANY_TEXT, "The address or prefix that the from zones see."),
	REQUIRED("internal", ANY_TEXT, "The real address or prefix, of the same family and length."),
	{0},
};

static const struct tp_field translation[] = {
	OPTIONAL("pool", ANY_TEXT, "The pool to translate to."),
	OPTIONAL("address", ANY_TEXT, "The one address to translate to."),
	OPTIONAL("port", INTEGER(1, UINT16_MAX, 0), "With address, the port to translate to."),
	{0},
};

static const struct tp_choice destination_words[] = {{"off", TP_TRANSLATE_OFF}, {0}};

static const struct tp_field destination_rule[] = {
	RULE, TRAFFIC,
	REQUIRED("translate", EITHER(CHOICE(destination_words, NO_DEFAULT), RECORD(translation)),
		 "What the server's address becomes."),
	{0},
};

static const struct tp_choice source_words[] = {
	{"interface", TP_TRANSLATE_INTERFACE}, {"off", TP_TRANSLATE_OFF}, {0},
};

static const struct tp_field source_rule[] = {
	RULE, TO, TRAFFIC,
	REQUIRED("translate", EITHER(CHOICE(source_words, NO_DEFAULT), RECORD(translation)),
		 "What the client's address becomes."),
	{0},
};

const struct tp_field tp_nat_keys[] = {
	OPTIONAL("pools", MAP(RECORD(pool), TP_MAX_POOLS), "Addresses to translate to, by name."),
	OPTIONAL("static", RULES(static_rule), "One-to-one translations, in both directions."),
	OPTIONAL("destination", RULES(destination_rule), "Rules that change the server's address."),
	OPTIONAL("source", RULES(source_rule), "Rules that change the client's address."),
	{0},
};
