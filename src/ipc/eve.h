/* Events in Suricata's EVE layout. */
#pragma once

#include "ipc/json_line.h"
#include "turnpike/events.h"

void tp_eve_write(struct tp_json_line *line, const struct tp_event *event);

/* As in "turnpike.event". */
const char *tp_eve_kind_name(enum tp_event_kind kind);

/* In UTC, to the microsecond, without the zone. */
struct tp_eve_time {
	char text[48];
};

struct tp_eve_time tp_eve_time(uint64_t epoch_ms);
