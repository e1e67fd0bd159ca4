/* Bytes that belong to someone else. They need not be text, and end with no NUL. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct tp_bytes {
	const uint8_t *data;
	size_t size;
};

#define TP_BYTES(literal) ((struct tp_bytes){(const uint8_t *)(literal), sizeof(literal) - 1})

/* These two take at most what there is. */
static inline struct tp_bytes tp_bytes_first(struct tp_bytes bytes, size_t count)
{
	return (struct tp_bytes){bytes.data, count < bytes.size ? count : bytes.size};
}

static inline struct tp_bytes tp_bytes_after(struct tp_bytes bytes, size_t count)
{
	size_t skipped = count < bytes.size ? count : bytes.size;

	return skipped == 0 ? bytes : (struct tp_bytes){bytes.data + skipped, bytes.size - skipped};
}
