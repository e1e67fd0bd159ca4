/* What one end of a talk makes of the segments that reach it. It is honest: it acknowledges just
 * what it has. Where segments overlap, the client keeps the older bytes and the server the newer.
 */
#pragma once

#include "pipeline/talk.h"

enum {
	RECEIVED_BYTES = 8192 /* It ignores the rest. */
};

struct receiver {
	uint32_t start; /* The sequence number of its first byte. The rest starts zeroed. */
	uint32_t complete;
	uint8_t bytes[RECEIVED_BYTES];
	bool has[RECEIVED_BYTES];
};

/* For a segment with its sender's numbers. */
void receive(struct receiver *receiver, struct talk *talk, enum tp_direction direction,
	     struct packet packet);
/* Whether the text is among the bytes that have no gap before them. */
bool has_received(const struct receiver *receiver, const char *text);
