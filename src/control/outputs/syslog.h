/* Sends events to a collector as RFC 5424 messages: one to a datagram, or counted octets on a TCP
 * stream (RFC 6587). They wait in a bounded queue while the collector is slow or away. */
#pragma once

#include "turnpike/events.h"

#include <event2/event.h>
#include <jansson.h>

struct tp_syslog;

/* An event that is written out already. */
struct tp_record {
	const char *kind, *line;
	uint64_t time_ms;
	unsigned severity; /* As in <syslog.h>. */
};

/* It is off until it is configured. */
struct tp_syslog *tp_syslog_create(struct event_base *loop);
void tp_syslog_destroy(struct tp_syslog *sender);

/* `section` is a valid logging.syslog, or NULL for none. What waits goes to the new collector. */
void tp_syslog_configure(struct tp_syslog *sender, const json_t *section);

/* `line` is the event's record, in ASCII. Messages wait for the next flush. */
void tp_syslog_add(struct tp_syslog *sender, const struct tp_event *event, const char *line);
void tp_syslog_add_record(struct tp_syslog *sender, struct tp_record record);
void tp_syslog_flush(struct tp_syslog *sender);

/* {address, lost, error}, for status.get. */
json_t *tp_syslog_report(const struct tp_syslog *sender);
