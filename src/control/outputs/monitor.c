#include "control/outputs/monitor.h"

#include "base/heap.h"
#include "base/log.h"
#include "control/outputs/recent_events.h"
#include "ipc/eve.h"

#include <stdlib.h>

enum {
	IDLE_PAUSE_US = 10000,
	EVENTS_PER_STEP = 256, /* A few milliseconds, which is what a client may have to wait. */
	/* Memory is unfit for a moment while it is being made, which is not worth a message. */
	FAILURES_BEFORE_MESSAGE = 100,
};

struct tp_monitor {
	const char *state_dir;
	struct tp_event_log *log;
	struct tp_syslog *syslog;
	struct tp_notifier *notifier;
	struct tp_tenant_logs *tenant_logs; /* NULL if they could not start. */
	struct event *timer;
	struct tp_shared *memory;
	uint64_t attach_failures; /* In a row. */
	struct tp_recent_events recent;
};

static void pass_on(struct tp_monitor *monitor, const struct tp_event *event)
{
	struct tp_json_line line;

	tp_eve_write(&line, event);
	tp_event_log_add(monitor->log, line.text);
	tp_syslog_add(monitor->syslog, event, line.text);
	tp_notifier_add(monitor->notifier, event);
	tp_recent_events_add(&monitor->recent, event);
	if (event->tenant[0] != '\0' && monitor->tenant_logs)
		tp_tenant_logs_add(monitor->tenant_logs, event->tenant, line.text);
}

/* Syslog goes first, so that it too has had the events by the time their places are released. */
static void flush(struct tp_monitor *monitor)
{
	struct tp_event_mark mark = tp_shared_mark_events(monitor->memory);

	tp_syslog_flush(monitor->syslog);
	tp_event_log_flush(monitor->log, &mark);
}

/* Every core has an equal share of a step, so a busy one cannot crowd out the rest. Returns the
 * size of a share if a core used up its own, and 0 if every ring is empty. */
static unsigned drain_step(struct tp_monitor *monitor)
{
	unsigned core_count = monitor->memory ? tp_shared_core_count(monitor->memory) : 0;
	unsigned full_share = 0, total = 0;

	for (unsigned core = 0; core < core_count; core++) {
		unsigned share = EVENTS_PER_STEP / core_count, taken = 0;
		struct tp_event event;

		while (taken < share && tp_shared_take_event(monitor->memory, core, &event)) {
			pass_on(monitor, &event);
			taken++;
		}
		if (taken == share)
			full_share = share;
		total += taken;
	}
	if (total > 0)
		flush(monitor);
	return full_share;
}

/* Stops after one ring's worth, because a data plane that still runs may never stop adding. */
static void drain_rings(struct tp_monitor *monitor)
{
	unsigned taken = 0, share;

	while (taken < TP_EVENT_RING_SIZE && (share = drain_step(monitor)) > 0)
		taken += share;
}

static void follow_restart(struct tp_monitor *monitor)
{
	if (monitor->memory ? !tp_shared_is_replaced(monitor->memory)
			    : !tp_shared_exists(monitor->state_dir))
		return;

	struct tp_error error;
	struct tp_shared *memory = tp_shared_attach(monitor->state_dir, &error);

	if (memory) {
		drain_rings(monitor);
		tp_event_log_let_go(monitor->log);
		tp_shared_close(monitor->memory);
		monitor->memory = memory;
		monitor->attach_failures = 0;
	} else if (++monitor->attach_failures == FAILURES_BEFORE_MESSAGE) {
		tp_log("cannot follow the data plane: %s", error.text);
	}
}

static void on_timer(evutil_socket_t fd, short what, void *argument)
{
	struct tp_monitor *monitor = argument;

	(void)fd, (void)what;
	follow_restart(monitor);
	/* Full rings would lose new events for certain, and keep them from syslog too. */
	if (monitor->memory && tp_shared_is_crowded(monitor->memory) &&
	    tp_event_log_is_stalled(monitor->log))
		tp_event_log_let_go(monitor->log);

	bool more_waits = drain_step(monitor) > 0;

	evtimer_add(monitor->timer, &(struct timeval){.tv_usec = more_waits ? 0 : IDLE_PAUSE_US});
}

struct tp_monitor *tp_monitor_create(struct event_base *loop, const char *state_dir,
				     struct tp_event_log *log, struct tp_syslog *syslog,
				     struct tp_notifier *notifier)
{
	struct tp_monitor *monitor = tp_allocate(1, sizeof(*monitor));

	monitor->state_dir = state_dir;
	monitor->log = log;
	monitor->syslog = syslog;
	monitor->notifier = notifier;
	monitor->timer = evtimer_new(loop, on_timer, monitor);
	evtimer_add(monitor->timer, &(struct timeval){0});
	return monitor;
}

void tp_monitor_serve_tenants(struct tp_monitor *monitor, struct tp_tenant_logs *logs)
{
	monitor->tenant_logs = logs;
}

void tp_monitor_drain(struct tp_monitor *monitor)
{
	follow_restart(monitor);
	drain_rings(monitor);
}

void tp_monitor_destroy(struct tp_monitor *monitor)
{
	tp_shared_close(monitor->memory);
	event_free(monitor->timer);
	free(monitor);
}

struct tp_shared *tp_monitor_memory(struct tp_monitor *monitor)
{
	follow_restart(monitor);
	return monitor->memory;
}

json_t *tp_monitor_recent_events(const struct tp_monitor *monitor)
{
	return tp_recent_events_report(&monitor->recent);
}
