/* One direction of HTTP/1, as a machine of phases. heads.c has the steps that find a message and
 * read its head, framing.c those that find the end of its body, and reader.c runs them.
 *
 * Text that starts no message is stray. It is passed on as the body of a message with no head, so
 * that it is still inspected, and each line is a new chance to find the way back. */
#pragma once

#include "inspect/protocol/http/body.h"
#include "inspect/protocol/http/requests.h"

enum tp_http_phase {
	TP_HTTP_BETWEEN,
	TP_HTTP_STRAY_LINE,
	TP_HTTP_START_LINE,
	TP_HTTP_AFTER_STATUS_LINE,
	TP_HTTP_HEADERS,
	TP_HTTP_SIZED_BODY,
	TP_HTTP_ENDLESS_BODY,
	TP_HTTP_BEFORE_CHUNK,
	TP_HTTP_CHUNK_SIZE,
	TP_HTTP_CHUNK_EXTENSION,
	TP_HTTP_CHUNK,
	TP_HTTP_AFTER_CHUNK,
	TP_HTTP_TRAILER,
	TP_HTTP_AFTER_CONNECT, /* The proxy has yet to answer. */
	TP_HTTP_EARLY_TUNNEL, /* And the client has not waited. */
	TP_HTTP_PHASES,
};

struct tp_http_side {
	struct tp_reading *reading;
	struct tp_http *http;
	enum tp_http_phase phase;
	/* The client has asked whether to send the body, and sent none of it. */
	bool awaits_continue;
	struct tp_http_scan scan;
	struct tp_buffer earlier; /* Of the line or block in progress. */
	uint64_t remaining; /* Of the body or chunk. */
	uint64_t inflation_credit;
	struct tp_http_message *message;
	struct tp_http_body body;
};

struct tp_http {
	struct tp_http_side sides[TP_DIRECTIONS];
	struct tp_http_requests requests;
};

/* Each is given at least one byte, and returns how many it has used. If none, the phase is new. */
typedef size_t tp_http_step(struct tp_http_side *side, struct tp_bytes bytes);

tp_http_step tp_http_find_message, tp_http_read_stray_line, tp_http_read_start_line,
	tp_http_end_status_line, tp_http_read_headers, tp_http_read_after_connect,
	tp_http_hold_early_bytes;
tp_http_step tp_http_read_sized, tp_http_read_endless, tp_http_find_chunk, tp_http_read_chunk_size,
	tp_http_skip_chunk_line;

/* Takes the line or block in progress for complete, and ends the message with what it has. */
void tp_http_cut_short(struct tp_http_side *side);
/* After the head: goes on to the body, or ends a message that has none. */
void tp_http_start_body(struct tp_http_side *side);
void tp_http_end_message(struct tp_http_side *side);
/* Counts bytes of a sized body or a chunk as gone by. */
void tp_http_advance(struct tp_http_side *side, size_t count);
