/* The slow path for a packet that has no session. */
#pragma once

#include "pipeline/decide.h"
#include "pipeline/slow.h"

/* Acts on the decision about its flow, and takes the packet. */
void tp_first_packet(struct tp_slow *core, struct tp_packet *packet, uint64_t hash,
		     const struct tp_decision *decision);
