/* Where a gateway has replaced text in a TCP stream, the two hosts count its bytes differently.
 * Tracking and inspection see each direction as its sender counts it.
 *
 * These are for the session's slow core, and do nothing unless a gateway has changed it. */
#pragma once

#include "pipeline/slow.h"

/* Before tracking: turns what a segment acknowledges into the numbers of those bytes' sender. */
void tp_gateway_restore_segment(const struct tp_slow *core, const struct tp_packet *packet,
				tp_wing_id wing);
/* The number that this wing's sender gave to a byte which left with this one. */
uint32_t tp_gateway_restore_sequence(const struct tp_slow *core, tp_wing_id wing, uint32_t moved);
/* Leaves the difference to the session's splice, so that it outlasts the gateway and can go
 * express. Replaced text is forgotten. */
void tp_gateway_hand_over(struct tp_slow *core, tp_session_id id);
