#include "inspect/rules/read/index.h"

#include "base/heap.h"

#include <sodium.h>
#include <stdlib.h>

enum {
	LEAST_CAPACITY = 64
};

struct tp_index_entry {
	uint64_t hash;
	uint8_t *name; /* NULL in a free one. */
	size_t size;
	const void *value;
};

uint64_t tp_name_hash(struct tp_bytes name)
{
	static const uint8_t key[crypto_shorthash_KEYBYTES];
	uint64_t hash;

	crypto_shorthash((uint8_t *)&hash, name.data, name.size, key);
	return hash != 0 ? hash : 1;
}

/* Where the name is, or would go. */
static struct tp_index_entry *place_of(const struct tp_index *index, uint64_t hash,
				       struct tp_bytes name)
{
	for (size_t at = hash;; at++) {
		struct tp_index_entry *entry = &index->entries[at & (index->capacity - 1)];

		if (!entry->name || (entry->hash == hash && entry->size == name.size &&
				     memcmp(entry->name, name.data, name.size) == 0))
			return entry;
	}
}

static void grow(struct tp_index *index)
{
	struct tp_index old = *index;

	index->capacity = old.capacity > 0 ? 2 * old.capacity : LEAST_CAPACITY;
	index->entries = tp_allocate(index->capacity, sizeof(*index->entries));
	for (size_t i = 0; i < old.capacity; i++) {
		struct tp_index_entry entry = old.entries[i];

		if (entry.name)
			*place_of(index, entry.hash, (struct tp_bytes){entry.name, entry.size}) =
				entry;
	}
	free(old.entries);
}

const void *tp_index_find(const struct tp_index *index, struct tp_bytes name)
{
	return index->count > 0 ? place_of(index, tp_name_hash(name), name)->value : NULL;
}

void tp_index_put(struct tp_index *index, struct tp_bytes name, const void *value)
{
	if (2 * index->count >= index->capacity)
		grow(index);

	uint64_t hash = tp_name_hash(name);
	struct tp_index_entry *entry = place_of(index, hash, name);

	if (!entry->name) {
		entry->hash = hash;
		entry->name = memcpy(tp_allocate(name.size + 1, 1), name.data, name.size);
		entry->size = name.size;
		index->count++;
	}
	entry->value = value;
}

void tp_index_clear(struct tp_index *index)
{
	for (size_t i = 0; i < index->capacity; i++)
		free(index->entries[i].name);
	free(index->entries);
	*index = (struct tp_index){0};
}
