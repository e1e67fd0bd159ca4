/* Sets of numbers, kept as ranges: addresses, ports, services and zones are all matched as these.
 *
 * Invariant: once normalised, ranges ascend, and no two overlap or touch. A zeroed set is empty. */
#pragma once

#include "base/address.h"

#include <stddef.h>

struct tp_range {
	tp_u128 first, last;
};

struct tp_range_set {
	struct tp_range *ranges;
	size_t count, capacity;
};

struct tp_address_set {
	struct tp_range_set of[TP_FAMILIES];
};

/* Adding leaves the set to be normalised; every other call needs normalised sets. */
void tp_range_set_add(struct tp_range_set *set, tp_u128 first, tp_u128 last);
void tp_range_set_add_all(struct tp_range_set *set, const struct tp_range_set *more);
void tp_range_set_normalise(struct tp_range_set *set);
void tp_range_set_subtract(struct tp_range_set *set, const struct tp_range_set *unwanted);
bool tp_range_set_contains(const struct tp_range_set *set, tp_u128 value);
void tp_range_set_clear(struct tp_range_set *set);
