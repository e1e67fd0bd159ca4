/* Finds a TCP connection's bounds again when they have moved on unseen.
 *
 * One side's word is only hearsay, as anyone can forge it: it changes nothing, and none of its data
 * passes. The bounds are taken once the other side's numbers agree with it, which a forger would
 * have to guess just as he has to guess a window. */
#pragma once

#include "flow/session.h"
#include "proto/tcp_segment.h"

/* A side's latest segment that was outside the bounds. A zeroed one is none. */
struct tp_hearsay {
	uint32_t end, acknowledged;
	uint16_t window;
	bool exists;
};

enum tp_relearning {
	TP_RELEARN_REFUSED,
	TP_RELEARN_ASK, /* The other side has to be made to speak. */
	TP_RELEARNED, /* Track the segment again. */
};

/* For the session's slow core, and a segment that tracking cannot place. */
enum tp_relearning tp_relearn(struct tp_session *session, struct tp_wing wings[TP_DIRECTIONS],
			      enum tp_direction direction, const struct tp_segment *segment,
			      struct tp_hearsay hearsay[TP_DIRECTIONS]);
