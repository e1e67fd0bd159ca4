#include "control/outputs/samples.h"

#include "base/heap.h"
#include "control/outputs/status.h"
#include "ipc/clock.h"

#include <stdlib.h>
#include <time.h>

enum {
	KEPT = 3600,
	MS_PER_SECOND = 1000,
};

static const char *const rate_names[TP_GAUGES] = {"packets", "bits",   "express", "slow",
						  "dropped", "opened", "sessions"};

struct sample {
	time_t time;
	bool is_known; /* A data plane ran throughout. */
	uint64_t values[TP_GAUGES];
};

struct tp_sampler {
	struct tp_monitor *monitor;
	struct event *timer;
	struct tp_gauges before;
	uint64_t before_ms;
	/* The first is from the clock, so that a later sampler's serials are higher. */
	json_int_t first_serial, count;
	struct sample samples[KEPT];
};

static void take_sample(evutil_socket_t fd, short what, void *argument)
{
	struct tp_sampler *sampler = argument;
	struct tp_gauges now = tp_read_gauges(tp_monitor_memory(sampler->monitor));
	uint64_t now_ms = tp_shared_clock_ms(), elapsed_ms = now_ms - sampler->before_ms;
	struct sample *sample = &sampler->samples[sampler->count++ % KEPT];

	(void)fd, (void)what;
	*sample = (struct sample){time(NULL),
				  now.started_ms != 0 &&
					  now.started_ms == sampler->before.started_ms &&
					  elapsed_ms > 0,
				  {0}};
	for (enum tp_gauge gauge = 0; sample->is_known && gauge < TP_GAUGE_SESSIONS; gauge++)
		if (now.values[gauge] > sampler->before.values[gauge])
			sample->values[gauge] =
				((now.values[gauge] - sampler->before.values[gauge]) *
					 MS_PER_SECOND +
				 elapsed_ms / 2) /
				elapsed_ms;
	sample->values[TP_GAUGE_SESSIONS] = now.values[TP_GAUGE_SESSIONS];
	sampler->before = now;
	sampler->before_ms = now_ms;
}

struct tp_sampler *tp_sampler_create(struct event_base *loop, struct tp_monitor *monitor)
{
	struct tp_sampler *sampler = tp_allocate(1, sizeof(*sampler));

	sampler->monitor = monitor;
	sampler->before = tp_read_gauges(tp_monitor_memory(monitor));
	sampler->before_ms = tp_shared_clock_ms();
	sampler->first_serial = (json_int_t)time(NULL) + 1;
	sampler->timer = event_new(loop, -1, EV_PERSIST, take_sample, sampler);
	evtimer_add(sampler->timer, &(struct timeval){.tv_sec = 1});
	return sampler;
}

void tp_sampler_destroy(struct tp_sampler *sampler)
{
	if (sampler)
		event_free(sampler->timer);
	free(sampler);
}

json_t *tp_sampler_report(const struct tp_sampler *sampler, json_int_t after)
{
	json_t *samples = json_array();

	for (json_int_t i = sampler && sampler->count > KEPT ? sampler->count - KEPT : 0;
	     sampler && i < sampler->count; i++) {
		const struct sample *sample = &sampler->samples[i % KEPT];

		if (sampler->first_serial + i <= after)
			continue;

		json_t *view = json_pack("{sI sI}", "serial", sampler->first_serial + i, "time",
					 (json_int_t)sample->time);

		for (enum tp_gauge gauge = 0; gauge < TP_GAUGES; gauge++)
			json_object_set_new_nocheck(
				view, rate_names[gauge],
				sample->is_known ? json_integer((json_int_t)(sample->values[gauge] &
									     INT64_MAX))
						 : json_null());
		json_array_append_new(samples, view);
	}
	return json_pack("{so}", "samples", samples);
}
