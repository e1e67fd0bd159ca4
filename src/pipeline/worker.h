/* The loop of one polling CPU, which plays an express core, a slow core, or both. */
#pragma once

#include "pipeline/pipeline.h"
#include "runtime/clock.h"
#include "runtime/ports.h"

/* A receive queue that a worker polls. */
struct tp_source {
	uint16_t device, queue;
	unsigned port;
};

struct tp_worker {
	_Alignas(64) struct tp_pipeline *pipeline;
	struct tp_express *express; /* Either may be NULL. */
	struct tp_slow *slow;
	unsigned core; /* Its place in the plan. */
	unsigned turns_behind;
	struct tp_clock clock;
	uint64_t now_ms, busy_cycles; /* For housekeeping to read. */
	bool spins;
	bool must_stop; /* Set by housekeeping. */
	unsigned source_count;
	unsigned shield_count, bundle_count;
	bool has_chores; /* It has either. */
	uint16_t transmit_queue;
	struct tp_source sources[TP_MAX_PORTS];
	/* Those of the ports whose first queue it polls. */
	struct tp_tended_shield {
		struct tp_shield *shield;
		unsigned port;
	} shields[TP_MAX_PORTS];
	/* Those that it polls. */
	struct tp_tended_bundle {
		const struct tp_bundle *bundle;
		uint16_t queue;
		unsigned port, active;
	} bundles[TP_MAX_PORTS];
	uint64_t tended_ms;
};

void tp_worker_init(struct tp_worker *worker, struct tp_pipeline *pipeline,
		    const struct tp_ports *ports, unsigned core);
/* Polls everything once, and returns whether there was anything to do. */
bool tp_worker_turn(struct tp_worker *worker, uint64_t now_ms);
/* What a pipeline on these ports has for its `transmit` outlet. */
unsigned tp_worker_transmit(const struct tp_pipeline *pipeline, const struct tp_ports *ports,
			    unsigned port, unsigned queue, struct rte_mbuf **mbufs, unsigned count);
/* Turns until `must_stop`. For rte_eal_remote_launch, with the worker as argument. */
int tp_worker_run(void *argument);
