/* Keys with underscores are Suricata's. What it has no field for goes under "turnpike", with the
 * names that the control socket uses. */
#include "ipc/eve.h"

#include "ipc/json_text.h"

#include <netinet/in.h>
#include <time.h>

static const struct {
	const char *name, *event_type;
} kinds[] = {
	/* Not "flow", which pipelines count once for each session. */
	[TP_EVENT_OPEN] = {"open", "flow_open"}, [TP_EVENT_CLOSE] = {"close", "flow"},
	[TP_EVENT_DENY] = {"deny", "drop"},      [TP_EVENT_REJECT] = {"reject", "drop"},
	[TP_EVENT_ALARM] = {"alarm", "alert"},   [TP_EVENT_ALERT] = {"alert", "alert"},
	[TP_EVENT_FILTER] = {"filter", "drop"},  [TP_EVENT_OVERLAP] = {"overlap", "anomaly"},
};

/* Suricata reports a closed connection by its state, and as having timed out. */
static const struct {
	const char *name, *flow_reason;
} endings[] = {
	[TP_END_TIMEOUT] = {"timeout", "timeout"}, [TP_END_CLOSED] = {"closed", "timeout"},
	[TP_END_REUSED] = {"reused", "tcp_reuse"}, [TP_END_COMMIT] = {"commit", "forced"},
	[TP_END_CLEARED] = {"cleared", "forced"},  [TP_END_AGED] = {"aged", "timeout"},
	[TP_END_BLOCKED] = {"blocked", "forced"},  [TP_END_FEED] = {"feed", "forced"},
	[TP_END_COUNTRY] = {"country", "forced"},  [TP_END_SHUTDOWN] = {"shutdown", "shutdown"},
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

static json_t *timestamp(uint64_t epoch_ms)
{
	return json_sprintf("%s+0000", tp_eve_time(epoch_ms).text);
}

static json_t *address(struct tp_address value)
{
	return json_string(tp_address_text(value).text);
}

static json_t *port(const struct tp_event *event, uint16_t number)
{
	bool has_ports = event->protocol == IPPROTO_TCP || event->protocol == IPPROTO_UDP;

	return has_ports ? json_integer(number) : NULL;
}

static json_t *icmp_type(const struct tp_event *event)
{
	bool is_icmp = event->protocol == IPPROTO_ICMP || event->protocol == IPPROTO_ICMPV6;

	return is_icmp ? json_integer(event->original.destination_port) : NULL;
}

static json_t *protocol(uint8_t number)
{
	const char *name = protocol_names[number];

	return name ? json_string(name) : json_sprintf("%03u", number);
}

static json_t *name_if_any(const char *name)
{
	return *name ? tp_json_string(name) : NULL;
}

/* Takes the reference to `value`. NULL leaves the key out. */
static void set(json_t *object, const char *key, json_t *value)
{
	if (value)
		json_object_set_new_nocheck(object, key, value);
}

static const char *flow_state(const struct tp_event *event)
{
	if (event->end_reason == TP_END_CLOSED || event->end_reason == TP_END_REUSED)
		return "closed";
	return event->packets[TP_TO_CLIENT] > 0 ? "established" : "new";
}

static json_t *ended_flow(const struct tp_event *event)
{
	uint64_t age_ms = event->time_ms > event->opened_ms ? event->time_ms - event->opened_ms : 0;
	json_t *flow = json_object();

	set(flow, "pkts_toserver", json_integer((json_int_t)event->packets[TP_TO_SERVER]));
	set(flow, "pkts_toclient", json_integer((json_int_t)event->packets[TP_TO_CLIENT]));
	set(flow, "bytes_toserver", json_integer((json_int_t)event->bytes[TP_TO_SERVER]));
	set(flow, "bytes_toclient", json_integer((json_int_t)event->bytes[TP_TO_CLIENT]));
	set(flow, "start", timestamp(event->opened_ms));
	set(flow, "end", timestamp(event->time_ms));
	set(flow, "age", json_integer((json_int_t)(age_ms / 1000)));
	set(flow, "state", json_string(flow_state(event)));
	set(flow, "reason", json_string(endings[event->end_reason].flow_reason));
	set(flow, "alerted", json_false());
	return flow;
}

static json_t *translated_endpoints(const struct tp_event *event)
{
	json_t *endpoints = json_object();

	set(endpoints, "source", address(event->translated.source));
	set(endpoints, "source-port", port(event, event->translated.source_port));
	set(endpoints, "destination", address(event->translated.destination));
	set(endpoints, "destination-port", port(event, event->translated.destination_port));
	return endpoints;
}

/* Rule sets use generators below a million, so no rule has a screen's numbers. */
static json_t *screen_alert(const struct tp_event *event)
{
	enum {
		GENERATOR = 1000001,
		MEDIUM_SEVERITY = 2
	};

	return json_pack("{s:s, s:i, s:i, s:i, s:s+, s:s, s:i}", "action",
			 event->alarm.dropped > 0 ? "blocked" : "allowed", "gid", GENERATOR,
			 "signature_id", event->alarm.screen + 1, "rev", 1, "signature",
			 "TURNPIKE screen ", tp_screen_name(event->alarm.screen), "category",
			 "Potentially Bad Traffic", "severity", MEDIUM_SEVERITY);
}

static json_t *alert(const struct tp_event *event)
{
	return json_pack("{s:s, s:I, s:I, s:I, s:o, s:o, s:i}", "action",
			 event->alert.is_blocked ? "blocked" : "allowed", "gid",
			 (json_int_t)event->alert.gid, "signature_id", (json_int_t)event->alert.sid,
			 "rev", (json_int_t)event->alert.revision, "signature",
			 tp_json_string(event->alert.signature), "category",
			 tp_json_string(event->alert.category), "severity", event->alert.severity);
}

static bool is_finding(const struct tp_event *event)
{
	return event->kind == TP_EVENT_ALERT || event->kind == TP_EVENT_FILTER ||
	       event->kind == TP_EVENT_OVERLAP;
}

static json_t *own_fields(const struct tp_event *event)
{
	json_t *fields = json_object();

	set(fields, "event", json_string(kinds[event->kind].name));
	set(fields, "policy", name_if_any(event->policy));
	set(fields, "from-zone", name_if_any(event->from_zone));
	set(fields, "to-zone", name_if_any(event->to_zone));
	set(fields, "application", name_if_any(event->application));
	if (event->kind == TP_EVENT_OPEN || event->kind == TP_EVENT_CLOSE || is_finding(event))
		set(fields, "translated", translated_endpoints(event));
	if (event->kind == TP_EVENT_FILTER) {
		set(fields, "name", tp_json_string(event->filter.name));
		set(fields, "feed", name_if_any(event->filter.feed));
	}
	if (event->kind == TP_EVENT_CLOSE)
		set(fields, "end-reason", json_string(endings[event->end_reason].name));
	if (event->kind == TP_EVENT_ALARM) {
		set(fields, "screen", json_string(tp_screen_name(event->alarm.screen)));
		set(fields, "packets", json_integer((json_int_t)event->alarm.packets));
		set(fields, "dropped", json_integer((json_int_t)event->alarm.dropped));
	}
	return fields;
}

json_t *tp_eve_from_event(const struct tp_event *event)
{
	const struct tp_endpoints *ends = &event->original;
	bool is_reply = event->direction == TP_TO_CLIENT;
	json_t *record = json_object();

	set(record, "timestamp", timestamp(event->time_ms));
	set(record, "flow_id", event->flow_id ? json_integer((json_int_t)event->flow_id) : NULL);
	set(record, "in_iface", name_if_any(event->interface));
	set(record, "event_type", json_string(kinds[event->kind].event_type));
	set(record, "src_ip", address(is_reply ? ends->destination : ends->source));
	set(record, "src_port", port(event, is_reply ? ends->destination_port : ends->source_port));
	set(record, "dest_ip", address(is_reply ? ends->source : ends->destination));
	set(record, "dest_port",
	    port(event, is_reply ? ends->source_port : ends->destination_port));
	set(record, "proto", protocol(event->protocol));
	set(record, "icmp_type", is_reply ? NULL : icmp_type(event));
	set(record, "app_proto", name_if_any(event->app_protocol));
	if (is_finding(event))
		set(record, "direction", json_string(is_reply ? "to_client" : "to_server"));
	if (event->kind == TP_EVENT_CLOSE)
		set(record, "flow", ended_flow(event));
	else if (event->kind == TP_EVENT_ALARM)
		set(record, "alert", screen_alert(event));
	else if (event->kind == TP_EVENT_ALERT)
		set(record, "alert", alert(event));
	else if (event->kind == TP_EVENT_OVERLAP)
		set(record, "anomaly",
		    json_pack("{ss ss}", "type", "stream", "event",
			      "stream.reassembly_overlap_different_data"));
	else if (event->kind != TP_EVENT_OPEN)
		set(record, "drop", json_pack("{ss}", "reason", "rules"));
	set(record, "turnpike", own_fields(event));
	return record;
}
