/* The loop of one polling CPU, which plays an express core, a slow core, or both. */
#pragma once

#include "pipeline/pipeline.h"
#include "runtime/clock.h"
#include "runtime/ports.h"

struct tp_worker {
	_Alignas(64) struct tp_pipeline *pipeline;
	const struct tp_ports *ports;
	struct tp_express *express; /* Either may be NULL. */
	struct tp_slow *slow;
	unsigned core; /* Its place in the plan. */
	unsigned turns_behind;
	struct tp_clock clock;
	uint64_t now_ms, busy_cycles; /* For housekeeping to read. */
	bool spins;
	bool must_stop; /* Set by housekeeping. */
};

void tp_worker_init(struct tp_worker *worker, struct tp_pipeline *pipeline,
		    const struct tp_ports *ports, unsigned core);
/* Polls everything once, and returns whether there was anything to do. */
bool tp_worker_turn(struct tp_worker *worker, uint64_t now_ms);
/* Turns until `must_stop`. For rte_eal_remote_launch, with the worker as argument. */
int tp_worker_run(void *argument);
