/* The planner, on machines that are made up. */
#include "dice.h"
#include "runtime/cores.h"
#include "unit.h"

#include <stdio.h>
#include <string.h>

#define CPUS(...) \
	{ \
		(unsigned[]){__VA_ARGS__}, sizeof((unsigned[]){__VA_ARGS__}) / sizeof(unsigned) \
	}
#define AUTOMATIC ((struct tp_dataplane_config){0})

static struct tp_topology machine;
static struct tp_core_plan plan;
static struct tp_error error;

/* Numbered as Linux does: the first thread of every core, socket by socket, and then the second. */
static void build_machine(unsigned sockets, unsigned cores_each, unsigned threads)
{
	unsigned cores = sockets * cores_each;

	machine = (struct tp_topology){0};
	for (unsigned cpu = 0; cpu < CPU_SETSIZE; cpu++)
		machine.cpus[cpu].core = cpu;
	for (unsigned cpu = 0; cpu < cores * threads; cpu++) {
		machine.cpus[cpu] = (struct tp_cpu_place){cpu % cores, cpu % cores / cores_each};
		CPU_SET(cpu, &machine.online);
	}
	machine.allowed = machine.online;
}

static void add_card(unsigned node)
{
	machine.ports[machine.port_count++] = (struct tp_port_place){true, true, node, 0};
}

static cpu_set_t cpus_from(unsigned first, unsigned last)
{
	cpu_set_t set = {0};

	for (unsigned cpu = first; cpu <= last; cpu++)
		CPU_SET(cpu, &set);
	return set;
}

/* As in "7e 6s 5es": each core's CPU and roles. */
static const char *plan_text(void)
{
	static char text[512];
	int length = 0;

	for (unsigned i = 0; i < plan.count; i++)
		length += sprintf(text + length, "%s%u%s%s", i > 0 ? " " : "", plan.cores[i].cpu,
				  plan.cores[i].express ? "e" : "", plan.cores[i].slow ? "s" : "");
	return text;
}

static const char *planned(struct tp_dataplane_config config)
{
	return tp_cores_plan(&config, &machine, &plan, &error) ? plan_text() : error.text;
}

static void small_machines_keep_a_core_for_management_if_they_can(UNUSED void **state)
{
	static const char *const plans[] = {"0es", "1es", "2e 1s", "3e 2s"};

	for (unsigned cpus = 1; cpus <= 4; cpus++) {
		build_machine(1, cpus, 1);
		assert_string_equal(planned(AUTOMATIC), plans[cpus - 1]);
		assert_true(CPU_ISSET(0, &plan.housekeeping));
	}
	build_machine(1, 1, 2);
	assert_string_equal(planned(AUTOMATIC), "1es");
	build_machine(1, 2, 2);
	assert_string_equal(planned(AUTOMATIC), "3es");
	assert_false(CPU_ISSET(1, &plan.housekeeping));
}

static void cards_on_one_socket_are_served_from_it(UNUSED void **state)
{
	build_machine(2, 16, 2);
	add_card(0);
	add_card(0);
	assert_string_equal(planned(AUTOMATIC), "47e 46s 45e 44e 43e");
	assert_int_equal(tp_cores_nodes(&plan), tp_node_alone(0));
	assert_int_equal(CPU_COUNT(&plan.housekeeping), 64 - 2 * 5);
}

static void each_socket_polls_its_own_card(UNUSED void **state)
{
	build_machine(2, 8, 1);
	add_card(1);
	add_card(0);
	assert_string_equal(planned(AUTOMATIC), "7e 6s 15e 14s 5e 13e");
	assert_int_equal(tp_cores_near(&plan, 0), 1 << 2 | 1 << 5);
	assert_int_equal(tp_cores_near(&plan, 1), 1 << 0 | 1 << 4);
	assert_int_equal(tp_cores_port_node(&plan, 0), 1);
}

static void a_card_whose_socket_is_not_allowed_is_polled_by_all(UNUSED void **state)
{
	build_machine(2, 4, 1);
	machine.allowed = cpus_from(0, 3);
	add_card(0);
	add_card(1);
	assert_string_equal(planned(AUTOMATIC), "3e 2s 1e");
	assert_int_equal(tp_cores_near(&plan, 1), tp_cores_express(&plan));
}

static void a_virtual_port_means_one_express_core(UNUSED void **state)
{
	build_machine(2, 8, 1);
	machine.port_count = 1;
	assert_string_equal(planned(AUTOMATIC), "15e 14s");
	add_card(0);
	assert_string_equal(planned(AUTOMATIC), "7e 6s");
	assert_int_equal(tp_cores_port_node(&plan, 0), 0);
}

static void only_an_automatic_plan_shrinks_to_the_queues(UNUSED void **state)
{
	build_machine(2, 8, 1);
	add_card(0);
	add_card(1);
	planned(AUTOMATIC);
	tp_cores_fit(&plan, 2);
	assert_string_equal(plan_text(), "7e 6s 15e 14s");
	tp_cores_fit(&plan, 1);
	assert_string_equal(plan_text(), "7e 6s");
	assert_true(plan.express_count == 1 && plan.slow_count == 1);
	planned((struct tp_dataplane_config){.express_cpus = CPUS(1, 2)});
	tp_cores_fit(&plan, 1);
	assert_int_equal(plan.express_count, 2);
}

static void a_node_with_isolated_cpus_gives_only_those(UNUSED void **state)
{
	build_machine(2, 8, 1);
	machine.isolated = cpus_from(2, 4);
	assert_string_equal(planned(AUTOMATIC), "4e 3s");
	assert_false(CPU_ISSET(2, &plan.housekeeping));
	add_card(0);
	add_card(0);
	add_card(1);
	assert_string_equal(planned(AUTOMATIC), "4e 3s 15e 14s 2e 13e");
}

static void cpus_may_have_high_numbers(UNUSED void **state)
{
	build_machine(2, 256, 2);
	add_card(1);
	assert_string_equal(planned(AUTOMATIC), "1023e 1022s 1021e");
}

static void configured_lists_are_followed_and_completed(UNUSED void **state)
{
	build_machine(1, 2, 1);
	assert_string_equal(planned((struct tp_dataplane_config){CPUS(0), CPUS(0), 0, false}),
			    "0es");
	assert_string_equal(planned((struct tp_dataplane_config){.express_cpus = CPUS(1)}),
			    "1e 0s");
	assert_string_equal(planned((struct tp_dataplane_config){.slow_cpus = CPUS(0, 1)}),
			    "0es 1s");
	build_machine(2, 4, 2);
	add_card(0);
	assert_string_equal(planned((struct tp_dataplane_config){.slow_cpus = CPUS(3)}), "3s 10e");
	assert_string_equal(planned((struct tp_dataplane_config){.express_cpus = CPUS(7, 15)}),
			    "7e 15e 14s");
}

/* As in "0 1": the slow cores that open sessions for the express core at this place. */
static const char *openers_text(unsigned express)
{
	static char text[64];
	uint8_t openers[TP_MAX_CORES];
	unsigned count = tp_cores_openers(&plan, express, openers);
	int length = 0;

	for (unsigned i = 0; i < count; i++)
		length += sprintf(text + length, "%s%u", i > 0 ? " " : "", openers[i]);
	return text;
}

static void sessions_are_opened_nearby_and_no_slow_core_is_left_out(UNUSED void **state)
{
	build_machine(2, 8, 1);
	planned((struct tp_dataplane_config){.express_cpus = CPUS(1, 9),
					     .slow_cpus = CPUS(2, 10, 11)});
	assert_string_equal(openers_text(0), "0");
	assert_string_equal(openers_text(1), "1 2");
	planned((struct tp_dataplane_config){.express_cpus = CPUS(1), .slow_cpus = CPUS(1, 10)});
	assert_string_equal(openers_text(0), "0 1");
	planned((struct tp_dataplane_config){.express_cpus = CPUS(1, 9), .slow_cpus = CPUS(2, 3)});
	assert_string_equal(openers_text(1), "0 1");
	planned((struct tp_dataplane_config){.express_cpus = CPUS(1, 2), .slow_cpus = CPUS(1, 2)});
	assert_string_equal(openers_text(0), "0");
	assert_string_equal(openers_text(1), "1");
}

static void a_cpu_that_is_not_there_is_named_with_its_place(UNUSED void **state)
{
	build_machine(1, 4, 1);
	CPU_CLR(2, &machine.online);
	assert_string_equal(planned((struct tp_dataplane_config){.slow_cpus = CPUS(0, 100000)}),
			    "dataplane.slow-cpus[1]: this machine has no CPU 100000, only 0 to 3");
	assert_string_equal(planned((struct tp_dataplane_config){.express_cpus = CPUS(2)}),
			    "dataplane.express-cpus[0]: CPU 2 is offline");
}

static void roll_machine(void)
{
	unsigned sockets = 1 + roll_below(4), allowed_percent = 1 + roll_below(150);
	unsigned isolated_percent = roll_below(2) * roll_below(100);

	build_machine(sockets, 1 + roll_below(12), 1 + roll_below(2));

	unsigned count = CPU_COUNT(&machine.online), always = roll_below(count);

	for (unsigned cpu = 0; cpu < count; cpu++) {
		if (cpu != always && roll_below(100) >= allowed_percent)
			CPU_CLR(cpu, &machine.allowed);
		if (roll_below(100) < isolated_percent)
			CPU_SET(cpu, &machine.isolated);
	}
	for (unsigned cards = roll_below(7); cards > 0; cards--)
		add_card(roll_below(sockets));
}

/* The physical cores of these CPUs, on one node or, for TP_MAX_NODES, on all. */
static cpu_set_t cores_of(const cpu_set_t *cpus, unsigned node)
{
	cpu_set_t cores = {0};

	for (unsigned cpu = 0; cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET(cpu, cpus) &&
		    (node == TP_MAX_NODES || machine.cpus[cpu].node == node))
			CPU_SET(machine.cpus[cpu].core, &cores);
	return cores;
}

static void assert_cores_are_apart(void)
{
	cpu_set_t pollers = {0}, allowed = cores_of(&machine.allowed, TP_MAX_NODES);
	cpu_set_t management = cores_of(&plan.housekeeping, TP_MAX_NODES);

	for (unsigned i = 0; i < plan.count; i++) {
		struct tp_cpu_place place = machine.cpus[plan.cores[i].cpu];

		assert_true(CPU_ISSET(plan.cores[i].cpu, &machine.allowed));
		assert_int_equal(plan.cores[i].node, place.node);
		assert_false(CPU_ISSET(place.core, &pollers));
		assert_true(CPU_COUNT(&allowed) == 1 || !CPU_ISSET(place.core, &management));
		CPU_SET(place.core, &pollers);
	}
	assert_true(CPU_COUNT(&management) > 0);
}

/* Of two cores on a node, management can have taken only one. */
static void assert_ports_are_polled_nearby(void)
{
	tp_core_set busy = machine.port_count > 0 ? 0 : tp_cores_express(&plan);

	for (unsigned port = 0; port < machine.port_count; port++) {
		tp_core_set pollers = tp_cores_near(&plan, port);
		cpu_set_t local = cores_of(&machine.allowed, machine.ports[port].node);

		assert_int_not_equal(pollers, 0);
		for (unsigned i = 0; i < plan.count && CPU_COUNT(&local) >= 2; i++)
			assert_true(!(pollers >> i & 1) ||
				    plan.cores[i].node == machine.ports[port].node);
		busy |= pollers;
	}
	assert_int_equal(busy, tp_cores_express(&plan));
}

static void every_plan_keeps_the_rules(UNUSED void **state)
{
	for (unsigned i = 0; i < 500; i++) {
		roll_machine();
		assert_true(tp_cores_plan(&AUTOMATIC, &machine, &plan, &error));
		assert_in_range(plan.express_count, 1, machine.port_count * 2 + 1);
		assert_in_range(plan.slow_count, 1, plan.express_count);
		assert_cores_are_apart();
		assert_ports_are_polled_nearby();
		tp_cores_fit(&plan, 1);
		assert_true(plan.express_count == 1 && plan.slow_count == 1);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(small_machines_keep_a_core_for_management_if_they_can),
		cmocka_unit_test(cards_on_one_socket_are_served_from_it),
		cmocka_unit_test(each_socket_polls_its_own_card),
		cmocka_unit_test(a_card_whose_socket_is_not_allowed_is_polled_by_all),
		cmocka_unit_test(a_virtual_port_means_one_express_core),
		cmocka_unit_test(only_an_automatic_plan_shrinks_to_the_queues),
		cmocka_unit_test(a_node_with_isolated_cpus_gives_only_those),
		cmocka_unit_test(cpus_may_have_high_numbers),
		cmocka_unit_test(configured_lists_are_followed_and_completed),
		cmocka_unit_test(sessions_are_opened_nearby_and_no_slow_core_is_left_out),
		cmocka_unit_test(a_cpu_that_is_not_there_is_named_with_its_place),
		cmocka_unit_test(every_plan_keeps_the_rules),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
