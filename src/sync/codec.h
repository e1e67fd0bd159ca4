/* Describes a format once, for both writing and reading. Numbers are little-endian.
 *
 * A codec that runs out of room, or meets a value that cannot be, has failed. It then touches no
 * more, so a caller checks once, at the end. */
#pragma once

#include "base/address.h"

#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "numbers are copied as they are");

struct tp_codec {
	uint8_t *at, *end;
	bool is_reading, has_failed;
};

static inline struct tp_codec tp_codec_to_write(void *room, size_t size)
{
	return (struct tp_codec){room, (uint8_t *)room + size, false, false};
}

static inline struct tp_codec tp_codec_to_read(const void *bytes, size_t size)
{
	return (struct tp_codec){(uint8_t *)bytes, (uint8_t *)bytes + size, true, false};
}

static inline void tp_code_require(struct tp_codec *codec, bool holds)
{
	codec->has_failed |= !holds;
}

static inline void tp_code_bytes(struct tp_codec *codec, void *value, size_t size)
{
	tp_code_require(codec, size <= (size_t)(codec->end - codec->at));
	if (codec->has_failed)
		return;
	if (codec->is_reading)
		memcpy(value, codec->at, size);
	else
		memcpy(codec->at, value, size);
	codec->at += size;
}

/* For numbers of a fixed width, and arrays of them. */
#define TP_CODE(codec, place) tp_code_bytes(codec, &(place), sizeof(place))

/* Seven bits in each byte, the lowest first; a byte's top bit says that more follow. */
static inline void tp_code_count(struct tp_codec *codec, uint64_t *count)
{
	uint64_t written = codec->is_reading ? 0 : *count, read = 0;

	for (unsigned shift = 0; shift < 64; shift += 7, written >>= 7) {
		uint8_t byte = (written & 0x7f) | (written > 0x7f ? 0x80 : 0);

		TP_CODE(codec, byte);
		read |= (uint64_t)(byte & 0x7f) << shift;
		if (!(byte & 0x80))
			break;
	}
	if (codec->is_reading)
		*count = read;
}

/* Its length in a byte, and then its characters. `room` is at most 256. */
static inline void tp_code_text(struct tp_codec *codec, char *text, size_t room)
{
	uint8_t length = codec->is_reading ? 0 : (uint8_t)strlen(text);

	TP_CODE(codec, length);
	tp_code_require(codec, length < room);
	tp_code_bytes(codec, text, length);
	if (codec->is_reading)
		text[codec->has_failed ? 0 : length] = '\0';
}
