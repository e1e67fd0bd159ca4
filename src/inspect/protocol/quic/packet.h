/* The long headers of QUIC (RFC 9000, 17.2, and RFC 9369). */
#pragma once

#include "inspect/protocol/cursor.h"

enum {
	TP_QUIC_VERSION_BYTES = 4,
	TP_QUIC_SALT_BYTES = 20,
};

/* Versions whose Initial packets are protected alike. */
struct tp_quic_dialect {
	uint32_t first_version, last_version;
	bool is_second; /* Version 2 has other labels, and other numbers for the types. */
	uint8_t salt[TP_QUIC_SALT_BYTES];
};

enum tp_quic_packet_type {
	TP_QUIC_INITIAL,
	TP_QUIC_EARLY_DATA,
	TP_QUIC_HANDSHAKE,
	TP_QUIC_RETRY,
	TP_QUIC_NEGOTIATION,
	TP_QUIC_FOREIGN, /* Of a version whose layout is not known. */
};

struct tp_quic_packet {
	enum tp_quic_packet_type type;
	const struct tp_quic_dialect *dialect; /* NULL for the last two types. */
	struct tp_bytes version, destination;
	/* These two are adjacent. The second starts with the packet's number. */
	struct tp_bytes header, protected;
};

/* Takes the next packet of a datagram. False means that no long header follows. */
bool tp_quic_take_packet(struct tp_cursor *datagram, struct tp_quic_packet *packet);
/* A known version counts on any port, and others on those of the web. */
bool tp_quic_is_opening(struct tp_bytes datagram, uint16_t server_port);

/* The first two bits give its size. */
static inline uint64_t tp_quic_take_number(struct tp_cursor *cursor)
{
	uint64_t first = tp_cursor_number(cursor, 1);
	size_t more = ((size_t)1 << (first >> 6)) - 1;

	return (first & 0x3f) << 8 * more | tp_cursor_number(cursor, more);
}
