#include "control/outputs/exposition.h"

#include "base/heap.h"
#include "turnpike/inspection.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* A label whose value is read from a row. */
struct label {
	const char *name, *path;
};

/* An array with a sample for each of its rows, or an object that is the only row. */
struct rows {
	const char *path;
	struct label labels[2];
};

struct series {
	const char *label; /* As it is written, or NULL. */
	const char *path; /* Of the value within a row. Without one, the value is 1. */
	const char *equals; /* If set, the value is whether the text at `path` is this. */
	const char *each; /* If set, the value is an object, and this label names its members. */
};

/* A name that ends in _total is a counter's, and any other a gauge's. */
struct family {
	const char *name, *help;
	const struct rows *rows;
	struct series series[4];
};

static const struct rows all = {.path = ""};
static const struct rows status = {.path = "status"};
static const struct rows cluster = {.path = "status/cluster"};
static const struct rows countries = {.path = "country-database"};
static const struct rows replica = {.path = "replica"};
static const struct rows build = {"status", {{"version", "version"}}};
static const struct rows drops = {"drops", {{"reason", "reason"}}};
static const struct rows reasons = {"drops",
				    {{"reason", "reason"}, {"description", "description"}}};
static const struct rows cores = {"cores", {{"cpu", "cpu"}}};
static const struct rows interfaces = {"interfaces", {{"interface", "name"}, {"zone", "zone"}}};
static const struct rows ports = {"ports", {{"port", "name"}}};
static const struct rows feeds = {"feeds", {{"feed", "name"}}};
static const struct rows pools = {"pools", {{"pool", "name"}}};
static const struct rows tenants = {"tenants", {{"tenant", "name"}}};
static const struct rows tenant_logs = {"tenant-logs", {{"tenant", "name"}}};

/* clang-format off */
#define ONLY(value) {{.path = (value)}}
#define BY(name, text, value) {.label = name "=\"" text "\"", .path = (value)}
#define STATE(text) {"state=\"" text "\"", "dataplane/state", .equals = (text)}
#define ROLE(text) {"role=\"" text "\"", "role", .equals = (text)}
#define LINK_IS_UP {{.path = "link", .equals = "up"}}
#define DIRECTIONS(unit) \
	{BY("direction", "received", "received/" unit), BY("direction", "sent", "sent/" unit)}
#define HEAPS(kind) \
	{BY("daemon", "turnpike-dp", "dataplane/heap/" kind), \
	 BY("daemon", "turnpiked", "control/heap/" kind)}
#define TALLY(constant, name, text) \
	{"inspection_" name "_total", text, &status, ONLY("inspection/" name)},

static const struct family families[] = {
	{"build_info", "Turnpike's version.", &build, ONLY(NULL)},
	{"dataplane_state", "1 for the state that the data plane is in.", &status,
	 {STATE("starting"), STATE("forwarding"), STATE("frozen"), STATE("down")}},
	{"dataplane_uptime_seconds", "Time since the data plane started.", &status,
	 ONLY("dataplane/uptime")},
	{"config_revision", "The revision that forwards.", &status, ONLY("revision")},
	{"scrape_complete", "Whether the data plane listed interfaces, ports and pools in time.",
	 &all, ONLY("complete")},

	{"packets_received_total", "Packets received.", &status, ONLY("packets/received")},
	{"packets_total", "Packets, by where they went.", &status,
	 {BY("path", "express", "packets/express"), BY("path", "slow", "packets/slow"),
	  BY("path", "host", "packets/host"), BY("path", "dropped", "packets/dropped")}},
	{"drops_total", "Dropped packets, by reason.", &drops, ONLY("packets")},
	{"drop_reason_info", "What each reason for a drop means.", &reasons, ONLY(NULL)},
	{"icmp_errors_total", "ICMP errors that the firewall had cause to send.", &status,
	 {BY("outcome", "sent", "icmp-errors/sent"),
	  BY("outcome", "suppressed", "icmp-errors/suppressed")}},

	{"screened_total", "Packets that tripped a screen, dropped or not.", &status,
	 {{.path = "screened", .each = "screen"}}},
	{"syn_cookies_total", "SYN cookies.", &status,
	 {BY("outcome", "sent", "syn-cookies/sent"),
	  BY("outcome", "accepted", "syn-cookies/accepted")}},

	{"sessions", "Sessions in the table.", &status, ONLY("sessions/active")},
	{"sessions_limit", "Sessions that the table can hold.", &status, ONLY("sessions/max")},
	{"sessions_opened_total", "Sessions opened.", &status, ONLY("sessions/opened")},
	{"sessions_aged_total", "Sessions ended early, to make room.", &status,
	 ONLY("sessions/aged")},
	{"session_table_bytes", "Memory of the session table.", &status,
	 ONLY("sessions/table-bytes")},

	TP_TALLY_LIST(TALLY)
	{"inspection_memory_bytes", "Memory of inspected sessions.", &status,
	 ONLY("inspection/memory")},
	{"inspection_memory_limit_bytes", "The most memory that they may take.", &status,
	 ONLY("inspection/memory-limit")},

	{"tunnels", "Tunnels in the configuration.", &status, ONLY("tunnels/configured")},
	{"tunnels_up", "Those that have keys, and a way to their peer.", &status, ONLY("tunnels/up")},

	{"sign_ins", "Addresses that have a user.", &all, ONLY("users/signed-in")},
	{"accounts", "Accounts in the local database.", &all, ONLY("users/accounts")},
	{"user_events_total", "Sign-ins, sign-outs and attempts that failed.", &all,
	 {{.path = "users/events", .each = "event"}}},

	{"cluster_role", "1 for the role that this member has.", &cluster,
	 {ROLE("master"), ROLE("leaving"), ROLE("standby")}},
	{"cluster_role_changes_total", "Times that it became the master or the standby.", &cluster,
	 ONLY("role-changes")},
	{"cluster_faults", "Watched links and next hops that are down.", &cluster, ONLY("faults")},
	{"cluster_paths", "Configured paths between the members.", &cluster, ONLY("paths")},
	{"cluster_paths_up", "Paths on which the other member is heard.", &cluster, ONLY("paths-up")},
	{"cluster_in_step", "Whether a standby has the whole session table.", &cluster,
	 ONLY("in-step")},
	{"cluster_lag_seconds", "How far a standby that is in step may be behind.", &cluster,
	 ONLY("lag-seconds")},
	{"cluster_records_total", "Records of sessions between the members.", &cluster,
	 {{.path = "records", .each = "outcome"}}},
	{"cluster_heartbeats_refused_total", "Heartbeats that were forged, old or under another key.",
	 &cluster, ONLY("heartbeats-refused")},
	{"cluster_crossed_packets_total", "Packets that went from a standby to the master.", &cluster,
	 {{.path = "crossed", .each = "outcome"}}},

	{"feed_entries", "Entries in a feed.", &feeds, ONLY("entries")},
	{"feed_last_success_age_seconds", "Time since a feed last got a list.", &feeds, ONLY("age")},
	{"feed_failures_total", "Refreshes of a feed that failed.", &feeds, ONLY("failures")},
	{"feed_skipped_lines", "Lines of a feed's last list that had no entry.", &feeds,
	 ONLY("skipped")},
	{"blocks", "Addresses and prefixes that are blocked.", &all, ONLY("blocks")},
	{"cluster_changes_in_sync", "1 if both members have the same configuration, blocks and feeds.",
	 &replica, ONLY("in-sync")},

	{"core_busy_seconds_total", "Time in useful work, as opposed to polling.", &cores,
	 ONLY("busy-seconds")},
	{"heap_allocated_bytes", "Heap memory in use.", &status, HEAPS("allocated")},
	{"heap_resident_bytes", "Heap memory in RAM.", &status, HEAPS("resident")},
	{"packet_buffers", "Packet buffers in use, also by the ports' rings.", &status,
	 ONLY("dataplane/buffers/in-use")},
	{"packet_buffers_limit", "All packet buffers.", &status, ONLY("dataplane/buffers/total")},
	{"events_lost_total", "Lost events, by where they were lost.", &status,
	 {BY("place", "ring", "outputs/ring/lost"), BY("place", "file", "outputs/file/lost"),
	  BY("place", "syslog", "outputs/syslog/lost")}},

	{"interface_up", "Whether an interface has a link.", &interfaces, LINK_IS_UP},
	{"interface_packets_total", "Packets on an interface.", &interfaces, DIRECTIONS("packets")},
	{"interface_bytes_total", "Bytes on an interface, from the IP header.", &interfaces,
	 DIRECTIONS("bytes")},
	{"port_up", "Whether a port has a link.", &ports, LINK_IS_UP},
	{"port_disabled", "Whether a port is out of service on purpose.", &ports, ONLY("disabled")},
	{"port_link_changes_total", "Times that a port's link went up or down.", &ports,
	 ONLY("link-changes")},
	{"port_packets_total", "Frames on a port.", &ports, DIRECTIONS("packets")},
	{"port_bytes_total", "Bytes on a port.", &ports, DIRECTIONS("bytes")},
	{"port_missed_total", "Frames that a port had no room to receive.", &ports, ONLY("missed")},
	{"port_errors_total", "Errors that a port reports.", &ports, ONLY("errors")},
	{"port_card_counters_total", "A card's own counts of lost, damaged and pause frames.",
	 &ports, {{.path = "card-counters", .each = "counter"}}},
	{"pool_sessions", "Sessions that use a NAT pool.", &pools, ONLY("sessions")},
	{"pool_addresses", "Addresses in a NAT pool.", &pools, ONLY("address-count")},

	{"tenant_sessions", "A tenant's sessions.", &tenants, ONLY("sessions/active")},
	{"tenant_sessions_limit", "Its quota of sessions.", &tenants, ONLY("sessions/max")},
	{"tenant_sessions_opened_total", "Sessions that it has opened.", &tenants,
	 ONLY("sessions/opened")},
	{"tenant_packets_total", "Packets on its interfaces.", &tenants,
	 {BY("direction", "received", "packets/received"), BY("direction", "sent", "packets/sent")}},
	{"tenant_drops_total", "Its dropped packets, by reason.", &tenants,
	 {{.path = "drops", .each = "reason"}}},
	{"tenant_events_lost_total", "Lines that its event log lacks.", &tenant_logs, ONLY("lost")},

	{"country_database_age_seconds", "Time since the country database was built.", &countries,
	 ONLY("age")},
	{"country_database_current", "0 while its file is bad, and the last good one is in force.",
	 &countries, ONLY("current")},
	{"country_database_failures_total", "Readings of the country database that failed.",
	 &countries, ONLY("failures")},
};
/* clang-format on */

static const json_t *find(const json_t *value, const char *path)
{
	while (*path) {
		size_t length = strcspn(path, "/");

		value = json_object_getn(value, path, length);
		path += length + (path[length] == '/');
	}
	return value;
}

static void write_label_value(struct evbuffer *page, const json_t *value)
{
	if (json_is_integer(value))
		evbuffer_add_printf(page, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
	for (const char *text = json_string_value(value); text && *text;) {
		size_t plain = strcspn(text, "\\\"\n");

		evbuffer_add(page, text, plain);
		text += plain;
		if (*text) {
			evbuffer_add_printf(page, "\\%c", *text == '\n' ? 'n' : *text);
			text++;
		}
	}
}

static void write_labels(struct evbuffer *page, const struct rows *rows, const json_t *row,
			 const char *last)
{
	size_t count = 0;

	for (; count < TP_COUNT(rows->labels) && rows->labels[count].name; count++) {
		evbuffer_add_printf(page, "%c%s=\"", count ? ',' : '{', rows->labels[count].name);
		write_label_value(page, find(row, rows->labels[count].path));
		evbuffer_add(page, "\"", 1);
	}
	if (last)
		evbuffer_add_printf(page, "%c%s", count ? ',' : '{', last);
	if (last || count > 0)
		evbuffer_add(page, "}", 1);
}

static void write_sample(struct evbuffer *page, const struct family *family, const json_t *row,
			 const char *label, const json_t *value)
{
	if (!json_is_number(value) && !json_is_boolean(value))
		return;
	evbuffer_add_printf(page, "turnpike_%s", family->name);
	write_labels(page, family->rows, row, label);
	if (json_is_real(value))
		evbuffer_add_printf(page, " %.15g\n", json_real_value(value));
	else
		evbuffer_add_printf(page, " %" JSON_INTEGER_FORMAT "\n",
				    json_is_true(value) ? 1 : json_integer_value(value));
}

/* A member whose name would need escaping is left out: no driver has such a counter. */
static void write_members(struct evbuffer *page, const struct family *family, const json_t *row,
			  const char *label_name, const json_t *object)
{
	const char *name;
	json_t *value;

	json_object_foreach ((json_t *)object, name, value) {
		char *label = tp_format("%s=\"%s\"", label_name, name);

		if (!strpbrk(name, "\\\"\n"))
			write_sample(page, family, row, label, value);
		free(label);
	}
}

static void write_series(struct evbuffer *page, const struct family *family,
			 const struct series *series, const json_t *row)
{
	const json_t *value = series->path ? find(row, series->path) : json_true();

	if (series->equals && json_is_string(value))
		value = json_boolean(strcmp(json_string_value(value), series->equals) == 0);
	if (series->each)
		write_members(page, family, row, series->each, value);
	else
		write_sample(page, family, row, series->label, value);
}

static void write_row(struct evbuffer *page, const struct family *family, const json_t *row)
{
	for (size_t i = 0; i < TP_COUNT(family->series) && (i == 0 || family->series[i].path); i++)
		write_series(page, family, &family->series[i], row);
}

static void write_family(struct evbuffer *page, const struct family *family, const json_t *reports)
{
	const json_t *rows = find(reports, family->rows->path);
	const char *suffix = strrchr(family->name, '_');
	bool is_counter = suffix && strcmp(suffix, "_total") == 0;

	if ((json_is_array(rows) && json_array_size(rows) == 0) ||
	    ((family->rows == &tenants || family->rows == &tenant_logs) && !rows) ||
	    ((family->rows == &cluster || family->rows == &replica) && !json_is_object(rows)))
		return;
	evbuffer_add_printf(page, "# HELP turnpike_%s %s\n# TYPE turnpike_%s %s\n", family->name,
			    family->help, family->name, is_counter ? "counter" : "gauge");
	if (json_is_object(rows))
		write_row(page, family, rows);
	for (size_t i = 0; i < json_array_size(rows); i++)
		write_row(page, family, json_array_get(rows, i));
}

void tp_exposition_write(struct evbuffer *page, const json_t *reports)
{
	for (size_t i = 0; i < TP_COUNT(families); i++)
		write_family(page, &families[i], reports);
}
