#include "base/range_map.h"

#include "base/heap.h"

#include <stdlib.h>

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
	if (start <= UINT32_MAX) {
		map->short_starts = tp_grow(map->short_starts, &map->short_capacity, map->count,
					    sizeof(uint32_t));
		map->short_starts[map->short_count++] = (uint32_t)start;
	}
}

void tp_range_map_clear(struct tp_range_map *map)
{
	free(map->starts);
	free(map->short_starts);
	free(map->values);
	*map = (struct tp_range_map){0};
}
