#include "inspect/protocol/http/side.h"

static tp_http_step *const steps[TP_HTTP_PHASES] = {
	[TP_HTTP_BETWEEN] = tp_http_find_message,
	[TP_HTTP_STRAY_LINE] = tp_http_read_stray_line,
	[TP_HTTP_START_LINE] = tp_http_read_start_line,
	[TP_HTTP_AFTER_STATUS_LINE] = tp_http_end_status_line,
	[TP_HTTP_HEADERS] = tp_http_read_headers,
	[TP_HTTP_SIZED_BODY] = tp_http_read_sized,
	[TP_HTTP_ENDLESS_BODY] = tp_http_read_endless,
	[TP_HTTP_BEFORE_CHUNK] = tp_http_find_chunk,
	[TP_HTTP_CHUNK_SIZE] = tp_http_read_chunk_size,
	[TP_HTTP_CHUNK_EXTENSION] = tp_http_skip_chunk_line,
	[TP_HTTP_CHUNK] = tp_http_read_sized,
	[TP_HTTP_AFTER_CHUNK] = tp_http_skip_chunk_line,
	[TP_HTTP_TRAILER] = tp_http_read_headers,
	[TP_HTTP_AFTER_CONNECT] = tp_http_read_after_connect,
	[TP_HTTP_EARLY_TUNNEL] = tp_http_hold_early_bytes,
};

static struct tp_http_side *side_of(struct tp_http *http, struct tp_reading *reading)
{
	if (!http->sides[TP_TO_SERVER].http)
		for (enum tp_direction direction = 0; direction < TP_DIRECTIONS; direction++) {
			http->sides[direction].reading = reading;
			http->sides[direction].http = http;
			http->sides[direction].inflation_credit = TP_HTTP_INFLATION_ALLOWANCE;
		}
	return &http->sides[reading->direction];
}

static void update_status(const struct tp_http *http, struct tp_reading *reading)
{
	for (enum tp_direction direction = 0; direction < TP_DIRECTIONS; direction++)
		reading->status.is_between_messages[direction] =
			!http->sides[direction].message && http->sides[direction].earlier.size == 0;
}

static struct tp_bytes read_http(void *state, struct tp_reading *reading, struct tp_bytes bytes)
{
	struct tp_http_side *side = side_of(state, reading);

	while (bytes.size > 0 && !reading->is_handed_over)
		bytes = tp_bytes_after(bytes, steps[side->phase](side, bytes));
	/* A head that comes whole settles in one go, which spares the listener a call. */
	if (side->phase == TP_HTTP_HEADERS || side->phase == TP_HTTP_AFTER_STATUS_LINE)
		tp_draft_settle(&side->message->draft, TP_HTTP_LINE_FIELDS);
	update_status(state, reading);
	return bytes;
}

static void skip_http(void *state, struct tp_reading *reading, size_t count)
{
	struct tp_http_side *side = side_of(state, reading);
	bool is_sized = side->phase == TP_HTTP_SIZED_BODY || side->phase == TP_HTTP_CHUNK;

	tp_http_body_break(&side->body);
	if (is_sized && count <= side->remaining)
		tp_http_advance(side, count);
	else if (side->phase != TP_HTTP_ENDLESS_BODY)
		tp_http_cut_short(side);
	update_status(state, reading);
}

static void close_http(void *state, struct tp_reading *reading)
{
	tp_http_cut_short(side_of(state, reading));
}

static void clear_http(void *state, struct tp_budget *budget)
{
	struct tp_http *http = state;

	for (enum tp_direction direction = 0; direction < TP_DIRECTIONS; direction++) {
		struct tp_http_side *side = &http->sides[direction];

		tp_http_body_clear(&side->body);
		tp_draft_destroy((struct tp_draft *)side->message);
		tp_buffer_clear(&side->earlier, budget);
	}
	tp_http_requests_clear(&http->requests, budget);
}

const struct tp_reader tp_http_reader = {
	.state_size = sizeof(struct tp_http),
	.read = read_http,
	.skip = skip_http,
	.close = close_http,
	.clear = clear_http,
};
