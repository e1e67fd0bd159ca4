#include "inspect/protocol/http/headers.h"

#include "inspect/protocol/limits.h"

#include <sys/param.h>

size_t tp_http_scan_headers(struct tp_http_scan *scan, struct tp_bytes bytes)
{
	size_t size = 0;

	while (size < bytes.size && scan->place != TP_HTTP_AT_BLOCK_END) {
		uint8_t byte = bytes.data[size];

		if (scan->place != TP_HTTP_IN_LINE && byte == '\n') {
			scan->place = TP_HTTP_AT_BLOCK_END;
		} else if (scan->place == TP_HTTP_AT_LINE_START && byte == '\r') {
			scan->place = TP_HTTP_AFTER_RETURN;
		} else {
			size += tp_text_find(tp_bytes_after(bytes, size), '\n');
			scan->place = size < bytes.size ? TP_HTTP_AT_LINE_START : TP_HTTP_IN_LINE;
			scan->lines += size < bytes.size;
		}
		size++;
	}
	return MIN(size, bytes.size);
}

static uint32_t key_of(struct tp_bytes name)
{
	if (name.size == 0)
		return 0;
	return (uint32_t)name.size << 16 | name.data[0] << 8 | name.data[name.size - 1] | 0x2020;
}

static struct tp_http_header *find(const struct tp_http_headers *headers, struct tp_bytes name)
{
	uint32_t key = key_of(name);

	for (unsigned i = 0; i < headers->count; i++)
		if (headers->all[i].key == key && tp_text_is(headers->all[i].name, name))
			return &headers->all[i];
	return NULL;
}

struct tp_bytes tp_http_headers_find(const struct tp_http_headers *headers, struct tp_bytes name)
{
	const struct tp_http_header *header = find(headers, name);

	return header ? header->value : TP_ABSENT;
}

/* The room doubles, so that many repeats take no more than linear time. */
static void join(struct tp_http_header *header, struct tp_draft *draft, struct tp_bytes value)
{
	size_t size = header->value.size + 2 + value.size;
	uint8_t *start = (uint8_t *)header->value.data;
	struct tp_writer writer = {start, start + header->value.size};

	if (size > header->room) {
		if (!tp_draft_start_writing(draft, 2 * size, &writer))
			return;
		header->room = (uint32_t)(2 * size);
		tp_write(&writer, header->value);
	}
	tp_write(&writer, TP_BYTES(", "));
	tp_write(&writer, value);
	header->value = tp_written(&writer);
}

static bool make_room(struct tp_http_headers *headers, struct tp_draft *draft, unsigned wanted)
{
	unsigned capacity = MIN(wanted, TP_MAX_HTTP_HEADER_NAMES);
	struct tp_http_header *all = capacity > headers->capacity
					     ? tp_draft_allocate(draft, capacity * sizeof(*all))
					     : NULL;

	if (!all) {
		tp_reading_overflow(draft->reading);
		return false;
	}
	for (unsigned i = 0; i < headers->count; i++)
		all[i] = headers->all[i];
	headers->all = all;
	headers->capacity = capacity;
	return true;
}

/* A line with no colon is a value with an empty name. */
static void add(struct tp_http_headers *headers, struct tp_draft *draft, struct tp_bytes line)
{
	size_t colon = tp_text_find(line, ':');
	bool has_name = colon < line.size;
	struct tp_bytes name =
		tp_text_trim_end(tp_bytes_first(line, has_name ? colon : 0), tp_text_is_space);
	struct tp_bytes value =
		tp_text_trim(tp_bytes_after(line, has_name ? colon + 1 : 0), tp_text_is_blank);
	struct tp_http_header *earlier = find(headers, name);

	if (earlier && tp_text_is(name, TP_BYTES("content-length")))
		headers->has_conflicting_lengths |= !tp_text_is(earlier->value, value);
	else if (earlier)
		join(earlier, draft, value);
	else if (headers->count < headers->capacity ||
		 make_room(headers, draft, 2 * headers->count))
		headers->all[headers->count++] =
			(struct tp_http_header){name, value, key_of(name), 0};
}

/* Browsers let a lone carriage return end a line of a response. */
static struct tp_bytes take_line(struct tp_bytes *block, enum tp_direction direction)
{
	struct tp_bytes whole = *block;

	if (direction == TP_TO_SERVER)
		return tp_text_trim_end(tp_text_take_until(block, '\n'), tp_text_is_line_end);

	size_t size = 0;

	/* In steps, because the byte that is not found must not be sought to the block's end. */
	for (struct tp_bytes step;
	     (step = tp_bytes_first(tp_bytes_after(whole, size), 128)).size;) {
		size_t plain = tp_text_find(tp_bytes_first(step, tp_text_find(step, '\r')), '\n');

		size += plain;
		if (plain < step.size)
			break;
	}
	*block = tp_text_trim_start(tp_bytes_after(whole, size), tp_text_is_line_end);
	return tp_bytes_first(whole, size);
}

static bool is_folding(uint8_t byte)
{
	return tp_text_is_blank(byte) || byte == '\0';
}

static bool has_colon(struct tp_bytes line)
{
	return tp_text_find(line, ':') < line.size;
}

/* In a response, an indented line with a second colon is taken for another header. */
static bool continues_line(struct tp_bytes block, bool is_named, enum tp_direction direction)
{
	if (block.size == 0 || !is_folding(block.data[0]))
		return false;
	if (direction == TP_TO_SERVER)
		return true;

	struct tp_bytes line = take_line(&block, direction);

	return !is_named || !has_colon(line);
}

static struct tp_bytes take_unfolded_line(struct tp_bytes *block, struct tp_draft *draft)
{
	enum tp_direction direction = draft->message.direction;
	struct tp_bytes line = tp_text_trim_start(take_line(block, direction), is_folding);
	struct tp_bytes folds = *block;
	struct tp_writer writer;

	if (block->size == 0 || !is_folding(block->data[0]))
		return line;
	for (bool is_named = has_colon(line); continues_line(*block, is_named, direction);)
		is_named |= has_colon(take_line(block, direction));
	folds.size -= block->size;
	if (folds.size == 0 || !tp_draft_start_writing(draft, line.size + folds.size, &writer))
		return line;
	tp_write(&writer, line);
	while (folds.size > 0)
		tp_write(&writer, take_line(&folds, direction));
	return tp_written(&writer);
}

/* Browsers overlook NULs, which would otherwise hide how a body is encoded. */
static struct tp_bytes reveal_coding(struct tp_bytes line, struct tp_draft *draft)
{
	struct tp_writer writer;

	if (tp_text_find(line, '\0') == line.size ||
	    !tp_draft_start_writing(draft, line.size, &writer))
		return line;
	for (struct tp_bytes rest = line; rest.size > 0;)
		tp_write(&writer, tp_text_take_until(&rest, '\0'));

	struct tp_bytes plain = tp_written(&writer);

	return tp_text_starts_with(plain, TP_BYTES("Transfer-Encoding")) ||
			       tp_text_starts_with(plain, TP_BYTES("Content-Encoding"))
		       ? plain
		       : line;
}

void tp_http_headers_read(struct tp_http_headers *headers, struct tp_draft *draft,
			  struct tp_bytes block, unsigned lines)
{
	bool may_hide =
		draft->message.direction == TP_TO_CLIENT && tp_text_find(block, '\0') < block.size;

	if (!make_room(headers, draft, lines + 1))
		return;
	while (block.size > 0) {
		struct tp_bytes line = take_unfolded_line(&block, draft);

		if (tp_text_span(line, tp_text_is_blank) < line.size)
			add(headers, draft, may_hide ? reveal_coding(line, draft) : line);
	}
}
