#include "config/storage.h"

#include "base/heap.h"

#include <stdlib.h>
#include <string.h>

struct tp_config_storage {
	void **blocks;
	size_t count, capacity;
};

struct tp_config_storage *tp_storage_create(void)
{
	return tp_allocate(1, sizeof(struct tp_config_storage));
}

void tp_storage_destroy(struct tp_config_storage *storage)
{
	for (size_t i = 0; i < storage->count; i++)
		tp_free_wiped(storage->blocks[i]); /* Some are keys. */
	free(storage->blocks);
	free(storage);
}

void *tp_storage_adopt(struct tp_config_storage *storage, void *block)
{
	storage->blocks = tp_grow(storage->blocks, &storage->capacity, storage->count + 1,
				  sizeof(*storage->blocks));
	storage->blocks[storage->count++] = block;
	return block;
}

void *tp_storage_allocate(struct tp_config_storage *storage, size_t count, size_t size)
{
	return tp_storage_adopt(storage, tp_allocate(count, size));
}

const char *tp_storage_copy(struct tp_config_storage *storage, const char *text)
{
	if (text == NULL)
		return NULL;

	size_t size = strlen(text) + 1;
	return memcpy(tp_storage_allocate(storage, size, 1), text, size);
}

void tp_storage_seal(struct tp_config_storage *storage, struct tp_range_set *set)
{
	tp_range_set_normalise(set);
	if (set->ranges != NULL)
		tp_storage_adopt(storage, set->ranges);
}
