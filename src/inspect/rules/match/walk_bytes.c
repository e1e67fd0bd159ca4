/* The steps that read at a given place: the byte_ keywords and base64_decode. */
#include "inspect/rules/match/walk.h"

#include "inspect/rules/ascii.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
	MAX_DIGITS = 23
};

struct number {
	uint64_t value;
	int64_t end; /* Of the bytes that it took. */
};

/* It reads as many as make a number. */
static bool read_digits(struct tp_bytes text, int base, struct number *number)
{
	char digits[MAX_DIGITS + 1], *end;

	memcpy(digits, text.data, text.size);
	digits[text.size] = '\0';
	errno = 0;
	number->value = strtoull(digits, &end, base);
	number->end += end - digits;
	return errno == 0 && end > digits;
}

static void read_binary(struct tp_bytes text, bool is_little_endian, struct number *number)
{
	for (size_t i = 0; i < text.size; i++)
		number->value =
			number->value << 8 | text.data[is_little_endian ? text.size - 1 - i : i];
	number->end += (int64_t)text.size;
}

static enum tp_match read_number(const struct tp_walk *walk, const struct tp_step *step,
				 int64_t cursor, struct number *number)
{
	const struct tp_reading *reading = step->reading;
	int64_t start = (step->is_relative ? cursor : 0) + tp_walk_value(walk, reading->offset);
	int64_t size = tp_walk_value(walk, reading->size);

	if (start < walk->start || size > (reading->is_digits ? MAX_DIGITS : 8))
		return TP_MATCH_NEVER;
	if (reading->is_digits && size == 0) /* As many as there are. */
		size = walk->is_open ? MAX_DIGITS : MAX(1, MIN(MAX_DIGITS, walk->end - start));
	if (start + size > walk->end)
		return tp_walk_short(walk);

	struct tp_bytes text = tp_bytes_first(tp_walk_bytes(walk, start), size);

	*number = (struct number){.end = start};
	if (reading->is_digits)
		return read_digits(text, reading->base, number) ? TP_MATCH_FOUND : TP_MATCH_NEVER;
	read_binary(text, reading->is_little_endian, number);
	return TP_MATCH_FOUND;
}

/* The right side of a division is not 0. */
static uint64_t operate(enum tp_operator operation, uint64_t left, uint64_t right)
{
	switch (operation) {
	case TP_EQUAL:
		return left == right;
	case TP_LESS:
		return left < right;
	case TP_GREATER:
		return left > right;
	case TP_AT_MOST:
		return left <= right;
	case TP_AT_LEAST:
		return left >= right;
	case TP_AND:
		return left & right;
	case TP_XOR:
		return left ^ right;
	case TP_PLUS:
		return left + right;
	case TP_MINUS:
		return left - right;
	case TP_TIMES:
		return left * right;
	case TP_DIVIDED:
		return left / right;
	case TP_SHIFT_LEFT:
		return right < 64 ? left << right : 0;
	case TP_SHIFT_RIGHT:
		return right < 64 ? left >> right : 0;
	}
	return 0;
}

static uint64_t masked(const struct tp_reading *reading, uint64_t value)
{
	return reading->mask ? (value & reading->mask) >> __builtin_ctz(reading->mask) : value;
}

static uint64_t scaled(const struct tp_reading *reading, uint64_t value)
{
	value = masked(reading, value) * reading->multiplier;
	return reading->alignment ? roundup(value, reading->alignment) : value;
}

static enum tp_match jump(struct tp_walk *walk, const struct tp_step *step, struct number number)
{
	const struct tp_reading *reading = step->reading;
	int64_t base = reading->from_beginning ? 0 : reading->from_end ? walk->end : number.end;
	/* As in Suricata, a sum that wraps leads backwards. */
	int64_t target = (int64_t)(base + scaled(reading, number.value) + reading->post_offset);

	if (target > walk->end || (reading->from_end && walk->is_open))
		return tp_walk_short(walk);
	return tp_walk_on(walk, step, MAX(target, 0));
}

enum tp_match tp_walk_reading(struct tp_walk *walk, const struct tp_step *step, int64_t cursor)
{
	const struct tp_reading *reading = step->reading;
	uint64_t *variables = walk->matcher->variables;
	uint64_t other =
		reading->other_variable ? variables[reading->other_variable] : reading->other;
	struct number number;
	enum tp_match outcome = read_number(walk, step, cursor, &number);

	if (outcome != TP_MATCH_FOUND)
		return outcome;
	if (reading->operation == TP_DIVIDED && other == 0)
		return TP_MATCH_NEVER;
	if (step->kind == TP_STEP_BYTE_JUMP)
		return jump(walk, step, number);
	if (step->kind == TP_STEP_BYTE_TEST) {
		bool holds = operate(reading->operation, masked(reading, number.value), other);

		return holds != step->is_negated ? tp_walk_on(walk, step, cursor) : TP_MATCH_NEVER;
	}
	variables[reading->result] =
		step->kind == TP_STEP_BYTE_EXTRACT
			? scaled(reading, number.value)
			: masked(reading, operate(reading->operation, number.value, other));
	return tp_walk_on(walk, step, number.end);
}

/* -1 for a byte that is not of the alphabet. */
static int base64_value(uint8_t byte)
{
	if (tp_is_letter(byte))
		return byte >= 'a' ? byte - 'a' + 26 : byte - 'A';
	if (byte >= '0' && byte <= '9')
		return byte - '0' + 52;
	return byte == '+' ? 62 : byte == '/' ? 63 : -1;
}

/* It stops at a byte that is neither of the alphabet nor padding, and says how many it took. */
static size_t decode_base64(struct tp_bytes text, uint8_t *out, size_t *size)
{
	unsigned bits = 0, bit_count = 0;
	size_t taken = 0;

	for (; taken < text.size; taken++) {
		int value = base64_value(text.data[taken]);

		if (value < 0 && text.data[taken] != '=')
			break;
		bits = value < 0 ? 0 : bits << 6 | (unsigned)value;
		bit_count = value < 0 ? 0 : bit_count + 6;
		if (bit_count >= 8) {
			bit_count -= 8;
			out[(*size)++] = (uint8_t)(bits >> bit_count);
		}
	}
	return taken;
}

enum tp_match tp_walk_decoding(struct tp_walk *walk, const struct tp_step *step, int64_t cursor)
{
	struct tp_matcher *matcher = walk->matcher;
	int64_t start = (step->is_relative ? cursor : 0) + step->decode.offset;

	if (start < walk->start)
		return TP_MATCH_NEVER;
	if (start >= walk->end)
		return tp_walk_short(walk);

	struct tp_bytes source = tp_bytes_first(tp_walk_bytes(walk, start), step->decode.size);
	struct tp_text text = {.bytes.data = matcher->decoded};
	size_t taken = decode_base64(source, matcher->decoded, &text.bytes.size);

	matcher->effort += taken;
	text.is_open = walk->is_open && taken == source.size && taken < step->decode.size;
	if (text.bytes.size == 0)
		return text.is_open ? TP_MATCH_NOT_YET : TP_MATCH_NEVER;

	enum tp_match outcome = tp_walk_chain(step->decode.chain, &text, matcher);

	return outcome == TP_MATCH_FOUND ? tp_walk_on(walk, step, cursor) : outcome;
}
