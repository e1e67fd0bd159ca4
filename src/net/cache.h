/* A fixed number of entries that are found by key. One that is idle keeps its contents until its
 * place is needed, and the one that has been idle longest goes first.
 *
 * Ownership: one core. An entry begins with its tp_cache_entry. Not all may be busy at once. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/queue.h>

struct tp_cache_entry {
	LIST_ENTRY(tp_cache_entry) chain;
	TAILQ_ENTRY(tp_cache_entry) idleness;
	uint64_t key[2];
};

struct tp_cache {
	uint8_t *entries;
	size_t entry_size;
	uint32_t capacity, used;
	uint64_t seed;
	LIST_HEAD(tp_cache_chain, tp_cache_entry) * chains;
	TAILQ_HEAD(, tp_cache_entry) idle;
};

void tp_cache_init(struct tp_cache *cache, uint32_t capacity, size_t entry_size, uint64_t seed);
void tp_cache_clear(struct tp_cache *cache);

/* If there is none, it gives a zeroed one, which is idle. */
void *tp_cache_find(struct tp_cache *cache, uint64_t high, uint64_t low, bool *is_new);

static inline void tp_cache_wake(struct tp_cache *cache, struct tp_cache_entry *entry)
{
	TAILQ_REMOVE(&cache->idle, entry, idleness);
}

static inline void tp_cache_rest(struct tp_cache *cache, struct tp_cache_entry *entry)
{
	TAILQ_INSERT_TAIL(&cache->idle, entry, idleness);
}
