/* Frames that cross a bridge without a session. Each call takes its packet. */
#pragma once

#include "pipeline/slow.h"

/* ARP, neighbour discovery, and the other frames that the bridge is set to pass. */
void tp_bridge_pass(struct tp_slow *core, struct tp_packet *packet);
/* IP that has no one member to go to: it goes to each that a policy permits. */
void tp_bridge_flood(struct tp_slow *core, struct tp_packet *packet);
