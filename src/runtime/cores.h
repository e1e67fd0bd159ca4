/* Which CPU does what. */
#pragma once

#include "base/error.h"
#include "config/model.h"
#include "turnpike/counters.h"

#include <sched.h>

struct tp_core_plan {
	struct tp_core_roles cores[TP_MAX_CORES];
	unsigned count, express_count, slow_count;
	cpu_set_t housekeeping; /* The CPUs that do not poll, or all of them if none is left. */
};

/* `allowed` are the CPUs from which to choose those that the configuration leaves open. */
bool tp_cores_plan(const struct tp_dataplane_config *config, const cpu_set_t *allowed,
		   struct tp_core_plan *plan, struct tp_error *error);
