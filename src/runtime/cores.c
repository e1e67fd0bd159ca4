#include "runtime/cores.h"

#include "config/planned_cpus.h"

#include <limits.h>
#include <string.h>
#include <sys/param.h>

_Static_assert(TP_MAX_CORES <= 64 && TP_MAX_NODES <= 64, "sets of them are one word");

enum {
	NO_CPU = CPU_SETSIZE,
	ANY_NODE = TP_MAX_NODES,
};

struct planner {
	const struct tp_topology *topology;
	struct tp_core_plan *plan;
	cpu_set_t free; /* CPUs that may still become pollers. */
};

static void remove_threads_of(const struct tp_topology *topology, unsigned cpu, cpu_set_t *set)
{
	for (unsigned other = 0; other < CPU_SETSIZE; other++)
		if (topology->cpus[other].core == topology->cpus[cpu].core)
			CPU_CLR(other, set);
}

static bool is_free_on(const struct planner *planner, unsigned cpu, unsigned node)
{
	return CPU_ISSET(cpu, &planner->free) &&
	       (node == ANY_NODE || planner->topology->cpus[cpu].node == node);
}

static unsigned count_free_cores(const struct planner *planner, unsigned node)
{
	cpu_set_t cores = {0};

	for (unsigned cpu = 0; cpu < CPU_SETSIZE; cpu++)
		if (is_free_on(planner, cpu, node))
			CPU_SET(planner->topology->cpus[cpu].core, &cores);
	return (unsigned)CPU_COUNT(&cores);
}

/* The last isolated one, or else the last: the kernel's own work gathers on the first. */
static unsigned best_free_cpu(const struct planner *planner, unsigned node)
{
	const cpu_set_t *isolated = &planner->topology->isolated;
	unsigned best = NO_CPU;

	for (unsigned cpu = 0; cpu < CPU_SETSIZE; cpu++)
		if (is_free_on(planner, cpu, node) &&
		    (best == NO_CPU || CPU_ISSET(cpu, isolated) || !CPU_ISSET(best, isolated)))
			best = cpu;
	return best;
}

static struct tp_core_roles *core_on(struct planner *planner, unsigned cpu)
{
	struct tp_core_plan *plan = planner->plan;

	for (unsigned i = 0; i < plan->count; i++)
		if (plan->cores[i].cpu == cpu)
			return &plan->cores[i];
	remove_threads_of(planner->topology, cpu, &planner->free);
	plan->cores[plan->count] =
		(struct tp_core_roles){.cpu = cpu, .node = planner->topology->cpus[cpu].node};
	return &plan->cores[plan->count++];
}

/* NULL if the node has no free CPU, or the plan no room. */
static struct tp_core_roles *new_core(struct planner *planner, unsigned node)
{
	unsigned cpu = best_free_cpu(planner, node);

	return cpu != NO_CPU && planner->plan->count < TP_MAX_CORES ? core_on(planner, cpu) : NULL;
}

static bool can_be_served_locally(const struct planner *planner, struct tp_port_place port)
{
	return port.has_node && count_free_cores(planner, port.node) > 0;
}

/* The node that serves the ports which no other does. */
static unsigned home_node(const struct planner *planner)
{
	const struct tp_topology *topology = planner->topology;
	unsigned cpu = best_free_cpu(planner, ANY_NODE);

	for (unsigned port = 0; port < topology->port_count; port++)
		if (can_be_served_locally(planner, topology->ports[port]))
			return topology->ports[port].node;
	return cpu != NO_CPU ? topology->cpus[cpu].node : 0;
}

/* How much pollers would miss a CPU: most if it is isolated, and then if it is near a port, above
 * all as the only core there. */
static unsigned worth_to_pollers(const struct planner *planner, unsigned cpu)
{
	const struct tp_topology *topology = planner->topology;
	unsigned node = topology->cpus[cpu].node;
	bool has_port = false;

	for (unsigned port = 0; port < topology->port_count; port++)
		has_port |= topology->ports[port].has_node && topology->ports[port].node == node;
	return 4 * !!CPU_ISSET(cpu, &topology->isolated) + has_port +
	       (has_port && count_free_cores(planner, node) == 1);
}

static void leave_a_core_for_management(struct planner *planner)
{
	unsigned chosen = NO_CPU, least = UINT_MAX;

	if (count_free_cores(planner, ANY_NODE) < 2)
		return;
	for (unsigned cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		unsigned worth =
			CPU_ISSET(cpu, &planner->free) ? worth_to_pollers(planner, cpu) : UINT_MAX;

		if (worth < least) {
			least = worth;
			chosen = cpu;
		}
	}
	remove_threads_of(planner->topology, chosen, &planner->free);
}

/* One poller that the kernel interrupts holds up its share of the flows, so a node that has
 * isolated CPUs gives only those. */
static void keep_to_isolated_cpus(struct planner *planner)
{
	const struct tp_topology *topology = planner->topology;
	tp_nodes with_isolated = 0;

	for (unsigned cpu = 0; cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET(cpu, &planner->free) && CPU_ISSET(cpu, &topology->isolated))
			with_isolated |= tp_node_alone(topology->cpus[cpu].node);
	for (unsigned cpu = 0; cpu < CPU_SETSIZE; cpu++)
		if (with_isolated & tp_node_alone(topology->cpus[cpu].node) &&
		    !CPU_ISSET(cpu, &topology->isolated))
			CPU_CLR(cpu, &planner->free);
}

/* Each express core takes a queue on every port. How many a virtual port has is up to its peer,
 * and only one is certain. */
static bool may_have_many_queues(const struct tp_topology *topology)
{
	for (unsigned port = 0; port < topology->port_count; port++)
		if (!topology->ports[port].is_card)
			return false;
	return topology->port_count > 0;
}

/* Each count is a power of two, so that a card's table of queues divides evenly. */
static void count_express_cores(const struct planner *planner, unsigned counts[TP_MAX_NODES])
{
	const struct tp_topology *topology = planner->topology;
	unsigned home = home_node(planner);

	if (!may_have_many_queues(topology)) {
		counts[home] = 1;
		return;
	}
	for (unsigned i = 0; i < topology->port_count; i++) {
		struct tp_port_place port = topology->ports[i];

		counts[can_be_served_locally(planner, port) ? port.node : home] +=
			TP_EXPRESS_PER_CARD * (1 + port.further_links);
	}
	for (unsigned node = 0; node < TP_MAX_NODES; node++) {
		unsigned beside_slow = MAX(count_free_cores(planner, node), 2) - 1;

		counts[node] = MIN(counts[node], MIN(beside_slow, TP_MOST_EXPRESS_PER_NODE));
		while (__builtin_popcount(counts[node]) > 1)
			counts[node]--;
	}
}

/* Every node gets its first express core and its slow core before any gets more, so that the plan
 * can be cut short. */
static void plan_every_core(struct planner *planner)
{
	unsigned counts[TP_MAX_NODES] = {0};

	leave_a_core_for_management(planner);
	keep_to_isolated_cpus(planner);
	count_express_cores(planner, counts);
	for (unsigned round = 0; round < TP_MOST_EXPRESS_PER_NODE; round++) {
		for (unsigned node = 0; node < TP_MAX_NODES; node++) {
			struct tp_core_roles *core =
				round < counts[node] ? new_core(planner, node) : NULL;

			if (!core)
				continue;
			core->express = true;
			if (round == 0)
				(new_core(planner, node) ?: core)->slow = true;
		}
	}
}

/* For a role that is left open. With no CPU to spare, the first core takes both roles. */
static struct tp_core_roles *spare_core(struct planner *planner, unsigned node)
{
	return new_core(planner, node) ?: new_core(planner, ANY_NODE) ?: &planner->plan->cores[0];
}

static void follow_lists(struct planner *planner, const struct tp_dataplane_config *config)
{
	for (size_t i = 0; i < config->express_cpus.count; i++)
		core_on(planner, config->express_cpus.cpus[i])->express = true;
	for (size_t i = 0; i < config->slow_cpus.count; i++)
		core_on(planner, config->slow_cpus.cpus[i])->slow = true;
	if (config->express_cpus.count == 0)
		spare_core(planner, home_node(planner))->express = true;
	if (config->slow_cpus.count == 0)
		spare_core(planner, planner->plan->cores[0].node)->slow = true;
}

static void remove_unless_last(cpu_set_t *set, const cpu_set_t *unwanted)
{
	cpu_set_t rest = *set;

	tp_cpus_remove(&rest, unwanted);
	if (CPU_COUNT(&rest) > 0)
		*set = rest;
}

/* As far as it can, housekeeping keeps off the pollers, their siblings and isolated CPUs. */
static void place_housekeeping(const struct tp_topology *topology, struct tp_core_plan *plan)
{
	cpu_set_t pollers = {0}, siblings = topology->allowed, quiet = topology->allowed;

	for (unsigned i = 0; i < plan->count; i++) {
		CPU_SET(plan->cores[i].cpu, &pollers);
		remove_threads_of(topology, plan->cores[i].cpu, &quiet);
	}
	tp_cpus_remove(&siblings, &quiet);
	plan->housekeeping = topology->allowed;
	remove_unless_last(&plan->housekeeping, &pollers);
	remove_unless_last(&plan->housekeeping, &siblings);
	remove_unless_last(&plan->housekeeping, &topology->isolated);
}

static bool check_cpus(const struct tp_cpu_list *list, const char *key, const cpu_set_t *online,
		       struct tp_error *error)
{
	unsigned last = CPU_SETSIZE - 1;

	while (last > 0 && !CPU_ISSET(last, online))
		last--;
	for (size_t i = 0; i < list->count; i++) {
		unsigned cpu = list->cpus[i];

		if (cpu > last)
			return tp_fail(
				error,
				"dataplane.%s[%zu]: this machine has no CPU %u, only 0 to %u", key,
				i, cpu, last);
		if (!CPU_ISSET(cpu, online))
			return tp_fail(error, "dataplane.%s[%zu]: CPU %u is offline", key, i, cpu);
	}
	return true;
}

bool tp_cores_plan(const struct tp_dataplane_config *config, const struct tp_topology *topology,
		   struct tp_core_plan *plan, struct tp_error *error)
{
	struct planner planner = {topology, plan, topology->allowed};

	if (!check_cpus(&config->express_cpus, "express-cpus", &topology->online, error) ||
	    !check_cpus(&config->slow_cpus, "slow-cpus", &topology->online, error))
		return false;

	*plan = (struct tp_core_plan){
		.is_automatic = config->express_cpus.count + config->slow_cpus.count == 0,
	};
	memcpy(plan->ports, topology->ports, sizeof(plan->ports));
	if (plan->is_automatic)
		plan_every_core(&planner);
	else
		follow_lists(&planner, config);
	for (unsigned i = 0; i < plan->count; i++) {
		plan->express_count += plan->cores[i].express;
		plan->slow_count += plan->cores[i].slow;
	}
	place_housekeeping(topology, plan);
	return true;
}

void tp_cores_fit(struct tp_core_plan *plan, unsigned most_queues)
{
	while (plan->is_automatic && plan->express_count > MAX(most_queues, 1)) {
		const struct tp_core_roles *last = &plan->cores[--plan->count];

		plan->express_count -= last->express;
		plan->slow_count -= last->slow;
	}
}

static tp_core_set express_on(const struct tp_core_plan *plan, unsigned node)
{
	tp_core_set cores = 0;

	for (unsigned i = 0; i < plan->count; i++)
		if (plan->cores[i].express && (node == ANY_NODE || plan->cores[i].node == node))
			cores |= (tp_core_set)1 << i;
	return cores;
}

tp_core_set tp_cores_express(const struct tp_core_plan *plan)
{
	return express_on(plan, ANY_NODE);
}

tp_core_set tp_cores_near(const struct tp_core_plan *plan, unsigned port)
{
	const struct tp_port_place *place = &plan->ports[port];

	return express_on(plan, place->has_node ? place->node : ANY_NODE) ?: tp_cores_express(plan);
}

unsigned tp_cores_port_node(const struct tp_core_plan *plan, unsigned port)
{
	if (plan->ports[port].has_node)
		return plan->ports[port].node;
	return plan->cores[__builtin_ctzll(tp_cores_express(plan))].node;
}

tp_nodes tp_cores_nodes(const struct tp_core_plan *plan)
{
	tp_nodes nodes = 0;

	for (unsigned i = 0; i < plan->count; i++)
		nodes |= tp_node_alone(plan->cores[i].node);
	return nodes;
}

static bool has_express_on(const struct tp_core_plan *plan, unsigned node)
{
	for (unsigned i = 0; i < plan->count; i++)
		if (plan->cores[i].express && plan->cores[i].node == node)
			return true;
	return false;
}

/* Where every core has both roles, the ports have already spread the flows. Otherwise a slow core
 * serves its own node, or all of them if that has no express core. */
static bool opens_for(const struct tp_core_plan *plan, unsigned slow, unsigned express)
{
	unsigned node = plan->cores[slow].node;

	if (plan->express_count == plan->count && plan->slow_count == plan->count)
		return slow == express;
	return node == plan->cores[express].node || !has_express_on(plan, node);
}

unsigned tp_cores_openers(const struct tp_core_plan *plan, unsigned express, uint8_t *openers)
{
	unsigned count = 0;

	for (unsigned i = 0, slow = 0; i < plan->count; slow += plan->cores[i++].slow)
		if (plan->cores[i].slow && opens_for(plan, i, express))
			openers[count++] = (uint8_t)slow;
	if (count == 0)
		for (; count < plan->slow_count; count++)
			openers[count] = (uint8_t)count;
	return count;
}
