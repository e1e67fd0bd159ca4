/* The slow path for a packet that has no session. */
#pragma once

#include "pipeline/decide.h"
#include "pipeline/slow.h"

/* Acts on the decision about its flow, and takes the packet. */
void tp_first_packet(struct tp_slow *core, struct tp_packet *packet, uint64_t hash,
		     const struct tp_decision *decision);

/* Two of its steps, for a packet that is to have no session. Neither takes it. */

/* All but the decision's own verdict: whether it can begin anything, and passes the screens. */
enum tp_drop tp_check_first_packet(struct tp_slow *core, const struct tp_packet *packet,
				   const struct tp_decision *decision);
/* Counts it for its policy, if it has one, and logs a denial. */
void tp_note_sessionless(struct tp_slow *core, const struct tp_packet *packet,
			 const struct tp_decision *decision);
