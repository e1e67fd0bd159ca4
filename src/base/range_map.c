#include "base/range_map.h"

#include "base/heap.h"
#include "base/hints.h"

#include <stdlib.h>
#include <string.h>

/* A level doubles whenever its number of nodes has reached a power of two. */
static void add_node(union tp_range_node **level, size_t count)
{
	if ((count & (count - 1)) == 0) {
		union tp_range_node *grown = tp_allocate_lines((2 * count + 1) * sizeof(*grown));

		if (count > 0)
			memcpy(grown, *level, count * sizeof(*grown));
		free(*level);
		*level = grown;
	}
	for (unsigned i = 0; i < TP_RANGE_NODE_KEYS; i++)
		(*level)[count].keys[i] = INT32_MAX;
}

/* `at` is above 0. A map with only its first key needs no tree. */
static void add_key(struct tp_range_map *map, size_t at, int32_t key)
{
	for (size_t level = 0;; level++, at /= TP_RANGE_NODE_KEYS) {
		size_t node = at / TP_RANGE_NODE_KEYS, place = at % TP_RANGE_NODE_KEYS;

		if (level == map->height) {
			add_node(&map->levels[map->height++], 0);
			map->levels[level][0].keys[0] = tp_range_key(0);
		}
		if (place == 0)
			add_node(&map->levels[level], node);
		map->levels[level][node].keys[place] = key;
		if (place != 0)
			return;
	}
}

void tp_range_map_set_from(struct tp_range_map *map, tp_u128 start, uint32_t value)
{
	if (map->count > 0 && map->starts[map->count - 1] == start) {
		map->values[map->count - 1] = value;
		return;
	}
	if (map->count > 0 && map->values[map->count - 1] == value)
		return;

	size_t at = map->count++;

	map->starts = tp_grow(map->starts, &map->starts_capacity, map->count, sizeof(tp_u128));
	map->values = tp_grow(map->values, &map->values_capacity, map->count, sizeof(uint32_t));
	map->starts[at] = start;
	map->values[at] = value;
	if (at > 0 && start < UINT32_MAX)
		add_key(map, at, tp_range_key((uint32_t)start));
}

TP_RARE uint32_t tp_range_map_find_wide(const struct tp_range_map *map, tp_u128 number)
{
	size_t found = 0;

	for (size_t left = map->count; left > 1; left -= left / 2) {
		size_t middle = found + left / 2;

		found = map->starts[middle] <= number ? middle : found;
	}
	return map->values[found];
}

void tp_range_map_clear(struct tp_range_map *map)
{
	for (size_t level = 0; level < map->height; level++)
		free(map->levels[level]);
	free(map->starts);
	free(map->values);
	*map = (struct tp_range_map){0};
}
