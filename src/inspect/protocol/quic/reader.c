/* An end's message is the version of its first packet, and the hello in its Initial packets.
 *
 * A client's packet that opens only with the keys of its own destination starts a new connection,
 * as after a Retry. What came before is then forgotten. */
#include "inspect/protocol/limits.h"
#include "inspect/protocol/quic/frames.h"
#include "inspect/protocol/quic/protection.h"

struct side {
	struct tp_quic_keys keys;
	struct tp_quic_crypto crypto;
};

struct quic {
	struct side sides[TP_DIRECTIONS];
	bool is_turned_away; /* By a Retry, or by a list of other versions. */
	uint8_t origin_size;
	uint8_t origin[UINT8_MAX];
};

static void clear_quic(void *state, struct tp_budget *budget)
{
	struct quic *quic = state;

	for (enum tp_direction direction = 0; direction < TP_DIRECTIONS; direction++)
		tp_quic_crypto_clear(&quic->sides[direction].crypto, budget);
}

static bool has_connection(const struct quic *quic)
{
	return quic->sides[TP_TO_SERVER].keys.dialect != NULL;
}

static void start_connection(struct quic *quic, struct tp_reading *reading, struct tp_bytes origin,
			     const struct tp_quic_keys *keys)
{
	/* The server may still get the rest of that hello. */
	if (!quic->is_turned_away && tp_quic_crypto_is_pending(&quic->sides[TP_TO_SERVER].crypto))
		tp_reading_overflow(reading);
	for (enum tp_direction direction = 0; direction < TP_DIRECTIONS; direction++)
		tp_handshake_end_message(&quic->sides[direction].crypto.handshake);
	clear_quic(quic, reading->budget);
	*quic = (struct quic){.sides[TP_TO_SERVER].keys = *keys, .origin_size = origin.size};
	memcpy(quic->origin, origin.data, origin.size);
}

/* The ends may move to another version within a connection (RFC 9368). */
static struct tp_bytes open_in_connection(struct quic *quic, enum tp_direction direction,
					  const struct tp_quic_packet *packet, uint8_t *plain)
{
	struct tp_quic_keys *keys = &quic->sides[direction].keys;
	uint64_t next_number = keys->next_number;

	if (keys->dialect != packet->dialect) {
		*keys = tp_quic_keys_of(packet->dialect,
					(struct tp_bytes){quic->origin, quic->origin_size},
					direction);
		keys->next_number = next_number;
	}
	return tp_quic_open(keys, packet, plain);
}

static struct tp_bytes open_initial(struct quic *quic, struct tp_reading *reading,
				    const struct tp_quic_packet *packet, uint8_t *plain)
{
	struct tp_bytes frames = TP_ABSENT;

	if (packet->protected.size > TP_MAX_QUIC_PACKET_BYTES) {
		tp_reading_overflow(reading);
		return frames;
	}
	if (has_connection(quic))
		frames = open_in_connection(quic, reading->direction, packet, plain);
	if (frames.data || reading->direction == TP_TO_CLIENT)
		return frames;

	struct tp_quic_keys keys =
		tp_quic_keys_of(packet->dialect, packet->destination, TP_TO_SERVER);

	frames = tp_quic_open(&keys, packet, plain);
	if (frames.data)
		start_connection(quic, reading, packet->destination, &keys);
	return frames;
}

static void start_message(struct tp_handshake *handshake, struct tp_reading *reading,
			  const struct tp_quic_packet *packet)
{
	struct tp_tls_message *message = tp_handshake_message(handshake, reading);

	if (message)
		tp_draft_set(&message->draft, TP_FIELD_QUIC_VERSION,
			     tp_draft_copy(&message->draft, packet->version));
}

static void read_packet(struct quic *quic, struct tp_reading *reading,
			const struct tp_quic_packet *packet)
{
	struct tp_quic_crypto *crypto = &quic->sides[reading->direction].crypto;
	uint8_t plain[TP_MAX_QUIC_PACKET_BYTES];
	struct tp_bytes frames = packet->type == TP_QUIC_INITIAL
					 ? open_initial(quic, reading, packet, plain)
					 : TP_ABSENT;

	if (!crypto->handshake.has_spoken)
		start_message(&crypto->handshake, reading, packet);
	tp_quic_read_frames(crypto, reading, frames);
	if (crypto->handshake.message)
		tp_draft_settle(&crypto->handshake.message->draft,
				TP_FIELD_BIT(TP_FIELD_QUIC_VERSION));
	if (reading->direction == TP_TO_SERVER)
		return;
	quic->is_turned_away |=
		packet->type == TP_QUIC_RETRY || packet->type == TP_QUIC_NEGOTIATION;
	if (quic->sides[TP_TO_SERVER].crypto.handshake.version != 0 &&
	    crypto->handshake.version != 0)
		tp_reading_encrypt(reading);
}

static struct tp_bytes read_quic(void *state, struct tp_reading *reading, struct tp_bytes bytes)
{
	struct tp_cursor datagram = {.rest = bytes};
	struct tp_quic_packet packet;

	while (!reading->status.is_spent && tp_quic_take_packet(&datagram, &packet))
		read_packet(state, reading, &packet);
	return TP_ABSENT;
}

static void close_quic(void *state, struct tp_reading *reading)
{
	struct quic *quic = state;

	tp_handshake_end_message(&quic->sides[reading->direction].crypto.handshake);
}

const struct tp_reader tp_quic_reader = {
	.state_size = sizeof(struct quic),
	.read = read_quic,
	.close = close_quic,
	.clear = clear_quic,
};
