/* Reads and writes the ASCII text of protocols, whatever the locale. */
#pragma once

#include "base/bytes.h"

#include <stdbool.h>
#include <string.h>

/* A value that is not there, as opposed to one that is empty. */
#define TP_ABSENT ((struct tp_bytes){NULL, 0})

/* TP_BYTES, for a static table. */
#define TP_WORD(literal) \
	{ \
		(const uint8_t *)(literal), sizeof(literal) - 1 \
	}

static inline uint8_t tp_text_lower(uint8_t byte)
{
	return byte >= 'A' && byte <= 'Z' ? byte | 0x20 : byte;
}

static inline bool tp_text_is_blank(uint8_t byte)
{
	return byte == ' ' || byte == '\t';
}

static inline bool tp_text_is_space(uint8_t byte)
{
	return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

static inline bool tp_text_is_line_end(uint8_t byte)
{
	return byte == '\r' || byte == '\n';
}

static inline bool tp_text_is_in_line(uint8_t byte)
{
	return !tp_text_is_line_end(byte);
}

static inline bool tp_text_is_digit(uint8_t byte)
{
	return byte >= '0' && byte <= '9';
}

/* -1 means that it is no hexadecimal digit. */
static inline int tp_text_hex_value(uint8_t byte)
{
	uint8_t lower = tp_text_lower(byte);

	if (tp_text_is_digit(byte))
		return byte - '0';
	return lower >= 'a' && lower <= 'f' ? lower - 'a' + 10 : -1;
}

/* How many of the first bytes are of a kind. */
static inline size_t tp_text_span(struct tp_bytes text, bool (*is_of_kind)(uint8_t))
{
	size_t size = 0;

	while (size < text.size && is_of_kind(text.data[size]))
		size++;
	return size;
}

static inline struct tp_bytes tp_text_trim_start(struct tp_bytes text, bool (*is_of_kind)(uint8_t))
{
	return tp_bytes_after(text, tp_text_span(text, is_of_kind));
}

static inline struct tp_bytes tp_text_trim_end(struct tp_bytes text, bool (*is_of_kind)(uint8_t))
{
	while (text.size > 0 && is_of_kind(text.data[text.size - 1]))
		text.size--;
	return text;
}

static inline struct tp_bytes tp_text_trim(struct tp_bytes text, bool (*is_of_kind)(uint8_t))
{
	return tp_text_trim_end(tp_text_trim_start(text, is_of_kind), is_of_kind);
}

/* The place of the first such byte, or else the text's size. */
static inline size_t tp_text_find(struct tp_bytes text, uint8_t byte)
{
	const uint8_t *found = text.size > 0 ? memchr(text.data, byte, text.size) : NULL;

	return found ? (size_t)(found - text.data) : text.size;
}

/* Takes what comes before `separator` off the text, and drops the separator. */
static inline struct tp_bytes tp_text_take_until(struct tp_bytes *text, uint8_t separator)
{
	struct tp_bytes taken = tp_bytes_first(*text, tp_text_find(*text, separator));

	*text = tp_bytes_after(*text, taken.size + 1);
	return taken;
}

static inline bool tp_text_equal(struct tp_bytes one, struct tp_bytes other)
{
	return one.size == other.size &&
	       (one.size == 0 || memcmp(one.data, other.data, one.size) == 0);
}

/* These three ignore case. */
static inline bool tp_text_starts_with(struct tp_bytes text, struct tp_bytes start)
{
	if (text.size < start.size)
		return false;
	for (size_t i = 0; i < start.size; i++)
		if (text.data[i] != start.data[i] &&
		    tp_text_lower(text.data[i]) != tp_text_lower(start.data[i]))
			return false;
	return true;
}

static inline bool tp_text_is(struct tp_bytes text, struct tp_bytes word)
{
	return text.size == word.size && tp_text_starts_with(text, word);
}

static inline bool tp_text_contains(struct tp_bytes text, struct tp_bytes word)
{
	for (; text.size >= word.size; text = tp_bytes_after(text, 1))
		if (tp_text_starts_with(text, word))
			return true;
	return false;
}

/* Fills memory that the caller has made large enough. */
struct tp_writer {
	uint8_t *start, *next;
};

static inline void tp_write_byte(struct tp_writer *writer, uint8_t byte)
{
	*writer->next++ = byte;
}

static inline void tp_write(struct tp_writer *writer, struct tp_bytes bytes)
{
	if (bytes.size > 0)
		writer->next = mempcpy(writer->next, bytes.data, bytes.size);
}

static inline struct tp_bytes tp_written(const struct tp_writer *writer)
{
	return (struct tp_bytes){writer->start, (size_t)(writer->next - writer->start)};
}

enum tp_hex_style {
	TP_HEX_UPPER = 1,
	TP_HEX_COLONS = 2,
};

void tp_write_decimal(struct tp_writer *writer, uint64_t number);
/* `style` is a sum of the above. It takes at most three bytes for each. */
void tp_write_hex(struct tp_writer *writer, struct tp_bytes bytes, unsigned style);
