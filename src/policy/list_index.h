/* Finds an address among a million ranges, most often with one cache miss.
 *
 * The span from the lowest address to the highest is cut into equal cells, many more than there are
 * ranges. A bit says whether any range touches a cell, which settles most addresses that are in
 * none. Each 32 cells share a word with the number of their first range, and a short search does
 * the rest. Where ranges crowd, as those of IPv6 do, those cells have a finer index of their own.
 *
 * Immutable once built; it borrows the ranges, which ascend and do not overlap. */
#pragma once

#include "base/address_list.h"

enum {
	TP_GROUP_CELLS = 32
};

#define TP_NOT_LISTED SIZE_MAX

struct tp_cell_group {
	uint32_t cells; /* A bit for each that a range touches. If crowded, a place in `finer`. */
	uint32_t first_range : 31; /* The first that does not end before the group. */
	uint32_t is_crowded : 1;
};

struct tp_list_index {
	tp_u128 lowest, highest;
	unsigned cell_bits; /* A cell has 2 to the power of this many addresses. */
	bool is_mapped; /* The groups are in hugepages, and not in the heap. */
	struct tp_cell_group *groups; /* With one more, past the highest address. */
	struct tp_list_index *finer;
	size_t finer_count;
};

void tp_list_index_build(struct tp_list_index *index, const struct tp_address_list *ranges,
			 enum tp_family family);
void tp_list_index_clear(struct tp_list_index *index);

/* The number of the range that has the address, or TP_NOT_LISTED. */
size_t tp_list_index_find(const struct tp_list_index *index, const struct tp_address_list *ranges,
			  struct tp_address address);
void tp_list_index_prefetch(const struct tp_list_index *index, tp_u128 address);
