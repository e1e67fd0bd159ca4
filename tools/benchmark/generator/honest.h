/* New connections between clients and the first server, whose ends go by what they receive.
 *
 * Each end offers an MSS, SACK and a scale of its own, and takes the other's sequence numbers from
 * the wire. A client sends its request once it has a window, the server answers and closes, and the
 * client closes. A connection succeeds only if all of that arrives, with the options and windows
 * that were sent. Only a SYN is ever sent again, so any other loss fails it.
 *
 * Ownership: an end is written by the worker on whose queue its flow arrives. */
#pragma once

#include "crew.h"

/* Between jobs: forgets the earlier connections, and makes room for this many. */
void honest_prepare(const struct workload *workload, uint64_t count);

/* Adds the SYNs of new connections to the inside outbox. Returns the number of the first. */
uint32_t honest_connect(struct worker *worker, unsigned count);
/* The same for those of these connections that exist, and have had no answer. */
void honest_repeat(struct worker *worker, int64_t first, unsigned count);
/* Plays the end that a frame is for. It adds at most two frames to that side's outbox. */
void honest_take(struct worker *worker, enum side side, const struct rte_mbuf *frame);

/* The SYN of a client, and the SYN-ACK of the server. */
const struct shape *honest_opening(enum side from);
