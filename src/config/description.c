/* Every key of the configuration, with its type, range, default and help. A new key starts here or
 * in keys/; the file that loads its part then reads it through a node. */
#include "config/keys/vocabulary.h"

#include <netinet/in.h>

/* clang-format off */

const struct tp_field tp_secret_file_keys[] = {
	REQUIRED("file", ANY_TEXT, "A file that holds the secret, from the state folder if relative."),
	{0},
};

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

/* Lists */

static const struct tp_field countries[] = {
	REQUIRED("file", ANY_TEXT, "A database in MaxMind's format. It can be replaced at any time."),
	{0},
};

static const struct tp_choice feed_types[] = {
	{"addresses", TP_FEED_ADDRESSES}, {"domains", TP_FEED_DOMAINS}, {0},
};

static const struct tp_field feed[] = {
	OPTIONAL("type", CHOICE(feed_types, TP_FEED_ADDRESSES),
		 "What the list holds. A list of domains can hold URLs too."),
	OPTIONAL("file", ANY_TEXT, "A list's path, from the state folder if relative."),
	OPTIONAL("url", ANY_TEXT, "A list's http or https URL."),
	OPTIONAL("refresh", INTEGER(1, TP_MAX_REFRESH_S, TP_DEFAULT_REFRESH_S),
		 "Seconds between readings of the list. A file is also read when it changes."),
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
	OPTIONAL("classes", LIST(ANY_TEXT, 0, TP_UNLIMITED), "The rules with these classtypes."),
	{0},
};

static const struct tp_field ips[] = {
	REQUIRED("rules", MEMBERS, "Files of Suricata rules, from the state folder if relative."),
	OPTIONAL("variables", MAP(EITHER(ANY_TEXT, PORT_NUMBER), TP_UNLIMITED),
		 "Addresses and ports that rules name, such as HOME_NET, written as in a rule."),
	OPTIONAL("classification", ANY_TEXT, "A classification.config with more classtypes."),
	OPTIONAL("disable", RECORD(rule_choice), "Rules to switch off."),
	OPTIONAL("drop", RECORD(rule_choice), "Rules that drop instead of only alerting."),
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

const struct tp_field tp_collector_keys[] = {
	REQUIRED("address", ANY_TEXT, "The collector's IP address."),
	OPTIONAL("port", INTEGER(1, UINT16_MAX, 514), "The collector's port."),
	OPTIONAL("transport", CHOICE(transports, IPPROTO_UDP), "How messages travel."),
	OPTIONAL("facility", CHOICE(facilities, 16), "The facility of every message."),
	{0},
};

const struct tp_field tp_logging_keys[] = {
	OPTIONAL("file", EITHER(ONLY_FALSE, TEXT("events.jsonl")),
		 "The event log's path, from the state folder if relative; false for none."),
	OPTIONAL("syslog", RECORD(tp_collector_keys), "A collector that gets events as RFC 5424 syslog."),
	{0},
};

static const struct tp_field metrics[] = {
	OPTIONAL("address", TEXT("127.0.0.1"), "The IP address to listen on."),
	REQUIRED("port", INTEGER(1, UINT16_MAX, NO_DEFAULT), "The TCP port to listen on."),
	{0},
};

static const struct tp_field console[] = {
	OPTIONAL("address", TEXT("127.0.0.1"), "The IP address to listen on. Any but loopback needs a certificate."),
	OPTIONAL("port", INTEGER(1, UINT16_MAX, 7480), "The TCP port to listen on."),
	OPTIONAL("certificate", ANY_TEXT, "A PEM file with the certificate and its chain."),
	OPTIONAL("private-key", RECORD(tp_secret_file_keys),
		 "The certificate's key. By default it is in the certificate's file."),
	OPTIONAL("admin-group", TEXT("console-admins"), "Local accounts in this group may change the firewall."),
	OPTIONAL("reader-group", TEXT("console-readers"), "Local accounts in this group may look at it."),
	OPTIONAL("lifetime", INTEGER(1, TP_MAX_TIMEOUT_S, 8 * 3600), "Seconds that a sign-in lasts."),
	{0},
};

static const struct tp_field management[] = {
	OPTIONAL("admin-group", TEXT("turnpike-admin"), "The group that may change the firewall."),
	OPTIONAL("reader-group", TEXT("turnpike"), "The group that may look at the firewall."),
	{0},
};

/* The cluster */

static const struct tp_field member_interface[] = {
	REQUIRED("addresses", LIST(ANY_TEXT, 0, TP_MAX_INTERFACE_ADDRESSES),
		 "Addresses that stay with this member, each with the length of its subnet."),
	{0},
};

static const struct tp_field member[] = {
	REQUIRED("id", INTEGER(1, TP_MOST_MEMBERS, NO_DEFAULT), "A number that only this member has."),
	OPTIONAL("priority", INTEGER(0, UINT8_MAX, 100), "The higher is preferred as the master."),
	REQUIRED("addresses", LIST(ANY_TEXT, 1, TP_CLUSTER_PATHS),
		 "The addresses of its host, one for each path between the members."),
	OPTIONAL("ports", MAP(RECORD(tp_port_keys), TP_MAX_PORTS), "Keys that replace those of each port."),
	OPTIONAL("dataplane", RECORD(dataplane), "Keys that replace those of dataplane."),
	OPTIONAL("host", RECORD(tp_host_keys), "Keys that replace those of host."),
	OPTIONAL("interfaces", MAP(RECORD(member_interface), TP_MAX_INTERFACES),
		 "What it has on each interface, besides what is shared."),
	DESCRIPTION,
	{0},
};

static const struct tp_field watch[] = {
	OPTIONAL("ports", EITHER(ONLY_FALSE, LIST(ANY_TEXT, 1, TP_MAX_PORTS)),
		 "Ports whose links must be up; false for none. All but mirrors if left out."),
	OPTIONAL("next-hops", LIST(ANY_TEXT, 0, TP_MOST_WATCHED_HOPS), "Neighbours that must answer."),
	OPTIONAL("probe-ms", INTEGER(10, 60000, 100), "Milliseconds between probes of a next hop."),
	{0},
};

static const struct tp_field cluster[] = {
	REQUIRED("name", NAME, "The cluster's name, from which its MAC addresses are derived."),
	REQUIRED("key", SECRET, "The secret that the members share, of at least 16 characters."),
	OPTIONAL("port", INTEGER(1, UINT16_MAX - 1, 7410),
		 "The UDP and TCP port of the data planes. turnpiked uses the next one up."),
	REQUIRED("members", MAP(RECORD(member), TP_MOST_MEMBERS), "The two firewalls, by name."),
	OPTIONAL("heartbeat-ms", INTEGER(1, 10000, 5), "Milliseconds between heartbeats."),
	OPTIONAL("dead-ms", INTEGER(3, 60000, 30),
		 "Milliseconds of silence after which a member counts as dead."),
	OPTIONAL("preempt", BOOLEAN(false), "Let the member with the higher priority take over."),
	OPTIONAL("preempt-delay", INTEGER(0, 3600, 10), "Seconds that it must be ready before that."),
	OPTIONAL("watch", RECORD(watch), "What makes the master hand over when it fails."),
	OPTIONAL("notify", LIST(NOTE, 1, TP_MAX_NOTIFY_WORDS),
		 "A program and its arguments, run on each change of role."),
	{0},
};

/* The document */

static const struct tp_field document[] = {
	OPTIONAL("$schema", ANY_TEXT, "Where editors find the JSON Schema. The firewall ignores it."),
	REQUIRED("version", INTEGER(1, 1, NO_DEFAULT), "The version of this format."),
	OPTIONAL("dataplane", RECORD(dataplane), "CPUs and capacity."),
	OPTIONAL("ports", MAP(RECORD(tp_port_keys), TP_MAX_PORTS), "Network devices, by name."),
	NETWORK_KEYS,
	RULE_KEYS,
	OPTIONAL("host", RECORD(tp_host_keys), "What the taps of interfaces share."),
	OPTIONAL("users", RECORD(tp_users_keys), "How people sign in."),
	OPTIONAL("tenants", MAP(RECORD(tp_tenant_keys), TP_MAX_TENANTS), "Virtual systems, by name."),
	OPTIONAL("feeds", MAP(RECORD(feed), TP_MAX_FEEDS),
		 "Lists that change without a commit, by name."),
	OPTIONAL("countries", RECORD(countries), "What rules need to match country/CODE."),
	OPTIONAL("ips", RECORD(ips), "The rules that detect intrusions."),
	OPTIONAL("gateways", RECORD(gateways), "Switches each application gateway on or off."),
	OPTIONAL("inspection", RECORD(inspection), "What all kinds of inspection share."),
	OPTIONAL("flow", RECORD(flow), "Session timeouts and packet handling."),
	OPTIONAL("logging", RECORD(tp_logging_keys), "Where events go."),
	OPTIONAL("metrics", RECORD(metrics), "Serves Prometheus metrics; off unless present."),
	OPTIONAL("console", RECORD(console), "Serves the web console, and the methods over HTTPS; off unless present."),
	OPTIONAL("management", RECORD(management), "Who may use the control socket."),
	OPTIONAL("cluster", RECORD(cluster), "Makes two firewalls an active and passive pair."),
	{0},
};

const struct tp_shape tp_config_shape = {.kind = TP_SHAPE_RECORD, .fields = document};
