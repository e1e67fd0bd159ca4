/* Where a body ends (RFC 9112, 6 and 7). */
#include "inspect/protocol/http/side.h"

void tp_http_end_message(struct tp_http_side *side)
{
	side->phase = TP_HTTP_BETWEEN;
	side->awaits_continue = false;
	if (!side->message)
		return;
	tp_http_body_read(&side->body, TP_BYTES(""), true);
	tp_draft_end(&side->message->draft);
	side->message = NULL;
}

static bool is_chunked(const struct tp_http_message *message)
{
	struct tp_bytes codings = TP_HTTP_HEADER(message, "Transfer-Encoding");

	if (!tp_http_is_request(message))
		return tp_text_contains(codings, TP_BYTES("chunked"));
	while (codings.size > 0)
		if (tp_text_is(tp_text_trim(tp_text_take_until(&codings, ','), tp_text_is_space),
			       TP_BYTES("chunked")))
			return true;
	return false;
}

/* BETWEEN means that there is no body. */
static enum tp_http_phase framing_of(struct tp_http_side *side)
{
	const struct tp_http_message *message = side->message;
	bool is_request = tp_http_is_request(message);

	if (!is_request && (message->method == TP_HTTP_HEAD || message->status / 100 == 1 ||
			    message->status == 204 || message->status == 304))
		return TP_HTTP_BETWEEN;
	if (is_chunked(message))
		return TP_HTTP_BEFORE_CHUNK;

	struct tp_bytes length = TP_HTTP_HEADER(message, "Content-Length");
	bool is_sized = tp_http_parse_length(length, &side->remaining);
	bool is_ambiguous =
		message->headers.has_conflicting_lengths || tp_http_is_ambiguous_length(length);

	/* The server may believe another length, and find a request where we see a body. */
	if (is_request && is_ambiguous)
		tp_reading_overflow(side->reading);
	if (!is_request && (!is_sized || is_ambiguous))
		return TP_HTTP_ENDLESS_BODY;
	return is_sized && side->remaining > 0 ? TP_HTTP_SIZED_BODY : TP_HTTP_BETWEEN;
}

static bool opens_tunnel(const struct tp_http_message *response)
{
	return (response->status == 101 && TP_HTTP_HEADER(response, "Upgrade").data) ||
	       (response->method == TP_HTTP_CONNECT && response->status / 100 == 2);
}

/* A client that has gone on with requests is speaking HTTP in the tunnel, and is followed there. */
static void enter_tunnel(struct tp_http_side *client, struct tp_reading *reading)
{
	if (client->http->requests.count > 0 || client->phase == TP_HTTP_START_LINE)
		return;
	reading->is_handed_over = true;
	if (client->phase == TP_HTTP_EARLY_TUNNEL) {
		reading->openings[TP_TO_SERVER] = client->earlier;
		client->earlier = (struct tp_buffer){0};
	}
}

/* What a response means for the other direction. */
static void heed_response(struct tp_http_side *side)
{
	struct tp_http_side *client = &side->http->sides[TP_TO_SERVER];
	const struct tp_http_message *response = side->message;
	bool is_to_latest = side->http->requests.count == 0;

	if (opens_tunnel(response))
		enter_tunnel(client, side->reading);
	else if (is_to_latest &&
		 (client->phase == TP_HTTP_AFTER_CONNECT || client->phase == TP_HTTP_EARLY_TUNNEL ||
		  (client->awaits_continue && response->status / 100 == 4)))
		tp_http_cut_short(client);
}

void tp_http_start_body(struct tp_http_side *side)
{
	struct tp_http_message *message = side->message;
	bool is_request = tp_http_is_request(message);
	enum tp_http_phase phase =
		!is_request && opens_tunnel(message) ? TP_HTTP_BETWEEN : framing_of(side);

	if (!is_request)
		heed_response(side);
	if (phase == TP_HTTP_BETWEEN) {
		if (is_request && message->method == TP_HTTP_CONNECT)
			phase = TP_HTTP_AFTER_CONNECT;
		tp_http_end_message(side);
	} else {
		side->awaits_continue = is_request && TP_HTTP_HEADER(message, "Expect").data;
		tp_http_body_start(&side->body, message, &side->inflation_credit);
		tp_draft_settle(&message->draft, side->body.form ? TP_HTTP_HEAD_FIELDS
								 : message->draft.kind->fields);
	}
	side->phase = phase;
}

void tp_http_advance(struct tp_http_side *side, size_t count)
{
	side->awaits_continue = false;
	side->remaining -= count;
	if (side->remaining > 0)
		return;
	if (side->phase == TP_HTTP_CHUNK)
		side->phase = TP_HTTP_AFTER_CHUNK;
	else
		tp_http_end_message(side);
}

size_t tp_http_read_sized(struct tp_http_side *side, struct tp_bytes bytes)
{
	struct tp_bytes part = tp_bytes_first(bytes, side->remaining);

	tp_http_body_read(&side->body, part,
			  side->phase == TP_HTTP_SIZED_BODY && part.size == side->remaining);
	tp_http_advance(side, part.size);
	return part.size;
}

size_t tp_http_read_endless(struct tp_http_side *side, struct tp_bytes bytes)
{
	tp_http_body_read(&side->body, bytes, false);
	return bytes.size;
}

/* A browser takes a response that is not really in chunks as it comes. */
static void abandon_chunks(struct tp_http_side *side)
{
	if (tp_http_is_request(side->message)) {
		tp_reading_overflow(side->reading);
		tp_http_end_message(side);
	} else {
		side->phase = TP_HTTP_ENDLESS_BODY;
	}
}

size_t tp_http_find_chunk(struct tp_http_side *side, struct tp_bytes bytes)
{
	size_t spaces = tp_text_span(bytes, tp_text_is_space);

	side->awaits_continue = false;
	side->remaining = 0;
	if (spaces < bytes.size && tp_text_hex_value(bytes.data[spaces]) < 0)
		abandon_chunks(side);
	else if (spaces < bytes.size)
		side->phase = TP_HTTP_CHUNK_SIZE;
	return spaces;
}

size_t tp_http_read_chunk_size(struct tp_http_side *side, struct tp_bytes bytes)
{
	for (size_t i = 0; i < bytes.size; i++) {
		int digit = tp_text_hex_value(bytes.data[i]);

		if (digit < 0) {
			side->phase = TP_HTTP_CHUNK_EXTENSION;
			return i;
		}
		if (side->remaining > INT64_MAX >> 4) {
			abandon_chunks(side);
			return i;
		}
		side->remaining = side->remaining << 4 | (unsigned)digit;
	}
	return bytes.size;
}

/* What follows a chunk's size on its line, or the chunk itself. */
size_t tp_http_skip_chunk_line(struct tp_http_side *side, struct tp_bytes bytes)
{
	size_t size = tp_text_find(bytes, '\n');

	if (size == bytes.size)
		return size;
	if (side->phase == TP_HTTP_AFTER_CHUNK) {
		side->phase = TP_HTTP_BEFORE_CHUNK;
	} else if (side->remaining > 0) {
		side->phase = TP_HTTP_CHUNK;
	} else {
		tp_http_body_read(&side->body, TP_BYTES(""), true);
		side->scan = (struct tp_http_scan){0};
		side->phase = TP_HTTP_TRAILER;
	}
	return size + 1;
}
