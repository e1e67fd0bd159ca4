/* SYNs from random clients' addresses to the first server, with the options of honest ones. Nobody
 * is at those addresses, so what is sent back there is only counted. It has no state. */
#pragma once

#include "crew.h"

/* Adds them to the inside outbox. */
void flood_send(struct worker *worker, unsigned count);

/* Returns false for a frame that is neither a forged SYN nor an answer to one. The server answers
 * such a SYN, as it must, which adds a frame to the outside outbox. */
bool flood_take(struct worker *worker, enum side side, const struct rte_mbuf *frame);
