/* The rates of each second of the last hour. They come from shared memory, so however many look at
 * them, the data plane does nothing for it.
 *
 * Ownership: the loop. */
#pragma once

#include "control/outputs/monitor.h"

struct tp_sampler;

/* Borrows its arguments. */
struct tp_sampler *tp_sampler_create(struct event_base *loop, struct tp_monitor *monitor);
/* Takes NULL. */
void tp_sampler_destroy(struct tp_sampler *sampler);
/* {samples}, the oldest first. Without a sampler there are none. */
json_t *tp_sampler_report(const struct tp_sampler *sampler, json_int_t after);
