#include "base/range_map.h"
#include "dice.h"
#include "unit.h"

enum {
	MOST_STEPS = 40
};

static void each_number_has_the_last_value_set_at_or_below_it(void **state UNUSED)
{
	/* The second crosses the end of the 32-bit search. */
	const tp_u128 bases[] = {0, UINT32_MAX - MOST_STEPS, ~(tp_u128)0 - 3 * MOST_STEPS};

	for (unsigned round = 0; round < 600; round++) {
		struct tp_range_map map = {0};
		uint32_t model[3 * MOST_STEPS + 1] = {0};
		tp_u128 base = bases[round % 3];

		tp_range_map_set_from(&map, 0, 0);
		for (unsigned steps = roll_below(MOST_STEPS), start = 0; steps > 0; steps--) {
			uint32_t value = roll_below(4);

			start += roll_below(4);
			tp_range_map_set_from(&map, base + start, value);
			for (unsigned i = start; i <= 3 * MOST_STEPS; i++)
				model[i] = value;
		}
		for (unsigned i = 0; i <= 3 * MOST_STEPS; i++)
			assert_int_equal(tp_range_map_find(&map, base + i), model[i]);
		tp_range_map_clear(&map);
	}
}

static void a_tree_of_any_height_finds_both_ends_of_each_range(void **state UNUSED)
{
	const uint32_t counts[] = {1, 2, 15, 16, 17, 255, 256, 257, 4096, 4097, 70000};

	for (unsigned i = 0; i < sizeof(counts) / sizeof(*counts); i++) {
		struct tp_range_map map = {0};
		uint32_t width = UINT32_MAX / counts[i];

		for (uint32_t range = 0; range < counts[i]; range++)
			tp_range_map_set_from(&map, (tp_u128)range * width, range);
		for (uint32_t range = 0; range < counts[i]; range++) {
			assert_int_equal(tp_range_map_find(&map, range * width), range);
			assert_int_equal(tp_range_map_find(&map, range * width + width - 1), range);
		}
		assert_int_equal(tp_range_map_find(&map, UINT32_MAX), counts[i] - 1);
		tp_range_map_clear(&map);
	}
}

static void a_value_that_does_not_change_takes_no_room(void **state UNUSED)
{
	struct tp_range_map map = {0};

	for (unsigned start = 0; start < 100; start++)
		tp_range_map_set_from(&map, start, start / 50);
	assert_int_equal(map.count, 2);
	tp_range_map_clear(&map);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_number_has_the_last_value_set_at_or_below_it),
		cmocka_unit_test(a_tree_of_any_height_finds_both_ends_of_each_range),
		cmocka_unit_test(a_value_that_does_not_change_takes_no_room),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
