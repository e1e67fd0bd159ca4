/* A large set of addresses that never changes: a feed, a country, or the hosts that are blocked.
 *
 * Ownership: whoever fills one clears it. Any thread may read it meanwhile.
 * Invariant: each family's ranges are in ascending order, and neither overlap nor touch. */
#pragma once

#include "base/address.h"
#include "base/range_set.h"

/* A quarter of the size of a tp_range. */
struct tp_ipv4_range {
	uint32_t first, last;
};

struct tp_address_list {
	struct tp_ipv4_range *ipv4;
	struct tp_range *ipv6;
	size_t counts[TP_FAMILIES];
};

/* Collects ranges in any order. Start it zeroed. */
struct tp_address_list_builder {
	struct tp_address_list unsorted;
	size_t capacities[TP_FAMILIES];
};

void tp_address_list_add(struct tp_address_list_builder *builder, enum tp_family family,
			 struct tp_range range);
/* Sorts and merges in place, and leaves the builder zeroed. */
struct tp_address_list tp_address_list_finish(struct tp_address_list_builder *builder);

/* A zeroed list is empty, and so is one that was cleared. */
void tp_address_list_clear(struct tp_address_list *list);

static inline size_t tp_address_list_count(const struct tp_address_list *list)
{
	return list->counts[TP_IPV4] + list->counts[TP_IPV6];
}

static inline struct tp_range tp_address_list_at(const struct tp_address_list *list,
						 enum tp_family family, size_t index)
{
	if (family == TP_IPV6)
		return list->ipv6[index];
	return (struct tp_range){list->ipv4[index].first, list->ipv4[index].last};
}

bool tp_address_list_contains(const struct tp_address_list *list, struct tp_address address);
/* Whether the list has some address of `range`, and whether it has them all. */
bool tp_address_list_overlaps(const struct tp_address_list *list, enum tp_family family,
			      struct tp_range range);
bool tp_address_list_covers(const struct tp_address_list *list, enum tp_family family,
			    struct tp_range range);
/* Whether the invariant holds, for a list that came from outside. */
bool tp_address_list_is_ordered(const struct tp_address_list *list);

/* Each replaces `list`, which no other thread may be reading, in linear time. */
void tp_address_list_unite(struct tp_address_list *list, const struct tp_address_list *more);
void tp_address_list_subtract(struct tp_address_list *list, const struct tp_address_list *unwanted);
