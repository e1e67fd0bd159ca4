#include "pipeline/receiver.h"

void receive(struct receiver *receiver, struct talk *talk, enum tp_direction direction,
	     struct packet packet)
{
	for (uint32_t i = 0; i < packet.size && !(packet.flags & (SYN | RST)); i++) {
		uint32_t at = packet.sequence - receiver->start + i;

		if (at < receiver->complete || at >= RECEIVED_BYTES ||
		    (receiver->has[at] && direction == TP_TO_CLIENT))
			continue;
		receiver->bytes[at] = ((const uint8_t *)packet.payload)[i];
		receiver->has[at] = true;
	}
	while (receiver->complete < RECEIVED_BYTES && receiver->has[receiver->complete])
		receiver->complete++;
	talk->heard[direction] = receiver->start + receiver->complete;
}

bool has_received(const struct receiver *receiver, const char *text)
{
	return memmem(receiver->bytes, receiver->complete, text, strlen(text)) != NULL;
}
