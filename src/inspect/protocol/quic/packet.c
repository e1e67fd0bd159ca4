#include "inspect/protocol/quic/packet.h"

#include "base/heap.h"

enum {
	LONG_HEADER = 0x80,
	FIXED_BIT = 0x40,
	TYPE_SHIFT = 4,
	HTTP_PORT = 80,
	HTTPS_PORT = 443,
	GOOGLE_MARK = 'Q' << 8 | '0',
};

#define DRAFT(number) (0xff000000 + (number))
#define SALT_OF_VERSION_1 \
	"\x38\x76\x2c\xf7\xf5\x59\x34\xb3\x4d\x17\x9a\xe6\xa4\xc8\x0c\xad\xcc\xbb\x7f\x0a"
#define SALT_OF_VERSION_2 \
	"\x0d\xed\xe3\xde\xf7\x00\xa6\xdb\x81\x93\x81\xbe\x6e\x26\x9d\xcb\xf9\xbd\x2e\xd9"
#define SALT_OF_DRAFT_29 \
	"\xaf\xbf\xec\x28\x99\x93\xd2\x4c\x9e\x97\x86\xf1\x9c\x61\x11\xe0\x43\x90\xa8\x99"
#define SALT_OF_DRAFT_23 \
	"\xc3\xee\xf7\x12\xc7\x2e\xbb\x5a\x11\xa7\xd2\x43\x2b\xb4\x63\x65\xbe\xf9\xf5\x02"

static const struct tp_quic_dialect dialects[] = {
	{1, 1, false, SALT_OF_VERSION_1},
	{0x6b3343cf, 0x6b3343cf, true, SALT_OF_VERSION_2},
	{DRAFT(33), DRAFT(34), false, SALT_OF_VERSION_1},
	{DRAFT(29), DRAFT(32), false, SALT_OF_DRAFT_29},
	{DRAFT(23), DRAFT(28), false, SALT_OF_DRAFT_23},
	{0xfaceb002, 0xfaceb002, false, SALT_OF_DRAFT_23}, /* Facebook's. */
};

static const struct tp_quic_dialect *dialect_of(uint32_t version)
{
	for (size_t i = 0; i < TP_COUNT(dialects); i++)
		if (version >= dialects[i].first_version && version <= dialects[i].last_version)
			return &dialects[i];
	return NULL;
}

bool tp_quic_take_packet(struct tp_cursor *datagram, struct tp_quic_packet *packet)
{
	struct tp_bytes start = datagram->rest;
	uint8_t first = tp_cursor_number(datagram, 1);

	*packet =
		(struct tp_quic_packet){.version = tp_cursor_take(datagram, TP_QUIC_VERSION_BYTES)};
	if (!(first & LONG_HEADER) || datagram->has_failed)
		return false;

	uint32_t version = tp_big_endian(packet->version.data, TP_QUIC_VERSION_BYTES);

	packet->dialect = dialect_of(version);
	if (packet->dialect)
		packet->type = ((first >> TYPE_SHIFT) - packet->dialect->is_second) & 3;
	else
		packet->type = version == 0 ? TP_QUIC_NEGOTIATION : TP_QUIC_FOREIGN;
	if (packet->type >= TP_QUIC_RETRY) {
		tp_cursor_take(datagram, datagram->rest.size);
		return true;
	}
	packet->destination = tp_cursor_counted(datagram, 1);
	tp_cursor_counted(datagram, 1); /* The source. */
	if (packet->type == TP_QUIC_INITIAL)
		tp_cursor_take(datagram, tp_quic_take_number(datagram)); /* The token. */

	uint64_t size = tp_quic_take_number(datagram);

	packet->header = tp_bytes_first(start, start.size - datagram->rest.size);
	packet->protected = tp_cursor_take(datagram, size);
	return !datagram->has_failed;
}

bool tp_quic_is_opening(struct tp_bytes datagram, uint16_t server_port)
{
	struct tp_quic_packet packet;

	if (!tp_quic_take_packet(&(struct tp_cursor){.rest = datagram}, &packet))
		return false;
	if (packet.type <= TP_QUIC_HANDSHAKE ||
	    tp_big_endian(packet.version.data, 2) == GOOGLE_MARK)
		return true;
	return (server_port == HTTPS_PORT || server_port == HTTP_PORT) &&
	       (datagram.data[0] & FIXED_BIT);
}
