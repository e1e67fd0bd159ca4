/* Walks over DER in place. OpenSSL would decode a whole certificate, its key included, into memory
 * that no budget counts. */
#pragma once

#include "inspect/protocol/cursor.h"

enum tp_der_tag {
	TP_DER_INTEGER = 0x02,
	TP_DER_UTC_TIME = 0x17,
	TP_DER_BMP_STRING = 0x1e,
	TP_DER_SEQUENCE = 0x30,
	TP_DER_FIRST_OPTION = 0xa0,
};

struct tp_der {
	uint8_t tag;
	struct tp_bytes contents;
};

static inline struct tp_der tp_der_take(struct tp_cursor *cursor)
{
	uint8_t tag = tp_cursor_number(cursor, 1);
	uint64_t size = tp_cursor_number(cursor, 1);

	if (size & 0x80)
		size = tp_cursor_number(cursor, size & 0x7f);
	return (struct tp_der){tag, tp_cursor_take(cursor, size)};
}

/* Takes an element, and returns a cursor for those within it. */
static inline struct tp_cursor tp_der_enter(struct tp_cursor *cursor)
{
	struct tp_bytes contents = tp_der_take(cursor).contents;

	return (struct tp_cursor){contents, cursor->has_failed};
}
