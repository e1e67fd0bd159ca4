/* Opens Initial packets, whose keys anyone can work out (RFC 9001, 5). */
#pragma once

#include "inspect/protocol/quic/packet.h"
#include "turnpike/events.h"

struct tp_quic_keys {
	const struct tp_quic_dialect *dialect; /* NULL while there are none. */
	uint8_t packet[16], header[16], nonce[12];
	uint64_t next_number;
};

/* `origin` is the destination that the client's first packet named. */
struct tp_quic_keys tp_quic_keys_of(const struct tp_quic_dialect *dialect, struct tp_bytes origin,
				    enum tp_direction direction);

/* Returns the packet's frames, which it puts in `plain`. That has room for the protected bytes.
 * They are absent if these keys did not seal the packet. */
struct tp_bytes tp_quic_open(struct tp_quic_keys *keys, const struct tp_quic_packet *packet,
			     uint8_t *plain);
