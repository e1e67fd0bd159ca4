/* The two ports, with one queue pair on each for every worker.
 *
 * Ownership: the main thread starts and stops them. A lane belongs to one worker. */
#pragma once

#include "workload.h"

#include <rte_ethdev.h>

enum {
	LANE_BURST = 256
};

/* A queue pair, and the frames that its port has yet to take. */
struct lane {
	uint16_t port, queue;
	struct rte_mempool *blanks; /* Never received into, so each is zero beyond its head. */
	struct rte_mempool *used; /* Received into, and free for any contents. */
	unsigned waiting;
	struct rte_mbuf *outbox[LANE_BURST];
};

/* Returns once both links are up, or exits. The devices are DPDK's names for them. */
void ports_start(const char *const devices[SIDES], unsigned queues, unsigned ring);
void ports_stop(void);

struct lane ports_lane(enum side side, unsigned queue);
/* Of the slower link, as its driver tells it. */
unsigned ports_megabits(void);
/* Frames that came when the generator had no room for them, since the start. */
uint64_t ports_missed(void);

/* Adds blank frames to the outbox, which must have room, for the caller to write. */
struct rte_mbuf **lane_append(struct lane *lane, unsigned count);
void lane_discard(struct lane *lane);

/* Offers the outbox to the port. Returns whether it is empty now. */
bool lane_flush(struct lane *lane);
/* Offers the outbox once, as a wire would. Returns how many frames found no room, and are lost. */
unsigned lane_flush_or_lose(struct lane *lane);

static inline unsigned lane_receive(const struct lane *lane, struct rte_mbuf **frames,
				    unsigned most)
{
	return rte_eth_rx_burst(lane->port, lane->queue, frames, most);
}

/* Frames received on one lane come from one pool, each in one unshared buffer, so they can go back
 * without being looked at. */
static inline void lane_release(struct rte_mbuf **frames, unsigned count)
{
	if (count > 0)
		rte_mempool_put_bulk(frames[0]->pool, (void **)frames, count);
}
