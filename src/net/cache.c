#include "net/cache.h"

#include "base/hash.h"
#include "base/heap.h"

#include <stdlib.h>
#include <string.h>

void tp_cache_init(struct tp_cache *cache, uint32_t capacity, size_t entry_size, uint64_t seed)
{
	*cache = (struct tp_cache){
		.entries = tp_allocate(capacity, entry_size),
		.entry_size = entry_size,
		.capacity = capacity,
		.seed = seed,
		.chains = tp_allocate(capacity, sizeof(*cache->chains)),
	};
	TAILQ_INIT(&cache->idle);
}

void tp_cache_clear(struct tp_cache *cache)
{
	free(cache->entries);
	free(cache->chains);
}

static struct tp_cache_entry *take_place(struct tp_cache *cache)
{
	if (cache->used < cache->capacity)
		return (void *)(cache->entries + cache->entry_size * cache->used++);

	struct tp_cache_entry *oldest = TAILQ_FIRST(&cache->idle);

	tp_cache_wake(cache, oldest);
	LIST_REMOVE(oldest, chain);
	return memset(oldest, 0, cache->entry_size);
}

void *tp_cache_find(struct tp_cache *cache, uint64_t high, uint64_t low, bool *is_new)
{
	uint64_t hash = tp_scatter(tp_scatter(high ^ cache->seed) + low);
	struct tp_cache_chain *chain = &cache->chains[tp_hash_pick(hash, cache->capacity)];
	struct tp_cache_entry *entry = LIST_FIRST(chain);

	while (entry && (entry->key[0] != high || entry->key[1] != low))
		entry = LIST_NEXT(entry, chain);
	*is_new = entry == NULL;
	if (entry)
		return entry;
	entry = take_place(cache);
	entry->key[0] = high;
	entry->key[1] = low;
	LIST_INSERT_HEAD(chain, entry, chain);
	tp_cache_rest(cache, entry);
	return entry;
}
