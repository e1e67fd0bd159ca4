/* Cuts a stream into lines of JSON, and measures each as it arrives, so that one past the limits
 * is refused before it is whole and never reaches the parser. */
#pragma once

#include <event2/buffer.h>
#include <stdbool.h>

/* Start it zeroed but for `max_bytes` and `line`, which the caller creates and frees. */
struct tp_line_reader {
	struct evbuffer *line;
	size_t max_bytes;
	unsigned depth;
	bool has_text, in_string, after_backslash;
	bool skipping; /* The rest of a line that was refused. */
};

enum tp_line_result {
	TP_LINE_UNFINISHED, /* The input is used up. */
	TP_LINE_READY, /* It is in `line`, which the caller empties before the next call. */
	TP_LINE_TOO_LONG,
	TP_LINE_TOO_DEEP,
};

/* Takes bytes from `input` until it has a result. Blank lines have none. */
enum tp_line_result tp_line_read(struct tp_line_reader *reader, struct evbuffer *input);
