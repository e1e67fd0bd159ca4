/* Keys with underscores are Suricata's. What it has no field for goes under "turnpike", with the
 * names that the control socket uses. */
#include "ipc/eve.h"

#include <netinet/in.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

static const struct {
	const char *name, *event_type;
} kinds[] = {
	/* Not "flow", which pipelines count once for each session. */
	[TP_EVENT_OPEN] = {"open", "flow_open"}, [TP_EVENT_CLOSE] = {"close", "flow"},
	[TP_EVENT_DENY] = {"deny", "drop"},      [TP_EVENT_REJECT] = {"reject", "drop"},
	[TP_EVENT_ALARM] = {"alarm", "alert"},   [TP_EVENT_ALERT] = {"alert", "alert"},
	[TP_EVENT_FILTER] = {"filter", "drop"},  [TP_EVENT_OVERLAP] = {"overlap", "anomaly"},
	[TP_EVENT_ROLE] = {"role", "cluster"},
};

/* Suricata reports a closed connection by its state, and as having timed out. */
static const struct {
	const char *name, *flow_reason;
} endings[] = {
	[TP_END_TIMEOUT] = {"timeout", "timeout"},    [TP_END_CLOSED] = {"closed", "timeout"},
	[TP_END_REUSED] = {"reused", "tcp_reuse"},    [TP_END_COMMIT] = {"commit", "forced"},
	[TP_END_CLEARED] = {"cleared", "forced"},     [TP_END_AGED] = {"aged", "timeout"},
	[TP_END_BLOCKED] = {"blocked", "forced"},     [TP_END_FEED] = {"feed", "forced"},
	[TP_END_COUNTRY] = {"country", "forced"},     [TP_END_ROUTE] = {"route", "forced"},
	[TP_END_SIGN_IN] = {"sign-in", "forced"},     [TP_END_SCHEDULE] = {"schedule", "forced"},
	[TP_END_SHUTDOWN] = {"shutdown", "shutdown"},
};

/* IANA's keywords. */
static const char *const protocol_names[UINT8_MAX + 1] = {
	[IPPROTO_ICMP] = "ICMP", [IPPROTO_IGMP] = "IGMP", [IPPROTO_TCP] = "TCP",
	[IPPROTO_UDP] = "UDP",   [IPPROTO_IPV6] = "IPv6", [IPPROTO_GRE] = "GRE",
	[IPPROTO_ESP] = "ESP",   [IPPROTO_AH] = "AH",     [IPPROTO_ICMPV6] = "IPv6-ICMP",
	[IPPROTO_SCTP] = "SCTP",
};

const char *tp_eve_kind_name(enum tp_event_kind kind)
{
	return kinds[kind].name;
}

struct tp_eve_time tp_eve_time(uint64_t epoch_ms)
{
	time_t seconds = (time_t)(epoch_ms / 1000);
	struct tm utc = {0};
	struct tp_eve_time time = {""};

	gmtime_r(&seconds, &utc);

	size_t length = strftime(time.text, sizeof(time.text), "%Y-%m-%dT%H:%M:%S", &utc);

	snprintf(time.text + length, sizeof(time.text) - length, ".%03u000",
		 (unsigned)(epoch_ms % 1000));
	return time;
}

_Static_assert(TP_JSON_LINE_SIZE > 6 * sizeof(struct tp_event) + 1024, "an event fits a line");

static void put_time(struct tp_json_line *line, const char *key, uint64_t epoch_ms)
{
	struct tp_eve_time time = tp_eve_time(epoch_ms);
	size_t length = strlen(time.text);

	memcpy(time.text + length, "+0000", sizeof("+0000"));
	tp_json_line_text(line, key, time.text);
}

static void put_address(struct tp_json_line *line, const char *key, struct tp_address address)
{
	tp_json_line_text(line, key, tp_address_text(address).text);
}

static void put_port(struct tp_json_line *line, const char *key, const struct tp_event *event,
		     uint16_t port)
{
	if (event->protocol == IPPROTO_TCP || event->protocol == IPPROTO_UDP)
		tp_json_line_number(line, key, port);
}

static void put_protocol(struct tp_json_line *line, uint8_t protocol)
{
	char number[sizeof("255")];

	if (!protocol_names[protocol])
		snprintf(number, sizeof(number), "%03u", protocol);
	tp_json_line_text(line, "proto", protocol_names[protocol] ?: number);
}

static void put_name_if_any(struct tp_json_line *line, const char *key, const char *name)
{
	if (*name)
		tp_json_line_text(line, key, name);
}

/* As the packet had them. */
static void put_ends(struct tp_json_line *line, const struct tp_event *event)
{
	const struct tp_endpoints *ends = &event->original;
	bool is_reply = event->direction == TP_TO_CLIENT;

	put_address(line, "src_ip", is_reply ? ends->destination : ends->source);
	put_port(line, "src_port", event, is_reply ? ends->destination_port : ends->source_port);
	put_address(line, "dest_ip", is_reply ? ends->source : ends->destination);
	put_port(line, "dest_port", event, is_reply ? ends->source_port : ends->destination_port);
	put_protocol(line, event->protocol);
	if (!is_reply && (event->protocol == IPPROTO_ICMP || event->protocol == IPPROTO_ICMPV6))
		tp_json_line_number(line, "icmp_type", ends->destination_port);
}

static const char *flow_state(const struct tp_event *event)
{
	if (event->end_reason == TP_END_CLOSED || event->end_reason == TP_END_REUSED)
		return "closed";
	return event->packets[TP_TO_CLIENT] > 0 ? "established" : "new";
}

static void put_ended_flow(struct tp_json_line *line, const struct tp_event *event)
{
	uint64_t age_ms = event->time_ms > event->opened_ms ? event->time_ms - event->opened_ms : 0;

	tp_json_line_open(line, "flow");
	tp_json_line_number(line, "pkts_toserver", event->packets[TP_TO_SERVER]);
	tp_json_line_number(line, "pkts_toclient", event->packets[TP_TO_CLIENT]);
	tp_json_line_number(line, "bytes_toserver", event->bytes[TP_TO_SERVER]);
	tp_json_line_number(line, "bytes_toclient", event->bytes[TP_TO_CLIENT]);
	put_time(line, "start", event->opened_ms);
	put_time(line, "end", event->time_ms);
	tp_json_line_number(line, "age", age_ms / 1000);
	tp_json_line_text(line, "state", flow_state(event));
	tp_json_line_text(line, "reason", endings[event->end_reason].flow_reason);
	tp_json_line_flag(line, "alerted", event->has_alerted);
	tp_json_line_close(line);
}

struct alert {
	bool is_blocked;
	uint32_t gid, sid, revision, severity;
	const char *signature, *category;
};

static void put_alert(struct tp_json_line *line, struct alert alert)
{
	tp_json_line_open(line, "alert");
	tp_json_line_text(line, "action", alert.is_blocked ? "blocked" : "allowed");
	tp_json_line_number(line, "gid", alert.gid);
	tp_json_line_number(line, "signature_id", alert.sid);
	tp_json_line_number(line, "rev", alert.revision);
	tp_json_line_text(line, "signature", alert.signature);
	tp_json_line_text(line, "category", alert.category);
	tp_json_line_number(line, "severity", alert.severity);
	tp_json_line_close(line);
}

/* Rule sets use generators below a million, so no rule has a screen's numbers. */
static void put_screen_alert(struct tp_json_line *line, const struct tp_event *event)
{
	enum {
		GENERATOR = 1000001,
		MEDIUM_SEVERITY = 2
	};
	char signature[64];

	snprintf(signature, sizeof(signature), "TURNPIKE screen %s",
		 tp_screen_name(event->alarm.screen));
	put_alert(line, (struct alert){event->alarm.dropped > 0, GENERATOR, event->alarm.screen + 1,
				       1, MEDIUM_SEVERITY, signature, "Potentially Bad Traffic"});
}

static void put_details(struct tp_json_line *line, const struct tp_event *event)
{
	switch (event->kind) {
	case TP_EVENT_OPEN:
	case TP_EVENT_ROLE:
		return;
	case TP_EVENT_CLOSE:
		put_ended_flow(line, event);
		return;
	case TP_EVENT_ALARM:
		put_screen_alert(line, event);
		return;
	case TP_EVENT_ALERT:
		put_alert(line, (struct alert){event->alert.is_blocked, event->alert.gid,
					       event->alert.sid, event->alert.revision,
					       event->alert.severity, event->alert.signature,
					       event->alert.category});
		return;
	case TP_EVENT_OVERLAP:
		tp_json_line_open(line, "anomaly");
		tp_json_line_text(line, "type", "stream");
		tp_json_line_text(line, "event", "stream.reassembly_overlap_different_data");
		tp_json_line_close(line);
		return;
	default:
		tp_json_line_open(line, "drop");
		tp_json_line_text(line, "reason", "rules");
		tp_json_line_close(line);
	}
}

static bool is_finding(const struct tp_event *event)
{
	return event->kind == TP_EVENT_ALERT || event->kind == TP_EVENT_FILTER ||
	       event->kind == TP_EVENT_OVERLAP;
}

static void put_translated(struct tp_json_line *line, const struct tp_event *event)
{
	tp_json_line_open(line, "translated");
	put_address(line, "source", event->translated.source);
	put_port(line, "source-port", event, event->translated.source_port);
	put_address(line, "destination", event->translated.destination);
	put_port(line, "destination-port", event, event->translated.destination_port);
	tp_json_line_close(line);
}

static void put_own_fields(struct tp_json_line *line, const struct tp_event *event)
{
	tp_json_line_open(line, "turnpike");
	tp_json_line_text(line, "event", kinds[event->kind].name);
	put_name_if_any(line, "tenant", event->tenant);
	put_name_if_any(line, "policy", event->policy);
	put_name_if_any(line, "user", event->user);
	put_name_if_any(line, "from-zone", event->from_zone);
	put_name_if_any(line, "to-zone", event->to_zone);
	put_name_if_any(line, "application", event->application);
	if (event->kind == TP_EVENT_OPEN || event->kind == TP_EVENT_CLOSE || is_finding(event))
		put_translated(line, event);
	if (event->kind == TP_EVENT_FILTER) {
		tp_json_line_text(line, "name", event->filter.name);
		put_name_if_any(line, "feed", event->filter.feed);
	}
	if (event->kind == TP_EVENT_CLOSE)
		tp_json_line_text(line, "end-reason", endings[event->end_reason].name);
	if (event->kind == TP_EVENT_ROLE) {
		tp_json_line_text(line, "member", event->role.member);
		tp_json_line_text(line, "role", tp_stance_name(event->role.stance));
		tp_json_line_text(line, "cause", tp_cause_name(event->role.cause));
		tp_json_line_text(line, "description", tp_cause_text(event->role.cause));
	}
	if (event->kind == TP_EVENT_ALARM) {
		tp_json_line_text(line, "screen", tp_screen_name(event->alarm.screen));
		tp_json_line_number(line, "packets", event->alarm.packets);
		tp_json_line_number(line, "dropped", event->alarm.dropped);
	}
	tp_json_line_close(line);
}

void tp_eve_write(struct tp_json_line *line, const struct tp_event *event)
{
	tp_json_line_start(line);
	put_time(line, "timestamp", event->time_ms);
	if (event->flow_id)
		tp_json_line_number(line, "flow_id", event->flow_id);
	put_name_if_any(line, "in_iface", event->interface);
	tp_json_line_text(line, "event_type", kinds[event->kind].event_type);
	if (event->kind != TP_EVENT_ROLE)
		put_ends(line, event);
	put_name_if_any(line, "app_proto", event->app_protocol);
	if (is_finding(event))
		tp_json_line_text(line, "direction",
				  event->direction == TP_TO_CLIENT ? "to_client" : "to_server");
	put_details(line, event);
	put_own_fields(line, event);
	tp_json_line_close(line);
}
