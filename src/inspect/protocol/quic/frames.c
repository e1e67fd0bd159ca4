#include "inspect/protocol/quic/frames.h"

#include "inspect/protocol/limits.h"
#include "inspect/protocol/quic/packet.h"

enum frame_type {
	PADDING = 0,
	PING = 1,
	ACK = 2,
	ACK_WITH_ECN = 3,
	CRYPTO = 6,
};

static bool extend(struct tp_buffer *buffer, struct tp_budget *budget, size_t size)
{
	if (size <= buffer->size)
		return true;
	if (!tp_buffer_reserve(buffer, budget, size - buffer->size))
		return false;
	memset(buffer->data + buffer->size, 0, size - buffer->size);
	buffer->size = size;
	return true;
}

static bool has_hole(const struct tp_quic_crypto *crypto)
{
	return crypto->passed < crypto->marks.size;
}

static bool contradicts(const struct tp_quic_crypto *crypto, size_t offset, struct tp_bytes bytes)
{
	const uint8_t *marks = crypto->marks.data + offset;

	for (size_t i = tp_text_find((struct tp_bytes){marks, bytes.size}, true); i < bytes.size;
	     i++)
		if (marks[i] && crypto->held.data[offset + i] != bytes.data[i])
			return true;
	return false;
}

/* Servers differ in which of two versions of a byte they keep, so that hello cannot be read. */
static bool hold(struct tp_quic_crypto *crypto, struct tp_budget *budget, size_t offset,
		 struct tp_bytes bytes)
{
	if (!extend(&crypto->held, budget, offset + bytes.size) ||
	    !extend(&crypto->marks, budget, offset + bytes.size) ||
	    contradicts(crypto, offset, bytes))
		return false;
	memcpy(crypto->held.data + offset, bytes.data, bytes.size);
	memset(crypto->marks.data + offset, true, bytes.size);
	return true;
}

static void pass(struct tp_quic_crypto *crypto, struct tp_reading *reading, struct tp_bytes bytes)
{
	crypto->passed += bytes.size;
	tp_handshake_read(&crypto->handshake, reading, bytes);
}

static void pass_held(struct tp_quic_crypto *crypto, struct tp_reading *reading)
{
	size_t ready = tp_text_find(tp_bytes_after(tp_buffer_bytes(&crypto->marks), crypto->passed),
				    false);

	pass(crypto, reading, (struct tp_bytes){crypto->held.data + crypto->passed, ready});
}

static void read_crypto(struct tp_quic_crypto *crypto, struct tp_reading *reading,
			struct tp_cursor *frame)
{
	uint64_t offset = tp_quic_take_number(frame);
	struct tp_bytes bytes = tp_cursor_take(frame, tp_quic_take_number(frame));

	if (offset < crypto->passed) {
		bytes = tp_bytes_after(bytes, crypto->passed - offset);
		offset = crypto->passed;
	}
	if (bytes.size == 0)
		return;

	bool fits = offset + bytes.size <= TP_MAX_QUIC_HELLO_BYTES;

	if (fits && offset == crypto->passed && !has_hole(crypto))
		pass(crypto, reading, bytes);
	else if (fits && hold(crypto, reading->budget, offset, bytes))
		pass_held(crypto, reading);
	else
		tp_reading_overflow(reading);
}

static void skip_ack(struct tp_cursor *frame, bool has_ecn)
{
	tp_quic_take_number(frame); /* The largest. */
	tp_quic_take_number(frame); /* The delay. */

	uint64_t numbers = 1 + 2 * tp_quic_take_number(frame) + (has_ecn ? 3 : 0);

	for (; numbers > 0 && !frame->has_failed; numbers--)
		tp_quic_take_number(frame);
}

/* Most of a client's first packet is padding. */
static struct tp_bytes after_padding(struct tp_bytes bytes)
{
	static const uint8_t zeros[16];

	while (bytes.size >= sizeof(zeros) && memcmp(bytes.data, zeros, sizeof(zeros)) == 0)
		bytes = tp_bytes_after(bytes, sizeof(zeros));
	while (bytes.size > 0 && bytes.data[0] == PADDING)
		bytes = tp_bytes_after(bytes, 1);
	return bytes;
}

void tp_quic_read_frames(struct tp_quic_crypto *crypto, struct tp_reading *reading,
			 struct tp_bytes frames)
{
	struct tp_cursor cursor = {.rest = frames};

	while (cursor.rest.size > 0) {
		uint64_t type = tp_quic_take_number(&cursor);

		if (type == PADDING)
			cursor.rest = after_padding(cursor.rest);
		else if (type == CRYPTO)
			read_crypto(crypto, reading, &cursor);
		else if (type == ACK || type == ACK_WITH_ECN)
			skip_ack(&cursor, type == ACK_WITH_ECN);
		else if (type != PING)
			return; /* Any other frame ends the connection. */
	}
}

bool tp_quic_crypto_is_pending(const struct tp_quic_crypto *crypto)
{
	return has_hole(crypto) || !tp_handshake_is_between(&crypto->handshake);
}

void tp_quic_crypto_clear(struct tp_quic_crypto *crypto, struct tp_budget *budget)
{
	tp_handshake_clear(&crypto->handshake, budget);
	tp_buffer_clear(&crypto->held, budget);
	tp_buffer_clear(&crypto->marks, budget);
	*crypto = (struct tp_quic_crypto){0};
}
