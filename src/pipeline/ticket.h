/* What travels with a packet from the moment it leaves the express path, and the rings it takes.
 *
 * Every packet that goes to a slow core comes back, forwarded or not, so the express core knows how
 * many are away without reading anything shared. It sends no more than the rings can hold. */
#pragma once

#include "flow/session.h"
#include "net/reassembly.h"
#include "runtime/objects.h"

#include <rte_mbuf_dyn.h>
#include <rte_ring.h>

enum tp_lane {
	TP_LANE_NONE, /* Not away, or made by a slow core. */
	TP_LANE_KNOWN, /* It has a session. */
	TP_LANE_FRESH, /* It has none, or follows a packet that had none. */
	TP_LANE_DISCOVERY, /* ARP and ND. They share the known ring, and have room set aside in it.
			    */
	TP_LANE_ROUTING, /* Routing protocols for the host. Likewise. */
	TP_LANES,
};

/* A reassembled datagram counts as its fragments, because it holds their buffers. Senders share
 * the first four limits as net/shares.h has it. */
enum {
	TP_KNOWN_LIMIT = 3072,
	TP_DISCOVERY_LIMIT = 384,
	TP_ROUTING_LIMIT = 384,
	TP_NEW_FLOW_LIMIT = 1536, /* Past this many in the fresh lane, new flows are shed. */
	TP_FRESH_LIMIT = 2560, /* With the packets that follow them. */
	TP_AWAY_LIMIT = TP_KNOWN_LIMIT + TP_DISCOVERY_LIMIT + TP_ROUTING_LIMIT + TP_FRESH_LIMIT,
	TP_AWAY_RING = 4096,
	TP_RETURN_RING = 8192, /* It also carries the packets that slow cores make. */
};

_Static_assert(TP_AWAY_LIMIT - TP_FRESH_LIMIT < TP_AWAY_RING, "three lanes share a ring");

enum tp_outcome {
	TP_OUTCOME_TRANSMIT, /* On the port that the buffer names. */
	TP_OUTCOME_FREE,
	TP_OUTCOME_RETRY, /* Its session turned out to belong to other cores. */
};

struct tp_ticket {
	struct tp_pieces pieces;
	uint16_t slot; /* Where its express core counts it. */
	uint8_t lane, outcome;
	uint8_t origin; /* That express core. */
	bool has_waited, is_retry, was_detained;
	bool has_cookie; /* It is a SYN made from the acknowledgement of `cookie`. */
	struct tp_claimant claimant;
	uint32_t cookie;
};

/* What the express core found out about a packet, so that the slow core need not. */
struct tp_findings {
	struct tp_packet packet; /* Only for a core that has the snapshot of this epoch. */
	uint64_t hash;
	tp_wing_id wing; /* A guess by now: the session may have ended, or opened. */
	uint8_t epoch;
};

_Static_assert(sizeof(struct tp_findings) <= TP_BUFFER_NOTES, "they travel in the buffer");

/* Between one express core and one slow core. */
struct tp_rings {
	struct rte_ring *known, *fresh, *returns;
};

extern int tp_ticket_offset;

bool tp_tickets_register(void);

static inline struct tp_ticket *tp_ticket_of(struct rte_mbuf *mbuf)
{
	return RTE_MBUF_DYNFIELD(mbuf, tp_ticket_offset, struct tp_ticket *);
}

static inline struct tp_findings *tp_findings_of(struct rte_mbuf *mbuf)
{
	return (struct tp_findings *)(mbuf + 1);
}

/* How many received packets this one stands for. */
static inline unsigned tp_ticket_weight(struct rte_mbuf *mbuf)
{
	return RTE_MAX(tp_ticket_of(mbuf)->pieces.count, 1);
}

/* Frees a ring, and the packets in it. */
void tp_ring_destroy(struct rte_ring *ring);
