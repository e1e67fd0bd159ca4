#include "base/range_set.h"
#include "unit.h"

#include <stdlib.h>

#define HIGHEST (~(tp_u128)0)

static void assert_range(const struct tp_range_set *set, size_t index, tp_u128 first, tp_u128 last)
{
	assert_true(index < set->count);
	assert_true(set->ranges[index].first == first && set->ranges[index].last == last);
}

static void touching_and_overlapping_ranges_merge(void **state UNUSED)
{
	struct tp_range_set set = {0};

	tp_range_set_add(&set, 22, 30);
	tp_range_set_add(&set, 11, 20);
	tp_range_set_add(&set, 1, 10);
	tp_range_set_add(&set, 2, 3);
	tp_range_set_normalise(&set);
	assert_int_equal(set.count, 2);
	assert_range(&set, 0, 1, 20);
	assert_range(&set, 1, 22, 30);
	tp_range_set_clear(&set);
	assert_false(tp_range_set_contains(&set, 1));
}

static void nothing_wraps_at_either_end(void **state UNUSED)
{
	struct tp_range_set set = {0}, ends = {0};

	tp_range_set_add(&set, 0, HIGHEST);
	tp_range_set_add(&set, 7, 7);
	tp_range_set_normalise(&set);
	tp_range_set_add(&ends, HIGHEST, HIGHEST);
	tp_range_set_add(&ends, 0, 0);
	tp_range_set_normalise(&ends);
	tp_range_set_subtract(&set, &ends);
	assert_int_equal(set.count, 1);
	assert_range(&set, 0, 1, HIGHEST - 1);
	tp_range_set_clear(&set);
	tp_range_set_clear(&ends);
}

/* Fills `set` with a few ranges below 64, and returns the same set as bits. */
static uint64_t fill_at_random(struct tp_range_set *set, unsigned short seed[3])
{
	uint64_t bits = 0;

	for (long count = nrand48(seed) % 8; count > 0; count--) {
		unsigned first = nrand48(seed) % 52, last = first + nrand48(seed) % 12;

		tp_range_set_add(set, first, last);
		bits |= (UINT64_C(2) << last) - (UINT64_C(1) << first);
	}
	tp_range_set_normalise(set);
	return bits;
}

static void subtraction_agrees_with_bit_arithmetic(void **state UNUSED)
{
	unsigned short seed[3] = {1, 2, 3};

	for (int round = 0; round < 5000; round++) {
		struct tp_range_set set = {0}, unwanted = {0};
		uint64_t expected = fill_at_random(&set, seed);

		expected &= ~fill_at_random(&unwanted, seed);
		tp_range_set_subtract(&set, &unwanted);
		for (unsigned value = 0; value < 64; value++)
			assert_int_equal(tp_range_set_contains(&set, value), expected >> value & 1);
		for (size_t i = 1; i < set.count; i++)
			assert_true(set.ranges[i].first > set.ranges[i - 1].last + 1);
		tp_range_set_clear(&set);
		tp_range_set_clear(&unwanted);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(touching_and_overlapping_ranges_merge),
		cmocka_unit_test(nothing_wraps_at_either_end),
		cmocka_unit_test(subtraction_agrees_with_bit_arithmetic),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
