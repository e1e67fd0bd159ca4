/* Joins two TCP handshakes into one connection. When the firewall has answered a SYN itself, it has
 * given the client another initial number for the server, and perhaps another window scale, than
 * the server then chose. Tracking sees the connection as the server does.
 *
 * Ownership: the session's slow core writes it, before its wings get TP_WING_SPLICED. */
#pragma once

#include "proto/tcp_segment.h"
#include "turnpike/events.h"

struct tp_splice {
	uint32_t offset; /* What the server's numbers gain on their way to the client. */
	int8_t window_shifts[TP_DIRECTIONS]; /* To the left. */
	bool lacks_sack; /* The client was promised it, but the server declined. */
	/* Until the server answers: */
	uint32_t cookie;
	uint16_t window; /* The client's, for a SYN. */
};

/* An open window stays open, however small. */
static inline uint16_t tp_window_shifted(uint16_t window, int shift)
{
	if (shift < 0)
		return (uint16_t)RTE_MAX(window >> -shift, window != 0);
	return (uint16_t)RTE_MIN((uint32_t)window << shift, (uint32_t)UINT16_MAX);
}

/* A segment with ACK and without SYN, as the server will see or has sent it. */
static inline void tp_splice_view(const struct tp_splice *splice, enum tp_direction direction,
				  struct tp_segment *segment)
{
	if (direction == TP_TO_CLIENT)
		return;
	segment->acknowledged -= splice->offset;
	segment->window = tp_window_shifted(segment->window, splice->window_shifts[TP_TO_SERVER]);
}

/* Turns a segment from its sender's numbers into its receiver's. */
void tp_splice_rewrite(const struct tp_splice *splice, enum tp_direction direction,
		       const struct tp_packet *packet);
/* The same for the segment that an ICMP error quotes, which travelled the other way. The error's
 * own checksum is left to the caller. */
void tp_splice_rewrite_quote(const struct tp_splice *splice, enum tp_direction direction,
			     const struct tp_packet *error);
