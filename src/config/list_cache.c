#include "config/list_cache.h"

#include "base/heap.h"

#include <stdlib.h>
#include <string.h>

/* UTF-8 never holds these bytes, so two different lists cannot have one spelling. */
#define END_OF_ITEM "\xfe"
#define END_OF_LIST "\xff"

struct spelling {
	char *text;
	size_t length, capacity;
};

static void append(struct spelling *spelling, const char *more)
{
	size_t size = strlen(more) + 1;

	spelling->text = tp_grow(spelling->text, &spelling->capacity, spelling->length + size, 1);
	memcpy(spelling->text + spelling->length, more, size);
	spelling->length += size - 1;
}

static void append_list(struct spelling *spelling, const struct tp_node *list)
{
	for (struct tp_node item = {0}; list != NULL && tp_node_next(list, &item);) {
		if (item.fits)
			append(spelling, tp_node_text(&item));
		append(spelling, END_OF_ITEM);
	}
	append(spelling, END_OF_LIST);
}

const void **tp_list_cache_slot(struct tp_list_cache *cache, const struct tp_node *list,
				const struct tp_node *except)
{
	struct spelling spelling = {0};

	append_list(&spelling, list);
	append_list(&spelling, except);
	if (cache->positions == NULL)
		cache->positions = json_object();

	const json_t *known = json_object_get(cache->positions, spelling.text);
	size_t position = known != NULL ? (size_t)json_integer_value(known) : cache->count;

	if (known == NULL) {
		cache->results = tp_grow(cache->results, &cache->capacity, ++cache->count,
					 sizeof(*cache->results));
		cache->results[position] = NULL;
		json_object_set_new_nocheck(cache->positions, spelling.text,
					    json_integer((json_int_t)position));
	}
	free(spelling.text);
	return &cache->results[position];
}

void tp_list_cache_clear(struct tp_list_cache *cache)
{
	json_decref(cache->positions);
	free(cache->results);
	*cache = (struct tp_list_cache){0};
}
