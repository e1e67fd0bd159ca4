#include "inspect/rules/storage.h"

#include "base/heap.h"
#include "config/load.h"
#include "config/storage.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
	BLOCK_SIZE = 256 << 10
};

struct tp_rule_storage *tp_rule_storage_create(void)
{
	struct tp_rule_storage *storage = tp_allocate(1, sizeof(*storage));

	storage->blocks = tp_storage_create();
	tp_views_start(&storage->views);
	return storage;
}

void tp_rule_storage_destroy(struct tp_rule_storage *storage)
{
	for (size_t i = 0; i < storage->regex_count; i++)
		tp_regex_free(storage->regexes[i]);
	free(storage->regexes);
	tp_views_clear(&storage->views);
	tp_storage_destroy(storage->blocks);
	free(storage);
}

void *tp_keep(struct tp_rule_storage *storage, const void *data, size_t size)
{
	size_t taken = roundup(size, sizeof(uint64_t));

	if (size == 0)
		return NULL;
	if (taken > storage->room_size) {
		storage->room_size = MAX(taken, BLOCK_SIZE);
		storage->room = tp_storage_allocate(storage->blocks, storage->room_size, 1);
	}

	void *copy = memcpy(storage->room, data, size);

	storage->room += taken;
	storage->room_size -= taken;
	return copy;
}

const char *tp_keep_text(struct tp_rule_storage *storage, const char *text)
{
	char *kept = tp_keep(storage, text, strlen(text) + 1);

	tp_make_valid_utf8(kept);
	return kept;
}

void tp_keep_regex(struct tp_rule_storage *storage, struct tp_regex *regex)
{
	storage->regexes = tp_grow(storage->regexes, &storage->regex_capacity,
				   storage->regex_count + 1, sizeof(struct tp_regex *));
	storage->regexes[storage->regex_count++] = regex;
}
