#include "pipeline/access/keeper.h"

#include "base/log.h"
#include "pipeline/access/present.h"
#include "pipeline/query/query.h"

/* The calendar can jump, so no timer is set for a moment itself. */
static const struct timeval look_interval = {.tv_usec = 100000};

static uint64_t put_in_force(struct tp_pipeline *pipeline, const struct tp_sign_ins *sign_ins)
{
	return tp_people_change(pipeline,
				tp_people_create(sign_ins, time(NULL), &pipeline->table.secret),
				tp_query_patience);
}

bool tp_reload_sign_ins(struct tp_daemon *daemon, uint64_t *ended, struct tp_error *error)
{
	struct tp_sign_ins sign_ins;

	if (!tp_sign_ins_read(daemon->state_dir, &sign_ins, error))
		return false;
	*ended = put_in_force(daemon->pipeline, &sign_ins);
	tp_sign_ins_clear(&sign_ins);
	return true;
}

static void look_at_calendar(evutil_socket_t unused, short events, void *context)
{
	struct tp_pipeline *pipeline = context;

	(void)unused, (void)events;
	tp_schedules_follow(pipeline, time(NULL), tp_query_patience);
	if (time(NULL) >= tp_people_next_lapse(pipeline->people))
		put_in_force(pipeline, tp_people_all(pipeline->people));
}

struct event *tp_access_keeper_start(struct tp_daemon *daemon)
{
	struct tp_pipeline *pipeline = daemon->pipeline;
	struct event *timer = event_new(daemon->loop, -1, EV_PERSIST, look_at_calendar, pipeline);
	struct tp_error error;
	uint64_t ended;

	pipeline->calendar_s = time(NULL);
	tp_schedules_look(pipeline->snapshot, pipeline->calendar_s);
	if (!tp_reload_sign_ins(daemon, &ended, &error))
		tp_log("nobody is signed in: %s", error.text);
	event_add(timer, &look_interval);
	return timer;
}
