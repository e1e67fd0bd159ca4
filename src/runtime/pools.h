/* The packet buffers: one pool on each NUMA node that has ports. They last as long as DPDK does.
 *
 * A buffer may wait anywhere in the pipeline and in any port's transmit queues, so each pool is
 * large enough to fill all of those and still refill its own ports. */
#pragma once

#include "runtime/cores.h"

#include <rte_mempool.h>

struct tp_pools {
	/* Ports on one node share a pool. The first is there even without ports. */
	struct rte_mempool *of_port[TP_MAX_PORTS];
};

struct tp_pool_needs {
	const struct tp_config *config;
	const struct tp_core_plan *plan;
	unsigned in_pipeline; /* How many buffers the pipeline can hold on to. */
};

struct tp_pools_usage {
	uint64_t total, in_use;
};

/* How much of DPDK's heap the pools will take. */
size_t tp_pools_size(const struct tp_pool_needs *needs);
bool tp_pools_create(struct tp_pools *pools, const struct tp_pool_needs *needs,
		     struct tp_error *error);
/* From any thread. It is exact only while no buffer moves. */
struct tp_pools_usage tp_pools_usage(const struct tp_pools *pools);
