/* What a client and a server say to each other, as IPv4 frames that lack only their addresses.
 * A frame's IP identification tells the receiver which step it is, and whose. */
#pragma once

#include "proto/packet.h"

enum {
	CLIENT_PORT, /* Of the firewall. */
	SERVER_PORT,
	PORTS,
	MOST_STEPS = 6,
	FRAME_ROOM = 64,
};

struct script {
	unsigned count; /* Clients take the even steps, so a step's port is its lowest bit. */
	size_t checksum_offset;
	_Alignas(64) uint8_t frames[MOST_STEPS][FRAME_ROOM];
};

struct message {
	struct tp_ends ends;
	uint8_t step;
	uint8_t origin; /* The core at which the client's frames arrive. */
};

/* UDP is a request and a reply. TCP is a whole connection, with data both ways. */
void script_init(struct script *script, uint8_t protocol, const struct tp_mac macs[PORTS]);
void script_write(const struct script *script, const struct message *message,
		  struct rte_mbuf *mbuf);
/* The answer to a frame that the firewall has forwarded. After the last, its step is `count`. */
struct message script_answer(const struct rte_mbuf *mbuf);
