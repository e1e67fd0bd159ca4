/* Packets that wait for their next hop's MAC address.
 *
 * Ownership: each slow core has one queue, and no other core touches it. It starts zeroed.
 * Invariant: the packets for one next hop come out in the order in which they went in. */
#pragma once

#include "net/neighbors.h"

#include <rte_mbuf.h>

enum {
	TP_HOLD_CAPACITY = 512, /* Buffers: a reassembled datagram has many. */
	TP_HOLD_PER_HOP = 64,
};

struct tp_held {
	struct rte_mbuf *mbuf;
	uint64_t until_ms;
	tp_hop_id hop;
	struct tp_claimant claimant;
	bool expired; /* Set on the way out: the next hop is still unknown. */
};

struct tp_hold_queue {
	unsigned count, buffers;
	struct tp_shares shares;
	struct tp_held held[TP_HOLD_CAPACITY];
	uint8_t counts[TP_MAX_HOPS];
};

/* While this is true, a packet for `hop` must be held even if the address is known by now. */
static inline bool tp_hold_has(const struct tp_hold_queue *queue, tp_hop_id hop)
{
	return queue->count > 0 && queue->counts[hop] > 0;
}

/* False means that there is no room, and the caller still owns the packet. */
bool tp_hold(struct tp_hold_queue *queue, tp_hop_id hop, struct rte_mbuf *mbuf,
	     struct tp_claimant claimant, uint64_t now_ms);

/* Moves out those that need wait no longer. `out` has room for TP_HOLD_CAPACITY. */
unsigned tp_hold_take_due(struct tp_hold_queue *queue, const struct tp_neighbors *neighbors,
			  uint64_t now_ms, struct tp_held *out);
