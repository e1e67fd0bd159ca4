/* Follows the data plane through its shared memory, across its restarts, and moves its events to
 * the log, to syslog and to the notifier. It never waits for the data plane.
 *
 * Ownership: the monitor keeps a data plane's memory until the next one's appears, so the last
 * counters and events of one that has died can still be read. */
#pragma once

#include "control/outputs/event_log.h"
#include "control/outputs/notify.h"
#include "control/outputs/syslog.h"
#include "control/outputs/tenant_logs.h"
#include "ipc/shared.h"

#include <event2/event.h>

struct tp_monitor;

/* Borrows its arguments. */
struct tp_monitor *tp_monitor_create(struct event_base *loop, const char *state_dir,
				     struct tp_event_log *log, struct tp_syslog *syslog,
				     struct tp_notifier *notifier);
/* Before the loop runs. It borrows `logs`. */
void tp_monitor_serve_tenants(struct tp_monitor *monitor, struct tp_tenant_logs *logs);
/* The log must be gone, as its thread refers to the memory. */
void tp_monitor_destroy(struct tp_monitor *monitor);

/* Passes on the events that still wait, before an exit. */
void tp_monitor_drain(struct tp_monitor *monitor);

/* The latest data plane's memory, or NULL if there was none. Valid until the loop's next turn. */
struct tp_shared *tp_monitor_memory(struct tp_monitor *monitor);
json_t *tp_monitor_recent_events(const struct tp_monitor *monitor);
