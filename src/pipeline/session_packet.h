/* The slow path for a packet that has a session. */
#pragma once

#include "pipeline/slow.h"

/* False means that the packet has ended that session instead, and the caller still owns it. */
bool tp_session_packet(struct tp_slow *core, struct tp_packet *packet, tp_wing_id wing);
/* For the packet that has just opened the session. */
void tp_session_first_packet(struct tp_slow *core, struct tp_packet *packet, tp_wing_id wing);
