/* Every key of the configuration, with its type, range, default and help. A new key starts here;
 * the file that loads its part then reads it through a node. */
#include "config/bounds.h"
#include "config/model.h"
#include "config/shape.h"

#include <netinet/in.h>

/* The tables are laid out by hand, one key to a paragraph. */
/* clang-format off */

#define SHAPE(...) (&(const struct tp_shape){__VA_ARGS__})
#define BOOLEAN(usual) SHAPE(.kind = TP_SHAPE_BOOLEAN, .max = true, .fallback = (usual))
#define ONLY_FALSE SHAPE(.kind = TP_SHAPE_BOOLEAN, .max = false, .fallback = NO_DEFAULT)
#define INTEGER(low, high, usual) \
	SHAPE(.kind = TP_SHAPE_INTEGER, .min = (low), .max = (high), .fallback = (usual))
#define CHOICE(words, usual) SHAPE(.kind = TP_SHAPE_CHOICE, .choices = (words), .fallback = (usual))
#define LIST(of, low, high) SHAPE(.kind = TP_SHAPE_LIST, .item = (of), .min = (low), .max = (high))
#define MAP(of, high) SHAPE(.kind = TP_SHAPE_MAP, .item = (of), .max = (high))
#define RECORD(keys) SHAPE(.kind = TP_SHAPE_RECORD, .fields = (keys))
#define EITHER(...) SHAPE(.kind = TP_SHAPE_EITHER, \
			  .alternatives = (const struct tp_shape *const[]){__VA_ARGS__, NULL})
#define TEXT(usual) \
	SHAPE(.kind = TP_SHAPE_TEXT, .min = 1, .max = TP_MAX_TEXT, .fallback_text = (usual))

#define REQUIRED(name, type, text) \
	{.key = (name), .shape = (type), .help = (text), .required = true}
#define OPTIONAL(name, type, text) {.key = (name), .shape = (type), .help = (text)}

#define NO_DEFAULT (-1)

static const struct tp_shape text = {.kind = TP_SHAPE_TEXT, .min = 1, .max = TP_MAX_TEXT};
static const struct tp_shape note = {.kind = TP_SHAPE_TEXT, .max = TP_MAX_TEXT};
static const struct tp_shape rule_name = {.kind = TP_SHAPE_NAME, .min = 1, .max = TP_NAME_SIZE - 1};

/* Names and literals. Never empty, so that a list that lost its last entry cannot mean any. */
#define MEMBERS LIST(&text, 1, TP_UNLIMITED)
#define DESCRIPTION OPTIONAL("description", &note, "A note for people.")

/* The data plane */

static const struct tp_choice idle_modes[] = {{"back-off", false}, {"spin", true}, {0}};

#define CPUS LIST(INTEGER(0, TP_MAX_CPU, NO_DEFAULT), 1, TP_MAX_CORES)

static const struct tp_field dataplane[] = {
	OPTIONAL("express-cpus", CPUS, "CPUs that poll the ports and forward known sessions."),
	OPTIONAL("slow-cpus", CPUS, "CPUs that open sessions and handle unusual packets."),
	OPTIONAL("max-sessions", INTEGER(1, TP_MAX_SESSIONS, 262144), "Sessions that always fit."),
	OPTIONAL("idle", CHOICE(idle_modes, false), "What a core does when it has no packets."),
	{0},
};

#define TIMEOUT(usual) INTEGER(1, TP_MAX_TIMEOUT_S, usual)

static const struct tp_field timeouts[] = {
	OPTIONAL("tcp-opening", TIMEOUT(20), "TCP, until the handshake completes."),
	OPTIONAL("tcp-established", TIMEOUT(7440), "TCP, after the handshake."),
	OPTIONAL("tcp-closing", TIMEOUT(240), "TCP, after a FIN."),
	OPTIONAL("tcp-closed", TIMEOUT(10), "TCP, once the connection has ended."),
	OPTIONAL("udp", TIMEOUT(120), "UDP."),
	OPTIONAL("icmp", TIMEOUT(30), "ICMP and ICMPv6 queries."),
	OPTIONAL("other", TIMEOUT(120), "Every other IP protocol."),
	{0},
};

static const struct tp_field flow[] = {
	OPTIONAL("timeouts", RECORD(timeouts), "Seconds without a packet that end a session."),
	OPTIONAL("tcp-mss", INTEGER(256, TP_MAX_MTU - 40, 0), "A ceiling on the TCP segment size."),
	OPTIONAL("icmp-errors-per-second", INTEGER(0, 1000000, 1000),
		 "The most ICMP errors that the firewall sends."),
	OPTIONAL("early-ageing", INTEGER(90, 100, 90),
		 "The percentage of max-sessions above which idle sessions end sooner."),
	{0},
};

/* The network */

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
	REQUIRED("addresses", LIST(&text, 1, TP_MAX_MANAGEMENT_ADDRESSES),
		 "The addresses that the kernel has on this port."),
	OPTIONAL("services", MEMBERS, "What others may open on them."),
	OPTIONAL("sources", MEMBERS, "Who may open those services."),
	{0},
};

static const struct tp_field xdp[] = {
	OPTIONAL("feeds", LIST(&text, 0, TP_MAX_XDP_FEEDS),
		 "Feeds whose sources are dropped before they reach the firewall."),
	OPTIONAL("management", RECORD(kernel_traffic), "Traffic that goes to the kernel."),
	{0},
};

static const struct tp_field port[] = {
	OPTIONAL("device", &text,
		 "A PCI address or a DPDK device string. Required, unless each member gives one."),
	OPTIONAL("mac", &text, "A unicast MAC address to use instead of the device's own."),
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

static const struct tp_choice host_services[] = {{"ping", TP_HOST_PING}, {0}};

#define FLAGS(words) LIST(CHOICE(words, NO_DEFAULT), 0, TP_UNLIMITED)

static const struct tp_choice screen_actions[] = {{"drop", true}, {"alarm", false}, {0}};

#define PLAIN_SCREEN(constant, name, reason, text) \
	OPTIONAL(name, CHOICE(screen_actions, NO_DEFAULT), text),
#define COUNTING_SCREEN(constant, name, reason, text, least, greatest, usual) \
	OPTIONAL(name, EITHER(CHOICE(screen_actions, NO_DEFAULT), RECORD(((const struct tp_field[]){ \
		OPTIONAL("threshold", INTEGER(least, greatest, usual), "The most that are let be."), \
		OPTIONAL("action", CHOICE(screen_actions, true), "What happens to more."), \
		{0}}))), text),

static const struct tp_field screens[] = {TP_SCREEN_LIST(COUNTING_SCREEN, PLAIN_SCREEN) {0}};

static const struct tp_field zone[] = {
	OPTIONAL("host-inbound", FLAGS(host_services), "What the firewall itself answers here."),
	OPTIONAL("screens", RECORD(screens), "Defences against what comes in from the zone."),
	DESCRIPTION,
	{0},
};

static const struct tp_field interface[] = {
	REQUIRED("port", &text, "The port that carries the interface."),
	REQUIRED("zone", &text, "The zone that the interface belongs to."),
	OPTIONAL("vlan", INTEGER(1, 4094, 0), "The 802.1Q tag; untagged without one."),
	OPTIONAL("addresses", LIST(&text, 0, TP_MAX_INTERFACE_ADDRESSES),
		 "The firewall's own addresses, each with the length of its subnet."),
	OPTIONAL("mtu", INTEGER(576, TP_MAX_MTU, 1500), "The largest IP packet, in bytes."),
	OPTIONAL("proxy-arp", BOOLEAN(true), "Answer ARP and ND for NAT addresses in its subnets."),
	DESCRIPTION,
	{0},
};

static const struct tp_field route[] = {
	REQUIRED("prefix", &text, "The destinations that the route covers."),
	REQUIRED("via", EITHER(&text, LIST(&text, 1, TP_MAX_NEXT_HOPS)),
		 "A next hop, interface/NAME, a list of these, or discard."),
	{0},
};

static const struct tp_field neighbor[] = {
	REQUIRED("interface", &text, "The interface that the neighbour is on."),
	REQUIRED("address", &text, "The neighbour's IP address."),
	REQUIRED("mac", &text, "The neighbour's MAC address."),
	{0},
};

/* Objects */

static const struct tp_field address[] = {
	REQUIRED("match", MEMBERS,
		 "Addresses, prefixes, ranges, feeds, countries and other address objects."),
	DESCRIPTION,
	{0},
};

static const struct tp_field countries[] = {
	REQUIRED("file", &text, "A database in MaxMind's format. It can be replaced at any time."),
	{0},
};

static const struct tp_choice feed_types[] = {
	{"addresses", TP_FEED_ADDRESSES}, {"domains", TP_FEED_DOMAINS}, {0},
};

static const struct tp_field feed[] = {
	OPTIONAL("type", CHOICE(feed_types, TP_FEED_ADDRESSES),
		 "What the list holds. A list of domains can hold URLs too."),
	OPTIONAL("file", &text, "A list's path, from the state folder if relative."),
	OPTIONAL("url", &text, "A list's http or https URL."),
	OPTIONAL("refresh", INTEGER(1, TP_MAX_REFRESH_S, TP_DEFAULT_REFRESH_S),
		 "Seconds between readings of the list. A file is also read when it changes."),
	DESCRIPTION,
	{0},
};

#define PORT_NUMBER INTEGER(0, UINT16_MAX, NO_DEFAULT)

static const struct tp_choice gateway_names[] = {
	{"ftp", TP_GATEWAY_FTP}, {"tftp", TP_GATEWAY_TFTP}, {"sip", TP_GATEWAY_SIP},
	{"off", TP_GATEWAY_OFF},
	{0},
};

static const struct tp_field service[] = {
	REQUIRED("match", MEMBERS, "Literals such as tcp/80, and other services."),
	OPTIONAL("source-port",
		 EITHER(PORT_NUMBER, &text, LIST(EITHER(PORT_NUMBER, &text), 1, TP_UNLIMITED)),
		 "Ports or ranges that the client must use."),
	OPTIONAL("timeout", TIMEOUT(0), "Seconds without a packet that end its sessions."),
	OPTIONAL("gateway", CHOICE(gateway_names, NO_DEFAULT),
		 "The gateway that opens the connections which its sessions announce."),
	DESCRIPTION,
	{0},
};

/* Inspection */

static const struct tp_field gateways[] = {
	OPTIONAL("ftp", BOOLEAN(true), "Open FTP's data connections."),
	OPTIONAL("tftp", BOOLEAN(true), "Let a TFTP server answer from a new port."),
	OPTIONAL("sip", BOOLEAN(true), "Open the media streams of SIP calls."),
	{0},
};

static const struct tp_field inspection[] = {
	OPTIONAL("memory", INTEGER(1, 1 << 20, 512), "The most megabytes for inspected sessions."),
	{0},
};

static const struct tp_field rule_choice[] = {
	OPTIONAL("sids", LIST(INTEGER(1, UINT32_MAX, NO_DEFAULT), 0, TP_UNLIMITED),
		 "The rules with these numbers."),
	OPTIONAL("classes", LIST(&text, 0, TP_UNLIMITED), "The rules with these classtypes."),
	{0},
};

static const struct tp_field ips[] = {
	REQUIRED("rules", MEMBERS, "Files of Suricata rules, from the state folder if relative."),
	OPTIONAL("variables", MAP(EITHER(&text, PORT_NUMBER), TP_UNLIMITED),
		 "Addresses and ports that rules name, such as HOME_NET, written as in a rule."),
	OPTIONAL("classification", &text, "A classification.config with more classtypes."),
	OPTIONAL("disable", RECORD(rule_choice), "Rules to switch off."),
	OPTIONAL("drop", RECORD(rule_choice), "Rules that drop instead of only alerting."),
	{0},
};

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
	REQUIRED("name", &rule_name, "The rule's name, unique in its list."), \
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

static const struct tp_field policy[] = {
	RULE, TO, TRAFFIC,
	OPTIONAL("application", MEMBERS, "Applications, on whatever port."),
	REQUIRED("action", CHOICE(actions, NO_DEFAULT), "What happens to a matching flow."),
	LOG,
	OPTIONAL("express", CHOICE(express_modes, TP_EXPRESS_BOTH),
		 "The directions that may take the express path."),
	OPTIONAL("relax", FLAGS(relaxed_checks), "TCP checks to skip."),
	OPTIONAL("ips", RECORD(policy_ips), "Look for intrusions in its sessions."),
	OPTIONAL("filter", RECORD(filter), "Block domains and URLs in its sessions."),
	{0},
};

static const struct tp_field default_policy[] = {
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
	REQUIRED("external", &text, "The address or prefix that the from zones see."),
	REQUIRED("internal", &text, "The real address or prefix, of the same family and length."),
	{0},
};

static const struct tp_field translation[] = {
	OPTIONAL("pool", &text, "The pool to translate to."),
	OPTIONAL("address", &text, "The one address to translate to."),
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

#define RULES(keys) SHAPE(.kind = TP_SHAPE_LIST, .item = RECORD(keys), .max = TP_MAX_RULES, \
			  .named_by = "name", .ordered = true)

static const struct tp_field nat[] = {
	OPTIONAL("pools", MAP(RECORD(pool), TP_MAX_POOLS), "Addresses to translate to, by name."),
	OPTIONAL("static", RULES(static_rule), "One-to-one translations, in both directions."),
	OPTIONAL("destination", RULES(destination_rule), "Rules that change the server's address."),
	OPTIONAL("source", RULES(source_rule), "Rules that change the client's address."),
	{0},
};

/* The control daemon */

static const struct tp_choice transports[] = {{"udp", IPPROTO_UDP}, {"tcp", IPPROTO_TCP}, {0}};

/* The numbers are those of RFC 5424. */
static const struct tp_choice facilities[] = {
	{"kern", 0}, {"user", 1}, {"mail", 2}, {"daemon", 3}, {"auth", 4}, {"syslog", 5},
	{"lpr", 6}, {"news", 7}, {"uucp", 8}, {"cron", 9}, {"authpriv", 10}, {"ftp", 11},
	{"local0", 16}, {"local1", 17}, {"local2", 18}, {"local3", 19},
	{"local4", 20}, {"local5", 21}, {"local6", 22}, {"local7", 23},
	{0},
};

static const struct tp_field collector[] = {
	REQUIRED("address", &text, "The collector's IP address."),
	OPTIONAL("port", INTEGER(1, UINT16_MAX, 514), "The collector's port."),
	OPTIONAL("transport", CHOICE(transports, IPPROTO_UDP), "How messages travel."),
	OPTIONAL("facility", CHOICE(facilities, 16), "The facility of every message."),
	{0},
};

static const struct tp_field logging[] = {
	OPTIONAL("file", EITHER(ONLY_FALSE, TEXT("events.jsonl")),
		 "The event log's path, from the state folder if relative; false for none."),
	OPTIONAL("syslog", RECORD(collector), "A collector that gets events as RFC 5424 syslog."),
	{0},
};

static const struct tp_field metrics[] = {
	OPTIONAL("address", TEXT("127.0.0.1"), "The IP address to listen on."),
	REQUIRED("port", INTEGER(1, UINT16_MAX, NO_DEFAULT), "The TCP port to listen on."),
	{0},
};

static const struct tp_field management[] = {
	OPTIONAL("admin-group", TEXT("turnpike-admin"), "The group that may change the firewall."),
	OPTIONAL("reader-group", TEXT("turnpike"), "The group that may look at the firewall."),
	{0},
};

/* The cluster */

static const struct tp_field key_file[] = {
	REQUIRED("file", &text, "A file that holds the secret, from the state folder if relative."),
	{0},
};

static const struct tp_field member_interface[] = {
	REQUIRED("addresses", LIST(&text, 0, TP_MAX_INTERFACE_ADDRESSES),
		 "Addresses that stay with this member, each with the length of its subnet."),
	{0},
};

static const struct tp_field member[] = {
	REQUIRED("id", INTEGER(1, TP_MOST_MEMBERS, NO_DEFAULT), "A number that only this member has."),
	OPTIONAL("priority", INTEGER(0, UINT8_MAX, 100), "The higher is preferred as the master."),
	REQUIRED("addresses", LIST(&text, 1, TP_CLUSTER_PATHS),
		 "The addresses of its host, one for each path between the members."),
	OPTIONAL("ports", MAP(RECORD(port), TP_MAX_PORTS), "Keys that replace those of each port."),
	OPTIONAL("dataplane", RECORD(dataplane), "Keys that replace those of dataplane."),
	OPTIONAL("interfaces", MAP(RECORD(member_interface), TP_MAX_INTERFACES),
		 "What it has on each interface, besides what is shared."),
	DESCRIPTION,
	{0},
};

static const struct tp_field watch[] = {
	OPTIONAL("ports", EITHER(ONLY_FALSE, LIST(&text, 1, TP_MAX_PORTS)),
		 "Ports whose links must be up; false for none. All but mirrors if left out."),
	OPTIONAL("next-hops", LIST(&text, 0, TP_MOST_WATCHED_HOPS), "Neighbours that must answer."),
	OPTIONAL("probe-ms", INTEGER(10, 60000, 100), "Milliseconds between probes of a next hop."),
	{0},
};

static const struct tp_field cluster[] = {
	REQUIRED("name", &rule_name, "The cluster's name, from which its MAC addresses are derived."),
	REQUIRED("key", EITHER(&text, RECORD(key_file)),
		 "The secret that the members share, of at least 16 characters."),
	OPTIONAL("port", INTEGER(1, UINT16_MAX - 1, 7410),
		 "The UDP and TCP port of the data planes. turnpiked uses the next one up."),
	REQUIRED("members", MAP(RECORD(member), TP_MOST_MEMBERS), "The two firewalls, by name."),
	OPTIONAL("heartbeat-ms", INTEGER(1, 10000, 5), "Milliseconds between heartbeats."),
	OPTIONAL("dead-ms", INTEGER(3, 60000, 30),
		 "Milliseconds of silence after which a member counts as dead."),
	OPTIONAL("preempt", BOOLEAN(false), "Let the member with the higher priority take over."),
	OPTIONAL("preempt-delay", INTEGER(0, 3600, 10), "Seconds that it must be ready before that."),
	OPTIONAL("watch", RECORD(watch), "What makes the master hand over when it fails."),
	OPTIONAL("notify", LIST(&note, 1, TP_MAX_NOTIFY_WORDS),
		 "A program and its arguments, run on each change of role."),
	{0},
};

/* The document */

#define TABLE(keys, high, key, scope) \
	SHAPE(.kind = TP_SHAPE_LIST, .item = RECORD(keys), .max = (high), .named_by = (key), \
	      .scoped_by = (scope))

static const struct tp_field document[] = {
	OPTIONAL("$schema", &text, "Where editors find the JSON Schema. The firewall ignores it."),
	REQUIRED("version", INTEGER(1, 1, NO_DEFAULT), "The version of this format."),
	OPTIONAL("dataplane", RECORD(dataplane), "CPUs and capacity."),
	OPTIONAL("ports", MAP(RECORD(port), TP_MAX_PORTS), "Network devices, by name."),
	OPTIONAL("zones", MAP(RECORD(zone), TP_MAX_ZONES), "Groups of interfaces, by name."),
	OPTIONAL("interfaces", MAP(RECORD(interface), TP_MAX_INTERFACES), "Interfaces, by name."),
	OPTIONAL("routes", TABLE(route, TP_MAX_ROUTES, "prefix", NULL), "Static routes."),
	OPTIONAL("neighbors", TABLE(neighbor, TP_MAX_STATIC_NEIGHBORS, "address", "interface"),
		 "Static ARP and ND entries."),
	OPTIONAL("addresses", MAP(EITHER(MEMBERS, RECORD(address)), TP_UNLIMITED),
		 "Address objects, by name."),
	OPTIONAL("feeds", MAP(RECORD(feed), TP_MAX_FEEDS),
		 "Lists that change without a commit, by name."),
	OPTIONAL("countries", RECORD(countries), "What rules need to match country/CODE."),
	OPTIONAL("services", MAP(RECORD(service), TP_UNLIMITED), "Service objects, by name."),
	OPTIONAL("policies", RULES(policy), "Security policies; the first match wins."),
	OPTIONAL("default-policy", RECORD(default_policy), "For flows that match no policy."),
	OPTIONAL("nat", RECORD(nat), "Address translation."),
	OPTIONAL("ips", RECORD(ips), "The rules that detect intrusions."),
	OPTIONAL("gateways", RECORD(gateways), "Switches each application gateway on or off."),
	OPTIONAL("inspection", RECORD(inspection), "What all kinds of inspection share."),
	OPTIONAL("flow", RECORD(flow), "Session timeouts and packet handling."),
	OPTIONAL("logging", RECORD(logging), "Where events go."),
	OPTIONAL("metrics", RECORD(metrics), "Serves Prometheus metrics; off unless present."),
	OPTIONAL("management", RECORD(management), "Who may use the control socket."),
	OPTIONAL("cluster", RECORD(cluster), "Makes two firewalls an active and passive pair."),
	{0},
};

const struct tp_shape tp_config_shape = {.kind = TP_SHAPE_RECORD, .fields = document};
