/* Reads one end's handshake, once it is out of its records or CRYPTO frames. A zeroed one is at the
 * start.
 *
 * A client's message stays open after its hello, because a certificate or a second hello may
 * follow. The second hello is a new message only if it names another server. */
#pragma once

#include "inspect/protocol/tls/message.h"

struct tp_handshake {
	struct tp_framer framer;
	struct tp_buffer earlier;
	bool is_gathering;
	/* Of the latest hello. It is 0 before the first, and while a server awaits a second. */
	uint16_t version;
	bool has_spoken; /* A message has been made. */
	struct tp_tls_message *message;
};

/* The open message, or else a new one. NULL is an overflow. */
struct tp_tls_message *tp_handshake_message(struct tp_handshake *handshake,
					    struct tp_reading *reading);
void tp_handshake_read(struct tp_handshake *handshake, struct tp_reading *reading,
		       struct tp_bytes bytes);
void tp_handshake_end_message(struct tp_handshake *handshake);
/* Tells no listener, and leaves it zeroed. */
void tp_handshake_clear(struct tp_handshake *handshake, struct tp_budget *budget);

static inline bool tp_handshake_is_between(const struct tp_handshake *handshake)
{
	return handshake->framer.header_size == 0;
}
