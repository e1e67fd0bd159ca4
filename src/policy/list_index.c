#include "policy/list_index.h"

#include "base/heap.h"
#include "runtime/memory.h"

#include <stdlib.h>

enum {
	MOST_CELLS_PER_RANGE = 32, /* And more than half as many: 4 to 8 bytes for a range. */
	CROWD = 256, /* Ranges in one group. */
	WORTH_A_HUGEPAGE = 1 << 20,
};

/* Some of a family's ranges, as far as they lie between two addresses. */
struct stretch {
	const struct tp_address_list *ranges;
	enum tp_family family;
	size_t first, end;
	struct tp_range bounds;
};

static struct tp_range clipped_range(const struct stretch *stretch, size_t at)
{
	struct tp_range range = tp_address_list_at(stretch->ranges, stretch->family, at),
			bounds = stretch->bounds;

	return (struct tp_range){range.first > bounds.first ? range.first : bounds.first,
				 range.last < bounds.last ? range.last : bounds.last};
}

static size_t cell_of(const struct tp_list_index *index, tp_u128 address)
{
	return (size_t)((address - index->lowest) >> index->cell_bits);
}

static size_t group_count(const struct tp_list_index *index)
{
	return cell_of(index, index->highest) / TP_GROUP_CELLS + 1;
}

static size_t groups_size(const struct tp_list_index *index)
{
	return (group_count(index) + 1) * sizeof(struct tp_cell_group);
}

/* Small pages would add a miss in the TLB to that in the cache. */
static void allocate_groups(struct tp_list_index *index)
{
	if (groups_size(index) >= WORTH_A_HUGEPAGE)
		index->groups = tp_memory_map(groups_size(index), 0);
	index->is_mapped = index->groups != NULL;
	if (!index->is_mapped)
		index->groups = tp_allocate(1, groups_size(index));
}

static void mark_cells(struct tp_cell_group *groups, size_t first, size_t last)
{
	for (; first / TP_GROUP_CELLS < last / TP_GROUP_CELLS;
	     first += TP_GROUP_CELLS - first % TP_GROUP_CELLS)
		groups[first / TP_GROUP_CELLS].cells |= UINT32_MAX << first % TP_GROUP_CELLS;
	groups[last / TP_GROUP_CELLS].cells |=
		(UINT32_C(2) << last % TP_GROUP_CELLS) - (UINT32_C(1) << first % TP_GROUP_CELLS);
}

static void fill_groups(struct tp_list_index *index, const struct stretch *stretch)
{
	size_t group = 0;

	for (size_t at = stretch->first; at < stretch->end; at++) {
		struct tp_range range = clipped_range(stretch, at);
		size_t last = cell_of(index, range.last);

		mark_cells(index->groups, cell_of(index, range.first), last);
		while (group <= last / TP_GROUP_CELLS)
			index->groups[group++].first_range = (uint32_t)at;
	}
	index->groups[group].first_range = (uint32_t)stretch->end - 1;
}

static struct stretch stretch_of_group(const struct tp_list_index *index, size_t group,
				       struct stretch stretch)
{
	tp_u128 cell_size = (tp_u128)1 << index->cell_bits;

	stretch.first = index->groups[group].first_range;
	stretch.end = index->groups[group + 1].first_range + 1;
	stretch.bounds.first = index->lowest + group * TP_GROUP_CELLS * cell_size;
	if (group + 1 < group_count(index))
		stretch.bounds.last = stretch.bounds.first + TP_GROUP_CELLS * cell_size - 1;
	/* The next group's first range need not reach back into this one. */
	if (clipped_range(&stretch, stretch.end - 1).first > stretch.bounds.last)
		stretch.end--;
	return stretch;
}

/* A crowd is cut into more than 128 groups, so the recursion ends within 18 levels. */
static void build(struct tp_list_index *index, struct stretch stretch)
{
	size_t most_cells = (stretch.end - stretch.first) * MOST_CELLS_PER_RANGE, capacity = 0;

	*index = (struct tp_list_index){.lowest = clipped_range(&stretch, stretch.first).first,
					.highest = clipped_range(&stretch, stretch.end - 1).last};
	while ((index->highest - index->lowest) >> index->cell_bits >= most_cells)
		index->cell_bits++;
	allocate_groups(index);
	fill_groups(index, &stretch);
	for (size_t i = 0, count = group_count(index); i < count; i++) {
		struct tp_cell_group *group = &index->groups[i];

		if (group[1].first_range - group->first_range <= CROWD)
			continue;
		group->is_crowded = true;
		group->cells = (uint32_t)index->finer_count++;
		index->finer = tp_grow(index->finer, &capacity, index->finer_count, sizeof(*index));
		build(&index->finer[group->cells], stretch_of_group(index, i, stretch));
	}
}

void tp_list_index_build(struct tp_list_index *index, const struct tp_address_list *ranges,
			 enum tp_family family)
{
	struct stretch all = {ranges, family, 0, ranges->counts[family], {0, ~(tp_u128)0}};

	if (all.end > 0)
		build(index, all);
	else
		*index = (struct tp_list_index){.lowest = 1, .highest = 0};
}

void tp_list_index_clear(struct tp_list_index *index)
{
	for (size_t i = 0; i < index->finer_count; i++)
		tp_list_index_clear(&index->finer[i]);
	free(index->finer);
	if (index->is_mapped)
		tp_memory_unmap(index->groups, groups_size(index));
	else
		free(index->groups);
}

static size_t search_group(const struct tp_cell_group *group, const struct tp_address_list *ranges,
			   struct tp_address address)
{
	size_t low = group->first_range, high = group[1].first_range;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (tp_address_list_at(ranges, address.family, middle).last < address.value)
			low = middle + 1;
		else
			high = middle;
	}
	return tp_address_list_at(ranges, address.family, low).first <= address.value
		       ? low
		       : TP_NOT_LISTED;
}

static bool spans(const struct tp_list_index *index, tp_u128 address)
{
	return address >= index->lowest && address <= index->highest;
}

size_t tp_list_index_find(const struct tp_list_index *index, const struct tp_address_list *ranges,
			  struct tp_address address)
{
	while (spans(index, address.value)) {
		size_t cell = cell_of(index, address.value);
		const struct tp_cell_group *group = &index->groups[cell / TP_GROUP_CELLS];

		if (group->is_crowded)
			index = &index->finer[group->cells];
		else if (group->cells >> cell % TP_GROUP_CELLS & 1)
			return search_group(group, ranges, address);
		else
			break;
	}
	return TP_NOT_LISTED;
}

void tp_list_index_prefetch(const struct tp_list_index *index, tp_u128 address)
{
	if (spans(index, address))
		__builtin_prefetch(&index->groups[cell_of(index, address) / TP_GROUP_CELLS]);
}
