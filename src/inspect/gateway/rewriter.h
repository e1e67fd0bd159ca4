/* Copies a text with some of its parts replaced, and reads the parts that gateways replace. */
#pragma once

#include "base/address.h"
#include "inspect/protocol/text.h"

/* Start it with the first three. */
struct tp_rewriter {
	struct tp_bytes rest; /* What has yet to be copied or replaced. */
	uint8_t *out;
	size_t room;
	size_t size;
	bool has_overflowed;
};

/* `part` lies in the rest of the text. */
void tp_rewrite_part(struct tp_rewriter *rewriter, struct tp_bytes part, struct tp_bytes with);
void tp_rewrite_address(struct tp_rewriter *rewriter, struct tp_bytes part, struct tp_address with);
void tp_rewrite_number(struct tp_rewriter *rewriter, struct tp_bytes part, const char *prefix,
		       size_t with);
/* Copies the rest, and returns the whole. TP_ABSENT means that it had no room. */
struct tp_bytes tp_rewriter_finish(struct tp_rewriter *rewriter);

/* Takes a line off the text, and returns it without its CRLF or LF. */
struct tp_bytes tp_take_line(struct tp_bytes *text);
/* The digits that a text starts with. */
struct tp_bytes tp_leading_digits(struct tp_bytes text);
/* These take the whole text or return false. */
bool tp_read_decimal(struct tp_bytes text, uint32_t max, uint32_t *out);
bool tp_read_host(struct tp_bytes text, struct tp_address *out);
