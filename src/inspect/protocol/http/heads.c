#include "inspect/protocol/http/side.h"

#define RESPONSE_MARK TP_BYTES("HTTP")

static bool is_client(const struct tp_http_side *side)
{
	return side == &side->http->sides[TP_TO_SERVER];
}

static void forget_earlier(struct tp_http_side *side)
{
	if (side->earlier.data)
		tp_buffer_clear(&side->earlier, side->reading->budget);
}

static void pass_stray(struct tp_http_side *side, struct tp_bytes bytes)
{
	if (bytes.size == 0)
		return;
	if (!side->message) {
		side->message = tp_http_message_create(side->reading);
		if (!side->message)
			return;
		tp_http_body_start(&side->body, side->message, &side->inflation_credit);
		tp_draft_settle(&side->message->draft, side->message->draft.kind->fields);
	}
	tp_http_body_read(&side->body, bytes, false);
}

static bool is_filler(uint8_t byte)
{
	return tp_text_is_space(byte) || byte == '\0';
}

/* A response shows in its first bytes. A request may not until its line ends. */
size_t tp_http_find_message(struct tp_http_side *side, struct tp_bytes bytes)
{
	size_t filler = tp_text_span(bytes, is_client(side) ? tp_text_is_line_end : is_filler);

	if (side->earlier.size == 0 && filler > 0) {
		if (side->message)
			pass_stray(side, tp_bytes_first(bytes, filler));
		return filler;
	}

	struct tp_bytes missing = tp_bytes_after(RESPONSE_MARK, side->earlier.size);

	if (is_client(side) || tp_text_starts_with(bytes, missing)) {
		side->phase = TP_HTTP_START_LINE;
		return 0;
	}
	if (tp_text_starts_with(missing, bytes) &&
	    tp_reading_append(side->reading, &side->earlier, bytes))
		return bytes.size;
	pass_stray(side, tp_buffer_bytes(&side->earlier));
	forget_earlier(side);
	side->phase = TP_HTTP_STRAY_LINE;
	return 0;
}

size_t tp_http_read_stray_line(struct tp_http_side *side, struct tp_bytes bytes)
{
	struct tp_bytes part = tp_bytes_first(bytes, tp_text_find(bytes, '\n') + 1);

	pass_stray(side, part);
	if (part.data[part.size - 1] == '\n')
		side->phase = TP_HTTP_BETWEEN;
	return part.size;
}

/* Only so much as the limit on a head leaves room for. */
static struct tp_bytes within_limit(const struct tp_http_side *side, struct tp_bytes bytes)
{
	return tp_bytes_first(bytes, TP_MAX_HTTP_HEAD_BYTES - side->earlier.size);
}

/* True means that `whole` is set. After an overflow, what fitted has been read. */
static bool gather(struct tp_http_side *side, struct tp_bytes part, bool is_last,
		   struct tp_bytes *whole)
{
	if (tp_reading_gather(side->reading, &side->earlier, part, is_last, whole) &&
	    (is_last || whole->size < TP_MAX_HTTP_HEAD_BYTES))
		return is_last;
	tp_reading_overflow(side->reading);
	tp_http_cut_short(side);
	return false;
}

static bool is_request_line(struct tp_bytes line)
{
	struct tp_http_words words = tp_http_split_request_line(line);

	return tp_text_starts_with(words.rest, TP_BYTES("HTTP/")) ||
	       tp_http_method_of(words.first) != TP_HTTP_UNKNOWN_METHOD ||
	       tp_text_contains(words.rest, TP_BYTES(" HTTP/"));
}

static void take_start_line(struct tp_http_side *side, struct tp_bytes line)
{
	side->phase = TP_HTTP_BETWEEN;
	if (is_client(side) && !is_request_line(line)) {
		if (side->message || tp_text_span(line, tp_text_is_space) < line.size)
			pass_stray(side, line);
		return;
	}
	tp_http_end_message(side);

	struct tp_http_message *message = tp_http_message_create(side->reading);

	if (!message)
		return;
	tp_http_message_set_line(message, line);
	if (is_client(side))
		tp_http_requests_add(&side->http->requests, message);
	else if (message->status / 100 != 1 || message->status == 101)
		tp_http_requests_answer(&side->http->requests, message);
	side->message = message;
	side->scan = (struct tp_http_scan){0};
	side->phase =
		line.data[line.size - 1] == '\r' ? TP_HTTP_AFTER_STATUS_LINE : TP_HTTP_HEADERS;
}

size_t tp_http_read_start_line(struct tp_http_side *side, struct tp_bytes bytes)
{
	struct tp_bytes line, part = within_limit(side, bytes);
	size_t size =
		is_client(side) ? tp_text_find(part, '\n') : tp_text_span(part, tp_text_is_in_line);

	part = tp_bytes_first(part, size + 1);
	if (gather(side, part, size < part.size, &line)) {
		take_start_line(side, line);
		forget_earlier(side);
	}
	return part.size;
}

/* Browsers do without the line feed. */
size_t tp_http_end_status_line(struct tp_http_side *side, struct tp_bytes bytes)
{
	if (bytes.data[0] != '\r')
		side->phase = TP_HTTP_HEADERS;
	return tp_text_is_line_end(bytes.data[0]);
}

/* The head's fields have settled long before, so a trailer is a message of its own. */
static void take_trailer(struct tp_http_side *side, struct tp_bytes block)
{
	tp_http_end_message(side);
	if (tp_text_span(block, tp_text_is_line_end) == block.size)
		return;
	side->message = tp_http_message_create(side->reading);
	if (side->message)
		tp_http_message_set_headers(side->message, block, side->scan.lines);
	tp_http_end_message(side);
}

size_t tp_http_read_headers(struct tp_http_side *side, struct tp_bytes bytes)
{
	struct tp_bytes block, part = within_limit(side, bytes);

	part.size = tp_http_scan_headers(&side->scan, part);
	if (!gather(side, part, side->scan.place == TP_HTTP_AT_BLOCK_END, &block))
		return part.size;
	if (side->phase == TP_HTTP_TRAILER) {
		take_trailer(side, block);
	} else {
		tp_http_message_set_headers(side->message, block, side->scan.lines);
		tp_http_start_body(side);
	}
	forget_earlier(side);
	return part.size;
}

/* Text is read at once, because a server that is no proxy takes it for the next request. */
size_t tp_http_read_after_connect(struct tp_http_side *side, struct tp_bytes bytes)
{
	uint8_t first = bytes.data[0];
	bool is_text = tp_text_is_space(first) || (first > ' ' && first <= '~');

	side->phase = is_text ? TP_HTTP_BETWEEN : TP_HTTP_EARLY_TUNNEL;
	return 0;
}

size_t tp_http_hold_early_bytes(struct tp_http_side *side, struct tp_bytes bytes)
{
	struct tp_bytes part = tp_bytes_first(bytes, TP_MAX_HTTP_EARLY_BYTES - side->earlier.size);

	if (!tp_reading_append(side->reading, &side->earlier, part) || part.size < bytes.size) {
		tp_reading_overflow(side->reading);
		tp_http_cut_short(side);
	}
	return part.size;
}

void tp_http_cut_short(struct tp_http_side *side)
{
	struct tp_bytes earlier = tp_buffer_bytes(&side->earlier);

	if (side->phase == TP_HTTP_START_LINE && earlier.size > 0)
		take_start_line(side, earlier);
	else if (side->phase == TP_HTTP_HEADERS)
		tp_http_message_set_headers(side->message, earlier, side->scan.lines);
	else if (side->phase == TP_HTTP_TRAILER)
		take_trailer(side, earlier);
	else if (side->phase == TP_HTTP_BETWEEN)
		pass_stray(side, earlier);
	forget_earlier(side);
	tp_http_end_message(side);
}
