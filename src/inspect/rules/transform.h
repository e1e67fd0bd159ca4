/* What a rule can do to a buffer before it tests it. Any core may apply one. */
#pragma once

#include "inspect/rules/regex.h"

enum tp_transform_kind {
	TP_NO_TRANSFORM,
	TP_DOT_PREFIX,
	TP_STRIP_WHITESPACE,
	TP_COMPRESS_WHITESPACE,
	TP_TO_LOWERCASE,
	TP_TO_UPPERCASE,
	TP_HEADER_LOWERCASE,
	TP_STRIP_PSEUDO_HEADERS,
	TP_URL_DECODE,
	TP_XOR_WITH_KEY,
	/* The rest need all of their input. */
	TP_TO_MD5,
	TP_TO_SHA1,
	TP_TO_SHA256,
	TP_FIRST_GROUP, /* pcrexform */
	TP_RANDOM_TIME, /* The two parts of tls.random. */
	TP_RANDOM_BYTES,
};

struct tp_transform {
	enum tp_transform_kind kind;
	struct tp_bytes key;
	const struct tp_regex *regex;
};

/* Enough for both `size` bytes and what the transform makes of them. */
size_t tp_transform_room(const struct tp_transform *transform, size_t size);
/* `out` has that room, and may be where the input is. It returns the new size. */
size_t tp_transform_apply(const struct tp_transform *transform, struct tp_bytes in, uint8_t *out);
