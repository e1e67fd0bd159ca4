/* Lets tasks run one at a time, in the order in which they came. Both the number of those that
 * wait and the time for which they do are bounded. */
#pragma once

#include <event2/event.h>
#include <stdbool.h>

struct tp_lane;

enum {
	TP_LANE_MAX_WAITING = 64,
	TP_LANE_MAX_WAIT_SECONDS = 30,
};

/* A task that is admitted holds the lane until it leaves. */
typedef void tp_lane_turn(bool is_admitted, void *context);

struct tp_lane *tp_lane_create(struct event_base *loop);
/* Turns away the tasks that wait. */
void tp_lane_clear(struct tp_lane *lane);
/* The lane must be empty. */
void tp_lane_destroy(struct tp_lane *lane);

/* Runs `turn` exactly once, perhaps before it returns. */
void tp_lane_enter(struct tp_lane *lane, tp_lane_turn *turn, void *context);
void tp_lane_leave(struct tp_lane *lane);
bool tp_lane_is_free(const struct tp_lane *lane);
