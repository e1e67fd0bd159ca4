#include "inspect/protocol/quic/packet.h"

#include "inspect/protocol/cursor.h"

bool tp_quic_is_opening(struct tp_bytes datagram, uint16_t server_port)
{
	struct tp_cursor cursor = {.rest = datagram};
	bool is_long = tp_cursor_number(&cursor, 1) & 0x80;
	uint32_t version = tp_cursor_number(&cursor, 4);

	return is_long && server_port != 53 && (version == 1 || version == 0x6b3343cf);
}
