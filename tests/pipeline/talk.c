#include "pipeline/talk.h"

struct packet talk_next(struct talk *talk, enum tp_direction direction, const void *bytes,
			size_t size)
{
	struct packet packet = syn(talk->from[direction], talk->to[direction]);

	packet.flags = ACK;
	packet.window = UINT16_MAX;
	packet.sequence = talk->next[direction];
	packet.acknowledged = talk->heard[!direction];
	packet.payload = bytes;
	packet.size = (uint16_t)size;
	talk->next[direction] += size;
	return packet;
}

static void send_syn(struct talk *talk, enum tp_direction direction, uint8_t flags)
{
	struct packet packet = talk_next(talk, direction, NULL, 0);

	packet.flags = flags;
	assert_fate(send_packet(talk->firewall, packet), TP_PASS);
	talk->next[direction]++;
	talk->heard[direction] = segment_of(only_output(talk->firewall)).sequence + 1;
}

struct talk talk_open(struct firewall *firewall, struct end client, struct end server)
{
	/* The client's numbers soon wrap around. */
	struct talk talk = {firewall, {client}, {server}, .next = {UINT32_MAX - 20, 5000}};

	send_syn(&talk, TP_TO_SERVER, SYN);
	talk.from[TP_TO_CLIENT] = destination_of(only_output(firewall));
	talk.to[TP_TO_CLIENT] = source_of(only_output(firewall));
	send_syn(&talk, TP_TO_CLIENT, SYN | ACK);
	assert_fate(talk_send(&talk, TP_TO_SERVER, NULL, 0), TP_PASS);
	return talk;
}

enum tp_drop talk_send(struct talk *talk, enum tp_direction direction, const void *bytes,
		       size_t size)
{
	enum tp_drop fate = send_packet(talk->firewall, talk_next(talk, direction, bytes, size));

	if (fate == TP_PASS) {
		struct packet forwarded = segment_of(only_output(talk->firewall));

		talk->heard[direction] = forwarded.sequence + forwarded.size;
	}
	return fate;
}

enum tp_drop talk_say(struct talk *talk, enum tp_direction direction, const char *text)
{
	return talk_send(talk, direction, text, strlen(text));
}

bool talk_is_express(struct talk *talk)
{
	uint64_t before = totals_of(talk->firewall).express;

	for (enum tp_direction direction = 0; direction < TP_DIRECTIONS; direction++)
		assert_fate(talk_send(talk, direction, NULL, 0), TP_PASS);
	return totals_of(talk->firewall).express == before + TP_DIRECTIONS;
}

struct packet udp_with(struct end from, struct end to, const void *bytes, size_t size)
{
	struct packet packet = udp(from, to);

	packet.payload = bytes;
	packet.size = (uint16_t)size;
	return packet;
}
