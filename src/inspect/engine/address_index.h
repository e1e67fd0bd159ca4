/* Finds, among rules that each list a few addresses, those that list a given one.
 *
 * Ownership: one thread adds rules and seals it; after that any may read. It starts zeroed. */
#pragma once

#include "base/range_set.h"

struct tp_address_index {
	struct tp_listings {
		struct tp_listing *items;
		size_t count, capacity;
	} of[TP_FAMILIES];
};

void tp_address_index_add(struct tp_address_index *index, const struct tp_address_set *addresses,
			  uint32_t rule);
void tp_address_index_seal(struct tp_address_index *index);
void tp_address_index_clear(struct tp_address_index *index);

/* Each rule is found once. */
void tp_address_index_find(const struct tp_address_index *index, struct tp_address address,
			   void (*found)(void *context, uint32_t rule), void *context);
