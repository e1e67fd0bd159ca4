/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "socket.h"

#include "associations.h"
#include "channel.h"
#include "revocation_lists.h"
#include "sessions.h"
#include "shared_keys.h"

static void obey(const struct tp_keying_header *header, chunk_t body)
{
	switch (header->kind) {
	case TP_KEYING_SHARED_KEY:
		tp_shared_keys_set(header->connection, body);
		memwipe(body.ptr, body.len);
		break;
	case TP_KEYING_CALL:
		tp_sessions_call(header);
		break;
	case TP_KEYING_LIST_PIECE:
		tp_revocation_lists_gather(header->connection, body);
		break;
	case TP_KEYING_LISTS_END:
		if (tp_revocation_lists_replace(header->connection))
			tp_sessions_recheck(header->connection);
		break;
	case TP_KEYING_USED:
		tp_associations_note_use(header);
		break;
	case TP_KEYING_REFUSED:
		tp_associations_give_up(header);
		break;
	default:
		break;
	}
}

static status_t receive_packet(socket_t *socket, packet_t **packet)
{
	struct tp_keying_message message;
	const struct tp_endpoints *ends = &message.header.ends;

	for (;;) {
		chunk_t body = chunk_create(message.body, tp_channel_receive(&message));

		if (message.header.kind == TP_KEYING_DATAGRAM) {
			/* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it takes the chunk. */
			*packet = packet_create_from_data(
				tp_host_of(ends->source, ends->source_port),
				tp_host_of(ends->destination, ends->destination_port),
				chunk_clone(body));
			return SUCCESS;
		}
		obey(&message.header, body);
	}
}

static status_t send_packet(socket_t *socket, packet_t *packet)
{
	chunk_t data = packet->get_data(packet);
	struct tp_keying_header header = {
		.kind = TP_KEYING_DATAGRAM,
		.ends = tp_ends_of(packet->get_source(packet), packet->get_destination(packet)),
	};

	if (data.len > TP_LARGEST_KEYING_BODY)
		return FAILED;
	tp_channel_send(&header, (struct tp_bytes){data.ptr, data.len});
	return SUCCESS;
}

static uint16_t get_port(socket_t *socket, bool is_encapsulated)
{
	return is_encapsulated ? TP_ENCAPSULATION_PORT : TP_IKE_PORT;
}

static socket_family_t supported_families(socket_t *socket)
{
	return SOCKET_FAMILY_BOTH;
}

static void destroy(socket_t *socket)
{
}

socket_t *tp_socket_create(void)
{
	static socket_t socket = {
		.receive = receive_packet,
		.send = send_packet,
		.get_port = get_port,
		.supported_families = supported_families,
		.destroy = destroy,
	};

	return &socket;
}
