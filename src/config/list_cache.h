/* Remembers what each list of names and literals expanded to, so that rules that were written with
 * equal lists share one result. A zeroed cache is empty. */
#pragma once

#include "config/node.h"

struct tp_list_cache {
	json_t *positions; /* From a list's spelling to its place in `results`. */
	const void **results;
	size_t count, capacity;
};

/* Where the result for `list` and its exceptions is kept; `except` may be NULL. A new slot holds
 * NULL. The slot is valid until the next call on this cache. */
const void **tp_list_cache_slot(struct tp_list_cache *cache, const struct tp_node *list,
				const struct tp_node *except);
void tp_list_cache_clear(struct tp_list_cache *cache);
