#include "base/range_set.h"

#include "base/heap.h"

#include <stdlib.h>

void tp_range_set_add(struct tp_range_set *set, tp_u128 first, tp_u128 last)
{
	set->ranges = tp_grow(set->ranges, &set->capacity, set->count + 1, sizeof(*set->ranges));
	set->ranges[set->count++] = (struct tp_range){first, last};
}

void tp_range_set_add_all(struct tp_range_set *set, const struct tp_range_set *more)
{
	for (size_t i = 0, count = more->count; i < count; i++)
		tp_range_set_add(set, more->ranges[i].first, more->ranges[i].last);
}

static int compare_firsts(const void *left, const void *right)
{
	const struct tp_range *a = left, *b = right;

	return (a->first > b->first) - (a->first < b->first);
}

static bool is_sorted(const struct tp_range_set *set)
{
	for (size_t i = 1; i < set->count; i++) {
		if (set->ranges[i].first < set->ranges[i - 1].first)
			return false;
	}
	return true;
}

void tp_range_set_normalise(struct tp_range_set *set)
{
	if (set->count == 0)
		return;
	if (!is_sorted(set))
		qsort(set->ranges, set->count, sizeof(*set->ranges), compare_firsts);

	struct tp_range *kept = set->ranges;
	for (size_t i = 1; i < set->count; i++) {
		struct tp_range next = set->ranges[i];

		/* Not `kept->last + 1`, which wraps at the highest IPv6 address. */
		if (next.first > kept->last && next.first - kept->last > 1)
			*++kept = next;
		else if (next.last > kept->last)
			kept->last = next.last;
	}
	set->count = (size_t)(kept - set->ranges) + 1;
}

/* The index of the first range that ends at or after `value`, or the count if none does. */
static size_t first_reaching(const struct tp_range_set *set, tp_u128 value)
{
	size_t low = 0, high = set->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (set->ranges[middle].last < value)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static void add_remainder(struct tp_range_set *out, struct tp_range range,
			  const struct tp_range_set *unwanted)
{
	for (size_t i = first_reaching(unwanted, range.first);
	     i < unwanted->count && unwanted->ranges[i].first <= range.last; i++) {
		struct tp_range hole = unwanted->ranges[i];

		if (hole.first > range.first)
			tp_range_set_add(out, range.first, hole.first - 1);
		if (hole.last >= range.last)
			return;
		range.first = hole.last + 1;
	}
	tp_range_set_add(out, range.first, range.last);
}

void tp_range_set_subtract(struct tp_range_set *set, const struct tp_range_set *unwanted)
{
	struct tp_range_set rest = {0};

	for (size_t i = 0; i < set->count; i++)
		add_remainder(&rest, set->ranges[i], unwanted);
	tp_range_set_clear(set);
	*set = rest;
}

bool tp_range_set_contains(const struct tp_range_set *set, tp_u128 value)
{
	size_t i = first_reaching(set, value);

	return i < set->count && set->ranges[i].first <= value;
}

void tp_range_set_clear(struct tp_range_set *set)
{
	free(set->ranges);
	*set = (struct tp_range_set){0};
}
