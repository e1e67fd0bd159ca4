/* The headers of a message: unfolded, trimmed, and with those of one name joined by commas. */
#pragma once

#include "inspect/protocol/draft.h"

/* Finds the empty line that ends a block of headers, and looks at no byte twice. */
struct tp_http_scan {
	uint32_t lines; /* Those that are complete, and not empty. */
	enum {
		TP_HTTP_AT_LINE_START,
		TP_HTTP_AFTER_RETURN,
		TP_HTTP_IN_LINE,
		TP_HTTP_AT_BLOCK_END,
	} place;
};

/* Returns how many of the bytes belong to the block. */
size_t tp_http_scan_headers(struct tp_http_scan *scan, struct tp_bytes bytes);

struct tp_http_header {
	struct tp_bytes name, value;
	uint32_t key; /* Names that differ mostly have different keys. */
	uint32_t room; /* For the value, once it has been joined with another. */
};

struct tp_http_headers {
	struct tp_http_header *all; /* In the order in which their names first came. */
	unsigned count, capacity;
	bool has_conflicting_lengths;
};

/* The block must last as long as the draft. `lines` is a guess at how many it has. */
void tp_http_headers_read(struct tp_http_headers *headers, struct tp_draft *draft,
			  struct tp_bytes block, unsigned lines);
struct tp_bytes tp_http_headers_find(const struct tp_http_headers *headers, struct tp_bytes name);
