/* Which CPU does what, and which ports it polls. The plan is plain data that the caller owns, and
 * making it takes no DPDK. docs/ports.md gives the rules. */
#pragma once

#include "base/error.h"
#include "runtime/memory.h"
#include "runtime/topology.h"
#include "turnpike/counters.h"

struct tp_core_plan {
	struct tp_core_roles cores[TP_MAX_CORES];
	unsigned count, express_count, slow_count;
	cpu_set_t
		housekeeping; /* CPUs that do not poll, or all that are allowed if none is left. */
	struct tp_port_place ports[TP_MAX_PORTS];
	bool is_automatic; /* No CPU was configured. */
};

/* A bit for each place in a plan. */
typedef uint64_t tp_core_set;

bool tp_cores_plan(const struct tp_dataplane_config *config, const struct tp_topology *topology,
		   struct tp_core_plan *plan, struct tp_error *error);
/* For when the drivers have told how many queues they have: an automatic plan gives up its last
 * cores until it has no more express cores than that. The others keep their places. */
void tp_cores_fit(struct tp_core_plan *plan, unsigned most_queues);

tp_core_set tp_cores_express(const struct tp_core_plan *plan);
/* The express cores on a port's node, or all of them if it has none. */
tp_core_set tp_cores_near(const struct tp_core_plan *plan, unsigned port);
/* Where a port's buffers belong: on its own node, or else on the first express core's. */
unsigned tp_cores_port_node(const struct tp_core_plan *plan, unsigned port);
/* The nodes that have a core. */
tp_nodes tp_cores_nodes(const struct tp_core_plan *plan);
/* The slow cores, counted among those, that open the sessions of the express core at this place.
 * Returns how many. */
unsigned tp_cores_openers(const struct tp_core_plan *plan, unsigned express, uint8_t *openers);
