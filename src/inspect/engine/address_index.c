/* An interval tree without pointers: listings ascend by their first address, and the middle one of
 * any part is that part's root. */
#include "inspect/engine/address_index.h"

#include "base/heap.h"

#include <stdlib.h>
#include <sys/param.h>

struct tp_listing {
	struct tp_range range;
	tp_u128 reach; /* The highest address in the part whose root this is. */
	uint32_t rule;
};

void tp_address_index_add(struct tp_address_index *index, const struct tp_address_set *addresses,
			  uint32_t rule)
{
	for (enum tp_family family = 0; family < TP_FAMILIES; family++) {
		const struct tp_range_set *set = &addresses->of[family];
		struct tp_listings *listings = &index->of[family];

		for (size_t i = 0; i < set->count; i++) {
			listings->items = tp_grow(listings->items, &listings->capacity,
						  listings->count + 1, sizeof(*listings->items));
			listings->items[listings->count++] =
				(struct tp_listing){.range = set->ranges[i], .rule = rule};
		}
	}
}

static int compare_listings(const void *first, const void *second)
{
	const struct tp_listing *a = first, *b = second;

	return (a->range.first > b->range.first) - (a->range.first < b->range.first);
}

static tp_u128 set_reaches(struct tp_listing *part, size_t count)
{
	if (count == 0)
		return 0;

	struct tp_listing *root = &part[count / 2];
	tp_u128 lower = set_reaches(part, count / 2);
	tp_u128 upper = set_reaches(root + 1, (count - 1) / 2);

	root->reach = MAX(root->range.last, MAX(lower, upper));
	return root->reach;
}

void tp_address_index_seal(struct tp_address_index *index)
{
	for (struct tp_listings *each = index->of; each < index->of + TP_FAMILIES; each++) {
		if (each->count > 0)
			qsort(each->items, each->count, sizeof(*each->items), compare_listings);
		set_reaches(each->items, each->count);
	}
}

void tp_address_index_clear(struct tp_address_index *index)
{
	for (enum tp_family family = 0; family < TP_FAMILIES; family++)
		free(index->of[family].items);
}

static void search(const struct tp_listing *part, size_t count, tp_u128 address,
		   void (*found)(void *context, uint32_t rule), void *context)
{
	if (count == 0 || part[count / 2].reach < address)
		return;

	const struct tp_listing *root = &part[count / 2];

	search(part, count / 2, address, found, context);
	if (root->range.first > address)
		return;
	if (root->range.last >= address)
		found(context, root->rule);
	search(root + 1, (count - 1) / 2, address, found, context);
}

void tp_address_index_find(const struct tp_address_index *index, struct tp_address address,
			   void (*found)(void *context, uint32_t rule), void *context)
{
	const struct tp_listings *listings = &index->of[address.family];

	search(listings->items, listings->count, address.value, found, context);
}
