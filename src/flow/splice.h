/* Joins two hosts that count a TCP connection's bytes differently. When the firewall has answered a
 * SYN itself, it has given the client another initial number for the server, and perhaps another
 * window scale, than the server then chose. When a gateway has replaced text, a direction has
 * gained or lost bytes. Tracking sees each direction's numbers as its sender has them, and windows
 * as the server does.
 *
 * Ownership: the session's slow core writes it, while neither wing is express. */
#pragma once

#include "proto/tcp_segment.h"
#include "turnpike/events.h"

struct tp_splice {
	union {
		uint32_t offset; /* What the server's numbers gain on their way to the client. */
		uint32_t cookie; /* Until the server answers. */
	};
	uint32_t client_offset; /* What the client's gain. */
	int8_t window_shifts[TP_DIRECTIONS]; /* To the left. */
	bool lacks_sack; /* The client was promised it, but the server declined. */
	uint16_t window; /* Until the server answers: the client's, for a SYN. */
};

static inline uint32_t tp_splice_offset(const struct tp_splice *splice, enum tp_direction direction)
{
	return direction == TP_TO_CLIENT ? splice->offset : splice->client_offset;
}

/* An open window stays open, however small. */
static inline uint16_t tp_window_shifted(uint16_t window, int shift)
{
	if (shift < 0)
		return (uint16_t)RTE_MAX(window >> -shift, window != 0);
	return (uint16_t)RTE_MIN((uint32_t)window << shift, (uint32_t)UINT16_MAX);
}

/* A segment with ACK and without SYN, as tracking sees it. */
static inline void tp_splice_view(const struct tp_splice *splice, enum tp_direction direction,
				  struct tp_segment *segment)
{
	segment->acknowledged -= tp_splice_offset(splice, !direction);
	if (direction == TP_TO_SERVER)
		segment->window =
			tp_window_shifted(segment->window, splice->window_shifts[TP_TO_SERVER]);
}

/* Turns a segment from its sender's numbers into its receiver's. */
void tp_splice_rewrite(const struct tp_splice *splice, enum tp_direction direction,
		       const struct tp_packet *packet);
/* The same in two steps: into what tracking sees, and from there on. */
void tp_splice_receive(const struct tp_splice *splice, enum tp_direction direction,
		       const struct tp_packet *packet);
void tp_splice_send(const struct tp_splice *splice, enum tp_direction direction,
		    const struct tp_packet *packet);
