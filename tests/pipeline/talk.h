/* A TCP connection through the firewall, for tests of what is said on it. Each end addresses the
 * other as it has come to know it, so NAT may be in between. */
#pragma once

#include "pipeline/fixture.h"

struct talk {
	struct firewall *firewall;
	struct end from[TP_DIRECTIONS], to[TP_DIRECTIONS]; /* As each sender writes them. */
	uint32_t next[TP_DIRECTIONS]; /* The sequence number that each sends next. */
	uint32_t heard[TP_DIRECTIONS]; /* What the receiver acknowledges of each. */
};

/* The handshake must pass. */
struct talk talk_open(struct firewall *firewall, struct end client, struct end server);
/* The next segment of a direction, for a test to change or to send late. It borrows `bytes`. */
struct packet talk_next(struct talk *talk, enum tp_direction direction, const void *bytes,
			size_t size);
/* Sends the next segment. If it is forwarded, its receiver will acknowledge what came out. */
enum tp_drop talk_send(struct talk *talk, enum tp_direction direction, const void *bytes,
		       size_t size);
enum tp_drop talk_say(struct talk *talk, enum tp_direction direction, const char *text);
/* Whether an empty segment takes the express path, in both directions. */
bool talk_is_express(struct talk *talk);

/* A UDP datagram with these bytes, which it borrows. */
struct packet udp_with(struct end from, struct end to, const void *bytes, size_t size);
