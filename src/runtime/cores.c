#include "runtime/cores.h"

#include <unistd.h>

static struct tp_core_roles *core_on(struct tp_core_plan *plan, unsigned cpu)
{
	for (unsigned i = 0; i < plan->count; i++)
		if (plan->cores[i].cpu == cpu)
			return &plan->cores[i];
	CPU_CLR(cpu, &plan->housekeeping);
	plan->cores[plan->count].cpu = cpu;
	return &plan->cores[plan->count++];
}

/* The last CPU that has no role yet. With none, the first core takes both roles. */
static struct tp_core_roles *spare_core(struct tp_core_plan *plan)
{
	for (unsigned cpu = CPU_SETSIZE; plan->count < TP_MAX_CORES && cpu-- > 0;)
		if (CPU_ISSET(cpu, &plan->housekeeping))
			return core_on(plan, cpu);
	return &plan->cores[0];
}

static bool check_cpus(const struct tp_cpu_list *list, const char *key, struct tp_error *error)
{
	long present = sysconf(_SC_NPROCESSORS_CONF);

	for (size_t i = 0; i < list->count; i++)
		if (list->cpus[i] >= present)
			return tp_fail(
				error,
				"dataplane.%s[%zu]: this machine has no CPU %u, only 0 to %ld", key,
				i, list->cpus[i], present - 1);
	return true;
}

bool tp_cores_plan(const struct tp_dataplane_config *config, const cpu_set_t *allowed,
		   struct tp_core_plan *plan, struct tp_error *error)
{
	if (!check_cpus(&config->express_cpus, "express-cpus", error) ||
	    !check_cpus(&config->slow_cpus, "slow-cpus", error))
		return false;

	*plan = (struct tp_core_plan){.housekeeping = *allowed};
	for (size_t i = 0; i < config->express_cpus.count; i++)
		core_on(plan, config->express_cpus.cpus[i])->express = true;
	for (size_t i = 0; i < config->slow_cpus.count; i++)
		core_on(plan, config->slow_cpus.cpus[i])->slow = true;
	if (config->express_cpus.count == 0)
		spare_core(plan)->express = true;
	if (config->slow_cpus.count == 0)
		spare_core(plan)->slow = true;

	for (unsigned i = 0; i < plan->count; i++) {
		plan->express_count += plan->cores[i].express;
		plan->slow_count += plan->cores[i].slow;
	}
	if (CPU_COUNT(&plan->housekeeping) == 0)
		plan->housekeeping = *allowed;
	return true;
}
