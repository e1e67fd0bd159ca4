#include "control/watch.h"

#include "base/heap.h"
#include "control/commit.h"
#include "ipc/clock.h"

#include <stdlib.h>

enum {
	INTERVAL_US = 100000,
	RETRY_PAUSE_MS = 5000,
};

/* One kind of change that the watch makes. */
struct duty {
	enum tp_change_kind kind;
	bool is_under_way;
	uint64_t not_before_ms;
};

struct tp_watch {
	struct tp_control *control;
	struct event *timer;
	struct duty expire, expire_tenant, reconcile;
};

static void end_duty(bool has_succeeded, void *argument)
{
	struct duty *duty = argument;

	duty->is_under_way = false;
	duty->not_before_ms = has_succeeded ? 0 : tp_shared_clock_ms() + RETRY_PAUSE_MS;
}

static void start_duty(struct tp_control *control, struct duty *duty)
{
	if (duty->is_under_way || tp_shared_clock_ms() < duty->not_before_ms)
		return;
	duty->is_under_way = true;
	tp_commit_unasked(control, duty->kind, end_duty, duty);
}

static void look(evutil_socket_t fd, short what, void *argument)
{
	struct tp_watch *watch = argument;
	struct tp_control *control = watch->control;
	struct tp_dataplane_health health = tp_control_health(control);

	(void)fd, (void)what;
	if (health.state == TP_DATAPLANE_FROZEN)
		tp_rpc_client_give_up(control->dataplane, "is frozen");
	if (tp_head_is_overdue(&control->head))
		start_duty(control, &watch->expire);
	else if (health.state == TP_DATAPLANE_FORWARDING && tp_lane_is_free(control->changes) &&
		 health.revision != control->head.revision)
		start_duty(control, &watch->reconcile);
	if (tp_roster_overdue(control->roster))
		start_duty(control, &watch->expire_tenant);
}

struct tp_watch *tp_watch_create(struct event_base *loop, struct tp_control *control)
{
	struct tp_watch *watch = tp_allocate(1, sizeof(*watch));

	watch->control = control;
	watch->expire.kind = TP_CHANGE_EXPIRE;
	watch->expire_tenant.kind = TP_CHANGE_TENANT_EXPIRE;
	watch->reconcile.kind = TP_CHANGE_RECONCILE;
	watch->timer = event_new(loop, -1, EV_PERSIST, look, watch);
	evtimer_add(watch->timer, &(struct timeval){.tv_usec = INTERVAL_US});
	look(-1, 0, watch);
	return watch;
}

void tp_watch_destroy(struct tp_watch *watch)
{
	if (!watch)
		return;
	event_free(watch->timer);
	free(watch);
}
