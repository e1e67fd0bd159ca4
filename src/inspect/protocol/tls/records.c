/* The records of TLS (RFC 8446, 5), and the hello of SSL 2 that old clients open with.
 *
 * A client alone cannot make a session count as encrypted, since it could then say anything to a
 * server that speaks no TLS. */
#include "inspect/protocol/tls/handshake.h"

enum {
	HEADER_BYTES = 5,
	SSL_2_MARK = 0x80,
	SSL_2_LENGTH_BYTES = 2,
	SSL_2_CLIENT_HELLO = 1,
};

enum record_type {
	CHANGE_CIPHER_SPEC = 20,
	HANDSHAKE = 22,
	APPLICATION_DATA = 23,
	HEARTBEAT = 24,
};

struct side {
	struct tp_framer framer;
	struct tp_handshake handshake;
	uint16_t record_version;
	bool is_sealed; /* The rest of its handshake is encrypted. */
	bool is_lost; /* No further record can be found. */
};

static void close_side(struct side *side, struct tp_reading *reading)
{
	struct tp_handshake *handshake = &side->handshake;

	if (!handshake->has_spoken && side->record_version != 0 &&
	    tp_handshake_message(handshake, reading))
		handshake->message->hello.version = side->record_version;
	tp_handshake_end_message(handshake);
}

static void lose(struct side *sides, struct tp_reading *reading)
{
	close_side(&sides[reading->direction], reading);
	sides[reading->direction].is_lost = true;
	reading->status.is_spent |= sides[tp_opposite(reading->direction)].is_lost;
}

/* TLS 1.3 has this record only for show, and a second hello may follow it in the clear. */
static void change_cipher(struct side *sides, struct tp_reading *reading)
{
	struct side *side = &sides[reading->direction];
	uint16_t chosen = sides[TP_TO_CLIENT].handshake.version;

	if (chosen == 0 || chosen > TP_TLS_1_2)
		return;
	side->is_sealed = true;
	close_side(side, reading);
}

/* Its first record has the length, the type and a version in the five bytes of a header. */
static void start_ssl_2(struct side *sides, struct tp_reading *reading)
{
	struct side *side = &sides[reading->direction];
	const uint8_t *header = side->framer.header;
	size_t size = SSL_2_LENGTH_BYTES + (tp_big_endian(header, SSL_2_LENGTH_BYTES) & INT16_MAX);
	bool is_hello = header[2] == SSL_2_CLIENT_HELLO && size >= HEADER_BYTES;

	side->record_version = is_hello ? tp_big_endian(header + 3, 2) : TP_SSL_2;
	if (!is_hello) {
		lose(sides, reading);
		return;
	}
	side->framer.remaining = size - HEADER_BYTES;
	close_side(side, reading);
}

static void start_record(struct side *sides, struct tp_reading *reading)
{
	struct side *side = &sides[reading->direction];
	uint8_t type = side->framer.header[0];

	if ((type & SSL_2_MARK) && side->record_version == 0) {
		start_ssl_2(sides, reading);
		return;
	}
	if (type < CHANGE_CIPHER_SPEC || type > HEARTBEAT) {
		lose(sides, reading);
		return;
	}
	side->record_version = tp_big_endian(side->framer.header + 1, 2);
	side->framer.remaining = tp_big_endian(side->framer.header + 3, 2);
	if (type == CHANGE_CIPHER_SPEC)
		change_cipher(sides, reading);
	/* One end alone could say this to a peer that speaks no TLS. */
	if (type == APPLICATION_DATA && sides[TP_TO_SERVER].record_version != 0 &&
	    (reading->direction == TP_TO_CLIENT || sides[TP_TO_CLIENT].is_sealed))
		tp_reading_encrypt(reading);
}

static struct tp_bytes read_tls(void *state, struct tp_reading *reading, struct tp_bytes bytes)
{
	struct side *side = (struct side *)state + reading->direction;
	struct tp_framer *framer = &side->framer;

	while (bytes.size > 0 && !side->is_lost && !reading->status.is_spent) {
		if (framer->header_size < HEADER_BYTES) {
			if (!tp_framer_take_header(framer, HEADER_BYTES, &bytes))
				break;
			start_record(state, reading);
		}

		struct tp_bytes part = tp_framer_take_body(framer, &bytes);

		if (framer->header[0] == HANDSHAKE && !side->is_sealed)
			tp_handshake_read(&side->handshake, reading, part);
	}
	reading->status.is_between_messages[reading->direction] =
		side->is_lost ||
		(framer->header_size == 0 && tp_handshake_is_between(&side->handshake));
	return TP_ABSENT;
}

static void skip_tls(void *state, struct tp_reading *reading, size_t count)
{
	struct side *side = (struct side *)state + reading->direction;
	bool is_in_handshake = side->framer.header[0] == HANDSHAKE;

	if (!tp_framer_skip(&side->framer, count)) {
		lose(state, reading);
	} else if (is_in_handshake) {
		side->is_sealed = true;
		close_side(side, reading);
	}
}

static void close_tls(void *state, struct tp_reading *reading)
{
	close_side((struct side *)state + reading->direction, reading);
}

static void clear_tls(void *state, struct tp_budget *budget)
{
	struct side *sides = state;

	for (enum tp_direction direction = 0; direction < TP_DIRECTIONS; direction++)
		tp_handshake_clear(&sides[direction].handshake, budget);
}

const struct tp_reader tp_tls_reader = {
	.state_size = TP_DIRECTIONS * sizeof(struct side),
	.read = read_tls,
	.skip = skip_tls,
	.close = close_tls,
	.clear = clear_tls,
};
