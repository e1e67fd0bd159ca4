/* A thread that does slow work for an event loop, one job at a time and in order.
 *
 * Ownership: a job's context belongs to the thread while `work` runs, and to the loop otherwise. */
#pragma once

#include "base/error.h"

#include <event2/event.h>
#include <jansson.h>

struct tp_loop_worker;

typedef void tp_job_step(void *context);

struct tp_loop_worker *tp_loop_worker_create(struct event_base *loop, struct tp_error *error);
/* Runs every job to its end, also those that are added meanwhile. */
void tp_loop_worker_drain(struct tp_loop_worker *worker);
/* Drains it first. */
void tp_loop_worker_destroy(struct tp_loop_worker *worker);

/* Runs `work` on the thread, and then `done`, unless it is NULL, on the loop. The last
 * job's `done` may destroy the worker. */
void tp_loop_worker_add(struct tp_loop_worker *worker, tp_job_step *work, tp_job_step *done,
			void *context);
/* Like json_decref, for a value that may take long to free. Without a worker it is just that. */
void tp_loop_worker_release(struct tp_loop_worker *worker, json_t *value);
