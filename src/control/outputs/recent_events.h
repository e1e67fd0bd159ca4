/* The latest alerts and denials, kept apart so that a flood of one displaces none of the other.
 *
 * Ownership: the loop. It starts zeroed. */
#pragma once

#include "turnpike/events.h"

#include <jansson.h>

enum {
	TP_RECENT_EVENTS = 50
};

struct tp_recent_events {
	struct tp_event_shelf {
		struct tp_event events[TP_RECENT_EVENTS];
		uint64_t count;
	} alerts, denials;
};

void tp_recent_events_add(struct tp_recent_events *recent, const struct tp_event *event);
/* {alerts, denials}, each as in the event log, the newest first. */
json_t *tp_recent_events_report(const struct tp_recent_events *recent);
