/* Puts the CRYPTO frames of one end's Initial packets in order (RFC 9000, 19), and passes their
 * bytes to its handshake. A zeroed one is at the start. */
#pragma once

#include "inspect/protocol/tls/handshake.h"

struct tp_quic_crypto {
	struct tp_handshake handshake;
	uint32_t passed;
	/* What came out of order, at its place in the stream, and a mark for each such byte. */
	struct tp_buffer held, marks;
};

void tp_quic_read_frames(struct tp_quic_crypto *crypto, struct tp_reading *reading,
			 struct tp_bytes frames);
/* Whether part of a hello awaits the rest. */
bool tp_quic_crypto_is_pending(const struct tp_quic_crypto *crypto);
/* Tells no listener, and leaves it zeroed. */
void tp_quic_crypto_clear(struct tp_quic_crypto *crypto, struct tp_budget *budget);
