#include "inspect/protocol/tls/handshake.h"

#include "inspect/protocol/limits.h"

enum {
	HEADER_BYTES = 4
};

enum handshake_type {
	CLIENT_HELLO = 1,
	SERVER_HELLO = 2,
	CERTIFICATE = 11,
	SERVER_KEY_EXCHANGE = 12,
	SERVER_HELLO_DONE = 14,
	CLIENT_KEY_EXCHANGE = 16,
};

struct tp_tls_message *tp_handshake_message(struct tp_handshake *handshake,
					    struct tp_reading *reading)
{
	if (!handshake->message)
		handshake->message = tp_tls_message_create(reading);
	handshake->has_spoken = true;
	return handshake->message;
}

void tp_handshake_end_message(struct tp_handshake *handshake)
{
	tp_draft_end((struct tp_draft *)handshake->message);
	handshake->message = NULL;
}

static void take_hello(struct tp_handshake *handshake, struct tp_reading *reading,
		       struct tp_bytes body)
{
	const struct tp_tls_message *earlier = handshake->message;
	bool is_server = reading->direction == TP_TO_CLIENT;
	struct tp_hello hello = tp_hello_parse(body, reading->direction);

	if (earlier && earlier->has_hello &&
	    !tp_text_equal(earlier->hello.server_name, hello.server_name))
		tp_handshake_end_message(handshake);

	struct tp_tls_message *message = tp_handshake_message(handshake, reading);

	if (message && !message->has_hello)
		tp_tls_message_set_hello(message, body);
	handshake->version = is_server && tp_hello_is_retry(&hello) ? 0 : hello.version;
	/* From TLS 1.3 on, certificates are encrypted. */
	if (is_server && handshake->version > TP_TLS_1_2)
		tp_handshake_end_message(handshake);
}

static void take_chain(struct tp_handshake *handshake, struct tp_reading *reading,
		       struct tp_bytes body)
{
	struct tp_tls_message *message = tp_handshake_message(handshake, reading);

	if (message)
		tp_tls_message_set_chain(message, body);
	tp_handshake_end_message(handshake);
}

static void start_body(struct tp_handshake *handshake, struct tp_reading *reading)
{
	uint8_t type = handshake->framer.header[0];

	handshake->framer.remaining = tp_big_endian(handshake->framer.header + 1, HEADER_BYTES - 1);
	handshake->is_gathering =
		type == (reading->direction == TP_TO_SERVER ? CLIENT_HELLO : SERVER_HELLO) ||
		(type == CERTIFICATE && reading->is_stream);
	if (handshake->is_gathering && handshake->framer.remaining > TP_MAX_TLS_HANDSHAKE_BYTES) {
		tp_reading_overflow(reading);
		handshake->is_gathering = false;
	}
	/* A certificate would have come before these. */
	if (type == SERVER_KEY_EXCHANGE || type == SERVER_HELLO_DONE || type == CLIENT_KEY_EXCHANGE)
		tp_handshake_end_message(handshake);
}

static void gather(struct tp_handshake *handshake, struct tp_reading *reading, struct tp_bytes part)
{
	bool is_last = handshake->framer.remaining == 0;
	struct tp_bytes body;

	if (!tp_reading_gather(reading, &handshake->earlier, part, is_last, &body))
		handshake->is_gathering = false;
	else if (!is_last)
		return;
	else if (handshake->framer.header[0] == CERTIFICATE)
		take_chain(handshake, reading, body);
	else
		take_hello(handshake, reading, body);
	tp_buffer_clear(&handshake->earlier, reading->budget);
}

void tp_handshake_read(struct tp_handshake *handshake, struct tp_reading *reading,
		       struct tp_bytes bytes)
{
	struct tp_framer *framer = &handshake->framer;

	while (bytes.size > 0) {
		if (framer->header_size < HEADER_BYTES) {
			if (!tp_framer_take_header(framer, HEADER_BYTES, &bytes))
				return;
			start_body(handshake, reading);
		}

		struct tp_bytes part = tp_framer_take_body(framer, &bytes);

		if (handshake->is_gathering)
			gather(handshake, reading, part);
	}
}

void tp_handshake_clear(struct tp_handshake *handshake, struct tp_budget *budget)
{
	tp_draft_destroy((struct tp_draft *)handshake->message);
	tp_buffer_clear(&handshake->earlier, budget);
	*handshake = (struct tp_handshake){0};
}
