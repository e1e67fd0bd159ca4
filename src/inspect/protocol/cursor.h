/* Walks over binary data. Past its end everything reads as absent or zero, so a parser need only
 * look at `has_failed` when it is done. */
#pragma once

#include "base/bytes.h"

#include <stdbool.h>

struct tp_cursor {
	struct tp_bytes rest;
	bool has_failed;
};

static inline struct tp_bytes tp_cursor_take(struct tp_cursor *cursor, uint64_t size)
{
	if (size > cursor->rest.size) {
		*cursor = (struct tp_cursor){.has_failed = true};
		return cursor->rest;
	}

	struct tp_bytes taken = {cursor->rest.data, size};

	cursor->rest = tp_bytes_after(cursor->rest, size);
	return taken;
}

static inline uint64_t tp_big_endian(const uint8_t *bytes, size_t size)
{
	uint64_t number = 0;

	for (size_t i = 0; i < size; i++)
		number = number << 8 | bytes[i];
	return number;
}

static inline uint64_t tp_cursor_number(struct tp_cursor *cursor, size_t size)
{
	struct tp_bytes bytes = tp_cursor_take(cursor, size);

	return cursor->has_failed ? 0 : tp_big_endian(bytes.data, size);
}

/* Bytes that follow their own count. */
static inline struct tp_bytes tp_cursor_counted(struct tp_cursor *cursor, size_t count_size)
{
	return tp_cursor_take(cursor, tp_cursor_number(cursor, count_size));
}
