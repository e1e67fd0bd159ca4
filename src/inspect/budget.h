/* The memory that one slow core may spend on the sessions that it inspects.
 *
 * Ownership: only that core calls these, and anyone may read `used`. Every block goes back to the
 * budget that it came from. Start one zeroed but for `limit`, which may change at any time. */
#pragma once

#include "base/bytes.h"

#include <stdbool.h>

struct tp_budget {
	size_t used, limit;
};

/* NULL means that the limit is reached. */
void *tp_budget_allocate(struct tp_budget *budget, size_t size) __attribute__((malloc));
void *tp_budget_allocate_zeroed(struct tp_budget *budget, size_t size) __attribute__((malloc));
/* As realloc: after NULL, the block is as it was. */
void *tp_budget_resize(struct tp_budget *budget, void *block, size_t size);
void tp_budget_free(struct tp_budget *budget, void *block);

/* Bytes that grow within a budget. A zeroed one is empty. */
struct tp_buffer {
	uint8_t *data;
	uint32_t size, capacity;
};

/* After false from these two, the buffer is as it was. */
bool tp_buffer_reserve(struct tp_buffer *buffer, struct tp_budget *budget, size_t more);
bool tp_buffer_append(struct tp_buffer *buffer, struct tp_budget *budget, struct tp_bytes bytes);
void tp_buffer_clear(struct tp_buffer *buffer, struct tp_budget *budget);

static inline struct tp_bytes tp_buffer_bytes(const struct tp_buffer *buffer)
{
	return (struct tp_bytes){buffer->data, buffer->size};
}
