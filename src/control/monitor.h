/* Follows the data plane through its shared memory, across its restarts, and moves its events to
 * the log. It never waits for the data plane.
 *
 * Ownership: the monitor keeps a data plane's memory until the next one's appears, so the last
 * counters and events of one that has died can still be read. */
#pragma once

#include "control/event_log.h"
#include "ipc/shared.h"

#include <event2/event.h>

struct tp_monitor;

/* Borrows its arguments. */
struct tp_monitor *tp_monitor_create(struct event_base *loop, const char *state_dir,
				     struct tp_event_log *log);
/* Logs the events that still wait. */
void tp_monitor_destroy(struct tp_monitor *monitor);

/* The latest data plane's memory, or NULL if there was none. Valid until the loop's next turn. */
struct tp_shared *tp_monitor_memory(struct tp_monitor *monitor);
