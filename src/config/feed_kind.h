/* All that differs between a feed of addresses and one of domains. Whatever reads, edits or stores
 * a feed goes through its kind. */
#pragma once

#include "base/address_list.h"
#include "config/domains/line.h"
#include "config/model.h"

#include <jansson.h>

enum {
	TP_FEED_TYPES = TP_FEED_DOMAINS + 1,
	TP_MAX_FEED_ARRAYS = 2,
};

/* A zeroed set is empty, of either kind. Whoever fills one clears it. */
union tp_feed_set {
	struct tp_domain_draft unfinished_domains;
	struct tp_domain_list domains;
	struct tp_address_list addresses;
	struct tp_address_list_builder unfinished_addresses;
};

_Static_assert(sizeof(union tp_feed_set) == sizeof(struct tp_domain_draft), "{0} zeroes all of it");

/* A set is stored as a few arrays, as they are in memory. */
struct tp_feed_array {
	void *items;
	size_t count;
};

struct tp_feed_array_format {
	const char *name;
	size_t item_size;
};

struct tp_feed_kind {
	const char *name; /* As a feed's `type` has it. */
	const char *entry_forms; /* For "X is not ...". */
	const char *suffix; /* Of the stored file. */
	struct tp_feed_array_format arrays[TP_MAX_FEED_ARRAYS];
	size_t array_count;
	bool merges_entries; /* So that a set can count fewer than people do. */

	/* Entries are added in any order, and then the set is finished. */
	enum tp_line_kind (*add_line)(union tp_feed_set *set, const char *line);
	bool (*add_entry)(union tp_feed_set *set, const char *text);
	void (*finish)(union tp_feed_set *set);
	/* These two also take a set that is not finished. */
	size_t (*count)(const union tp_feed_set *set);
	void (*clear)(union tp_feed_set *set);

	/* Adds or removes. */
	void (*apply)(union tp_feed_set *set, const union tp_feed_set *edit, bool adds);
	/* How many of the edit's entries would make a difference. It need not be finished. */
	size_t (*count_effective)(const union tp_feed_set *set, const union tp_feed_set *edit,
				  bool adds);
	/* Fills `texts` up to the limit. */
	void (*list)(const union tp_feed_set *set, json_t *texts, size_t limit);

	struct tp_feed_array (*array)(const union tp_feed_set *set, size_t index);
	/* Takes over arrays from the heap, even if they turn out to be no set. */
	bool (*restore)(union tp_feed_set *set, const struct tp_feed_array *arrays);
};

extern const struct tp_feed_kind tp_address_feed, tp_domain_feed;

static inline const struct tp_feed_kind *tp_feed_kind(enum tp_feed_type type)
{
	return type == TP_FEED_DOMAINS ? &tp_domain_feed : &tp_address_feed;
}

static inline struct tp_bytes tp_feed_array_bytes(const struct tp_feed_kind *kind,
						  const union tp_feed_set *set, size_t index)
{
	struct tp_feed_array array = kind->array(set, index);

	return (struct tp_bytes){array.items, array.count * kind->arrays[index].item_size};
}
