#include "control/lane.h"

#include "base/heap.h"

#include <stdlib.h>
#include <sys/queue.h>

struct waiter {
	TAILQ_ENTRY(waiter) link;
	struct tp_lane *lane;
	struct event *deadline;
	tp_lane_turn *turn;
	void *context;
};

struct tp_lane {
	struct event_base *loop;
	struct event *handover; /* Through the loop, so that tasks do not nest. */
	TAILQ_HEAD(, waiter) waiters;
	unsigned waiter_count;
	bool is_held;
};

static void end_wait(struct tp_lane *lane, struct waiter *waiter, bool is_admitted)
{
	TAILQ_REMOVE(&lane->waiters, waiter, link);
	lane->waiter_count--;
	lane->is_held = lane->is_held || is_admitted;
	event_free(waiter->deadline);
	waiter->turn(is_admitted, waiter->context);
	free(waiter);
}

static void on_deadline(evutil_socket_t fd, short what, void *argument)
{
	struct waiter *waiter = argument;

	(void)fd, (void)what;
	end_wait(waiter->lane, waiter, false);
}

static void on_handover(evutil_socket_t fd, short what, void *argument)
{
	struct tp_lane *lane = argument;

	(void)fd, (void)what;
	if (!lane->is_held && !TAILQ_EMPTY(&lane->waiters))
		end_wait(lane, TAILQ_FIRST(&lane->waiters), true);
}

struct tp_lane *tp_lane_create(struct event_base *loop)
{
	struct tp_lane *lane = tp_allocate(1, sizeof(*lane));

	lane->loop = loop;
	lane->handover = evtimer_new(loop, on_handover, lane);
	TAILQ_INIT(&lane->waiters);
	return lane;
}

void tp_lane_clear(struct tp_lane *lane)
{
	for (struct waiter *waiter = TAILQ_FIRST(&lane->waiters), *next; waiter; waiter = next) {
		next = TAILQ_NEXT(waiter, link);
		end_wait(lane, waiter, false);
	}
}

void tp_lane_destroy(struct tp_lane *lane)
{
	event_free(lane->handover);
	free(lane);
}

void tp_lane_enter(struct tp_lane *lane, tp_lane_turn *turn, void *context)
{
	if (tp_lane_is_free(lane)) {
		lane->is_held = true;
		turn(true, context);
		return;
	}
	if (lane->waiter_count == TP_LANE_MAX_WAITING) {
		turn(false, context);
		return;
	}

	struct waiter *waiter = tp_allocate(1, sizeof(*waiter));

	*waiter = (struct waiter){
		.lane = lane,
		.deadline = evtimer_new(lane->loop, on_deadline, waiter),
		.turn = turn,
		.context = context,
	};
	evtimer_add(waiter->deadline, &(struct timeval){.tv_sec = TP_LANE_MAX_WAIT_SECONDS});
	TAILQ_INSERT_TAIL(&lane->waiters, waiter, link);
	lane->waiter_count++;
}

void tp_lane_leave(struct tp_lane *lane)
{
	lane->is_held = false;
	evtimer_add(lane->handover, &(struct timeval){0});
}

bool tp_lane_is_free(const struct tp_lane *lane)
{
	return !lane->is_held && TAILQ_EMPTY(&lane->waiters);
}
