/* The copy of the kernel's routes, in the orders of events that a real kernel makes only by chance.
 */
#include "pipeline/routing/feed_table.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum {
	PREFIXES = 100,
	NONE = 0,
};

static struct tp_feed_table *table;
static unsigned taught[TP_FAMILIES][PREFIXES + 1], refused; /* The interface of each. */

static void teach(void *context, struct tp_prefix prefix, const struct tp_lesson *lesson)
{
	(void)context;
	taught[prefix.address.family][prefix.address.value] =
		lesson ? lesson->via->interface : NONE;
}

static void refuse(void *context)
{
	(void)context;
	refused++;
}

static int set_up(void **state)
{
	(void)state;
	table = tp_feed_table_create(PREFIXES, (struct tp_feed_pupil){NULL, teach, refuse});
	return 0;
}

static int tear_down(void **state)
{
	(void)state;
	tp_feed_table_destroy(table);
	memset(taught, 0, sizeof(taught));
	refused = 0;
	return 0;
}

static const struct tp_kernel_route *route(enum tp_family family, unsigned number,
					   unsigned interface)
{
	static struct tp_kernel_route made;

	made = (struct tp_kernel_route){
		.key.prefix = {{number, family}, (uint8_t)tp_family_bits(family)},
		.lesson = {.origin = "bgp", .via_count = 1, .via = {{.interface = interface}}},
	};
	return &made;
}

static bool finish_dump(void)
{
	bool may_have_skipped = tp_feed_table_end_dump(table);

	while (!tp_feed_table_sweep(table, 1))
		;
	return may_have_skipped;
}

static void a_full_copy_refuses_until_there_is_room(void **state)
{
	(void)state;
	for (unsigned i = 0; i <= PREFIXES; i++)
		tp_feed_table_hear(table, TP_ROUTE_SET, route(TP_IPV4, i, 1));
	assert_int_equal(refused, 1);
	assert_int_equal(taught[TP_IPV4][PREFIXES], NONE);
	tp_feed_table_hear(table, TP_ROUTE_SET, route(TP_IPV4, 0, 2));
	assert_int_equal(taught[TP_IPV4][0], 2);
	tp_feed_table_hear(table, TP_ROUTE_REMOVED, route(TP_IPV4, 0, 2));
	tp_feed_table_hear(table, TP_ROUTE_SET, route(TP_IPV4, PREFIXES, 1));
	assert_int_equal(taught[TP_IPV4][PREFIXES], 1);
}

static void news_counts_at_once_and_outranks_a_dump(void **state)
{
	(void)state;
	tp_feed_table_begin_dump(table);
	tp_feed_table_hear(table, TP_ROUTE_SET, route(TP_IPV4, 1, 2));
	assert_int_equal(taught[TP_IPV4][1], 2);
	tp_feed_table_hear(table, TP_ROUTE_REMOVED, route(TP_IPV4, 2, 1));
	tp_feed_table_confirm(table, route(TP_IPV4, 1, 1));
	tp_feed_table_confirm(table, route(TP_IPV4, 2, 1));
	assert_false(finish_dump());
	assert_int_equal(taught[TP_IPV4][1], 2);
	assert_int_equal(taught[TP_IPV4][2], NONE);
}

static void a_sweep_survives_the_growth_of_the_copy(void **state)
{
	(void)state;
	for (unsigned i = 0; i < 16; i++)
		tp_feed_table_hear(table, TP_ROUTE_SET, route(TP_IPV4, i, 1));
	tp_feed_table_begin_dump(table);
	tp_feed_table_end_dump(table);
	assert_false(tp_feed_table_sweep(table, 4));
	for (unsigned i = 16; i < PREFIXES; i++)
		tp_feed_table_hear(table, TP_ROUTE_SET, route(TP_IPV4, i, 1));
	assert_true(tp_feed_table_sweep(table, SIZE_MAX));
	for (unsigned i = 0; i < PREFIXES; i++)
		assert_int_equal(taught[TP_IPV4][i], i < 16 ? NONE : 1);
}

static void a_disturbed_dump_must_miss_an_ipv6_route_twice(void **state)
{
	(void)state;
	tp_feed_table_hear(table, TP_ROUTE_SET, route(TP_IPV6, 1, 1));
	for (unsigned dump = 1; dump <= 2; dump++) {
		tp_feed_table_begin_dump(table);
		tp_feed_table_hear(table, TP_ROUTE_REMOVED, route(TP_IPV6, 2, 1));
		assert_true(finish_dump());
		assert_int_equal(taught[TP_IPV6][1], dump == 1 ? 1 : NONE);
	}
}

static void the_end_of_a_twin_asks_for_a_dump(void **state)
{
	(void)state;
	tp_feed_table_begin_dump(table);
	tp_feed_table_confirm(table, route(TP_IPV4, 1, 1));
	tp_feed_table_confirm(table, route(TP_IPV4, 1, 2));
	finish_dump();
	assert_int_equal(taught[TP_IPV4][1], 1);
	assert_false(tp_feed_table_hear(table, TP_ROUTE_REMOVED, route(TP_IPV4, 1, 1)));
}

#define CASE(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		CASE(a_full_copy_refuses_until_there_is_room),
		CASE(news_counts_at_once_and_outranks_a_dump),
		CASE(a_sweep_survives_the_growth_of_the_copy),
		CASE(a_disturbed_dump_must_miss_an_ipv6_route_twice),
		CASE(the_end_of_a_twin_asks_for_a_dump),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
