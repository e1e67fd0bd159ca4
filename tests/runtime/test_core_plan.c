#include "runtime/cores.h"
#include "unit.h"

#include <string.h>

static struct tp_core_plan plan;
static struct tp_error error;
static unsigned first_cpu[] = {0};

/* Plans among the CPUs below `allowed_count`. */
static bool make_plan(struct tp_dataplane_config config, unsigned allowed_count)
{
	cpu_set_t allowed;

	CPU_ZERO(&allowed);
	for (unsigned cpu = 0; cpu < allowed_count; cpu++)
		CPU_SET(cpu, &allowed);
	return tp_cores_plan(&config, &allowed, &plan, &error);
}

static void assert_core(unsigned place, struct tp_core_roles expected)
{
	assert_int_equal(plan.cores[place].cpu, expected.cpu);
	assert_int_equal(plan.cores[place].express, expected.express);
	assert_int_equal(plan.cores[place].slow, expected.slow);
}

static void by_default_the_last_two_cpus_poll_and_the_rest_keep_house(void **state UNUSED)
{
	assert_true(make_plan((struct tp_dataplane_config){0}, 8));
	assert_int_equal(plan.count, 2);
	assert_core(0, (struct tp_core_roles){7, .express = true});
	assert_core(1, (struct tp_core_roles){6, .slow = true});
	assert_int_equal(CPU_COUNT(&plan.housekeeping), 6);
	assert_false(CPU_ISSET(6, &plan.housekeeping) || CPU_ISSET(7, &plan.housekeeping));
}

static void a_single_cpu_does_everything(void **state UNUSED)
{
	assert_true(make_plan((struct tp_dataplane_config){0}, 1));
	assert_int_equal(plan.count, 1);
	assert_core(0, (struct tp_core_roles){0, true, true});
	assert_true(CPU_ISSET(0, &plan.housekeeping));
}

static void a_cpu_in_both_lists_is_one_core(void **state UNUSED)
{
	struct tp_dataplane_config config = {.express_cpus = {first_cpu, 1},
					     .slow_cpus = {first_cpu, 1}};

	assert_true(make_plan(config, 4));
	assert_true(plan.count == 1 && plan.express_count == 1 && plan.slow_count == 1);
	assert_core(0, (struct tp_core_roles){0, true, true});
}

static void a_role_that_is_left_open_gets_a_cpu_of_its_own(void **state UNUSED)
{
	assert_true(make_plan((struct tp_dataplane_config){.slow_cpus = {first_cpu, 1}}, 4));
	assert_core(0, (struct tp_core_roles){0, .slow = true});
	assert_core(1, (struct tp_core_roles){3, .express = true});
}

static void a_cpu_that_does_not_exist_is_named_with_its_place(void **state UNUSED)
{
	unsigned cpus[] = {0, 100000};

	assert_false(make_plan((struct tp_dataplane_config){.slow_cpus = {cpus, 2}}, 4));
	assert_non_null(strstr(error.text, "dataplane.slow-cpus[1]"));
	assert_non_null(strstr(error.text, "no CPU 100000"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(by_default_the_last_two_cpus_poll_and_the_rest_keep_house),
		cmocka_unit_test(a_single_cpu_does_everything),
		cmocka_unit_test(a_cpu_in_both_lists_is_one_core),
		cmocka_unit_test(a_role_that_is_left_open_gets_a_cpu_of_its_own),
		cmocka_unit_test(a_cpu_that_does_not_exist_is_named_with_its_place),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
