/* A value for every number, kept as the points at which the value changes. Routes and the rule
 * classifier look up in these.
 *
 * Ownership: one thread builds it, from 0 upwards; after that any may read. It starts zeroed. */
#pragma once

#include "base/address.h"

#include <stddef.h>

struct tp_range_map {
	tp_u128 *starts;
	uint32_t *short_starts; /* Those of `starts` that fit in 32 bits, for a denser search. */
	uint32_t *values;
	size_t count, short_count;
	size_t starts_capacity, short_capacity, values_capacity;
};

/* Gives `value` to `start` and all above it. The first start is 0, and none is below the last. */
void tp_range_map_set_from(struct tp_range_map *map, tp_u128 start, uint32_t value);
void tp_range_map_clear(struct tp_range_map *map);

/* The number of steps depends on `count` alone, so searches in a row overlap in the processor. */
#define TP_LAST_AT_OR_BELOW(starts, count, key) \
	__extension__({ \
		size_t found = 0; \
		for (size_t left = (count); left > 1; left -= left / 2) { \
			size_t middle = found + left / 2; \
			found = (starts)[middle] <= (key) ? middle : found; \
		} \
		found; \
	})

static inline __attribute__((always_inline)) uint32_t
tp_range_map_find(const struct tp_range_map *map, tp_u128 key)
{
	if (key > UINT32_MAX)
		return map->values[TP_LAST_AT_OR_BELOW(map->starts, map->count, key)];
	return map->values[TP_LAST_AT_OR_BELOW(map->short_starts, map->short_count, (uint32_t)key)];
}
