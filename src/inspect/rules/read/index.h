/* Finds things by name while a book is read. It copies the names. A zeroed one is empty. */
#pragma once

#include "base/bytes.h"

#include <string.h>

struct tp_index {
	struct tp_index_entry *entries;
	size_t count, capacity;
};

static inline struct tp_bytes tp_name(const char *text)
{
	return (struct tp_bytes){(const uint8_t *)text, strlen(text)};
}

/* The same in every run, and never 0. */
uint64_t tp_name_hash(struct tp_bytes name);

/* NULL means that there is none. */
const void *tp_index_find(const struct tp_index *index, struct tp_bytes name);
/* Adds or replaces. */
void tp_index_put(struct tp_index *index, struct tp_bytes name, const void *value);
void tp_index_clear(struct tp_index *index);
