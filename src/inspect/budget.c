#include "inspect/budget.h"

#include "base/atomic.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>

enum {
	LEAST_CAPACITY = 64
};

void *tp_budget_resize(struct tp_budget *budget, void *block, size_t size)
{
	size_t others = budget->used - (block ? malloc_usable_size(block) : 0);

	if (size > budget->limit || others > budget->limit - size)
		return NULL;

	void *moved = realloc(block, size > 0 ? size : 1);

	if (moved)
		tp_store(budget->used, others + malloc_usable_size(moved));
	return moved;
}

void *tp_budget_allocate(struct tp_budget *budget, size_t size)
{
	return tp_budget_resize(budget, NULL, size);
}

void *tp_budget_allocate_zeroed(struct tp_budget *budget, size_t size)
{
	void *block = tp_budget_allocate(budget, size);

	return block ? memset(block, 0, size) : NULL;
}

void tp_budget_free(struct tp_budget *budget, void *block)
{
	if (!block)
		return;
	tp_store(budget->used, budget->used - malloc_usable_size(block));
	free(block);
}

bool tp_buffer_reserve(struct tp_buffer *buffer, struct tp_budget *budget, size_t more)
{
	if (more <= buffer->capacity - buffer->size)
		return true;
	if (more > UINT32_MAX / 2 - buffer->size)
		return false;

	size_t capacity = buffer->capacity > 0 ? buffer->capacity : LEAST_CAPACITY;

	while (capacity < buffer->size + more)
		capacity *= 2;

	uint8_t *data = tp_budget_resize(budget, buffer->data, capacity);

	if (!data)
		return false;
	buffer->data = data;
	buffer->capacity = (uint32_t)capacity;
	return true;
}

bool tp_buffer_append(struct tp_buffer *buffer, struct tp_budget *budget, struct tp_bytes bytes)
{
	if (bytes.size == 0)
		return true;
	if (!tp_buffer_reserve(buffer, budget, bytes.size))
		return false;
	memcpy(buffer->data + buffer->size, bytes.data, bytes.size);
	buffer->size += (uint32_t)bytes.size;
	return true;
}

void tp_buffer_clear(struct tp_buffer *buffer, struct tp_budget *budget)
{
	tp_budget_free(budget, buffer->data);
	*buffer = (struct tp_buffer){0};
}
