#include "inspect/protocol/reader.h"

void *tp_reading_allocate_zeroed(struct tp_reading *reading, size_t size)
{
	void *block = tp_budget_allocate_zeroed(reading->budget, size);

	if (!block)
		tp_reading_overflow(reading);
	return block;
}

bool tp_reading_append(struct tp_reading *reading, struct tp_buffer *buffer, struct tp_bytes bytes)
{
	if (tp_buffer_append(buffer, reading->budget, bytes))
		return true;
	tp_reading_overflow(reading);
	return false;
}

bool tp_reading_gather(struct tp_reading *reading, struct tp_buffer *earlier, struct tp_bytes part,
		       bool is_last, struct tp_bytes *whole)
{
	if (is_last && earlier->size == 0) {
		*whole = part;
		return true;
	}

	bool has_fitted = tp_reading_append(reading, earlier, part);

	*whole = tp_buffer_bytes(earlier);
	return has_fitted;
}

bool tp_framer_take_header(struct tp_framer *framer, size_t size, struct tp_bytes *bytes)
{
	struct tp_bytes part = tp_bytes_first(*bytes, size - framer->header_size);

	for (size_t i = 0; i < part.size; i++)
		framer->header[framer->header_size++] = part.data[i];
	*bytes = tp_bytes_after(*bytes, part.size);
	return framer->header_size == size;
}

struct tp_bytes tp_framer_take_body(struct tp_framer *framer, struct tp_bytes *bytes)
{
	struct tp_bytes part = tp_bytes_first(*bytes, framer->remaining);

	*bytes = tp_bytes_after(*bytes, part.size);
	tp_framer_skip(framer, part.size);
	return part;
}

bool tp_framer_skip(struct tp_framer *framer, size_t count)
{
	if (count > framer->remaining)
		return false;
	framer->remaining -= (uint32_t)count;
	if (framer->remaining == 0)
		framer->header_size = 0;
	return true;
}
