/* A value for every number, kept as the points at which the value changes. Routes and the rule
 * classifier look up in these.
 *
 * Numbers of 32 bits, which most are, are found in a tree whose nodes are one cache line. Each
 * level has the first key of every node of the level below, so the tree needs no pointers.
 *
 * Ownership: one thread builds it, from 0 upwards; after that any may read. It starts zeroed. */
#pragma once

#include "base/address.h"

#include <emmintrin.h>
#include <stddef.h>

enum {
	TP_RANGE_NODE_KEYS = 16,
	TP_RANGE_LEVELS = 8,
};

/* Keys are lowered by 2^31, as vectors compare with a sign. Unused ones are above any sought. */
union tp_range_node {
	_Alignas(64) int32_t keys[TP_RANGE_NODE_KEYS];
	__m128i quarters[4];
};

struct tp_range_map {
	uint32_t *values;
	size_t height;
	union tp_range_node *levels[TP_RANGE_LEVELS]; /* The leaves first. */
	tp_u128 *starts;
	size_t count, starts_capacity, values_capacity;
};

/* Gives `value` to `start` and all above it. The first start is 0, and none is below the last. */
void tp_range_map_set_from(struct tp_range_map *map, tp_u128 start, uint32_t value);
void tp_range_map_clear(struct tp_range_map *map);

static inline int32_t tp_range_key(uint32_t number)
{
	return (int32_t)(number ^ UINT32_C(0x80000000));
}

/* How many keys are below `limit`. */
static inline __attribute__((always_inline)) size_t
tp_range_node_count(const union tp_range_node *node, __m128i limit)
{
	__m128i low = _mm_packs_epi32(_mm_cmpgt_epi32(limit, node->quarters[0]),
				      _mm_cmpgt_epi32(limit, node->quarters[1]));
	__m128i high = _mm_packs_epi32(_mm_cmpgt_epi32(limit, node->quarters[2]),
				       _mm_cmpgt_epi32(limit, node->quarters[3]));

	return (unsigned)__builtin_popcount(
		(unsigned)_mm_movemask_epi8(_mm_packs_epi16(low, high)));
}

uint32_t tp_range_map_find_wide(const struct tp_range_map *map, tp_u128 number);

/* The steps depend on the map alone, so searches in a row overlap in the processor. */
static inline __attribute__((always_inline)) uint32_t
tp_range_map_find(const struct tp_range_map *map, tp_u128 number)
{
	if (number >= UINT32_MAX)
		return tp_range_map_find_wide(map, number);

	__m128i limit = _mm_set1_epi32(tp_range_key((uint32_t)number + 1));
	size_t at = 0;

	for (size_t level = map->height; level > 0; level--)
		at = at * TP_RANGE_NODE_KEYS +
		     tp_range_node_count(&map->levels[level - 1][at], limit) - 1;
	return map->values[at];
}
