/* Next hops, and when to ask for their MAC addresses.
 *
 * Ownership: express cores only read `hops`. Everything else is under one lock, which slow cores
 * and housekeeping take briefly. A next hop lives while anyone counts a reference to it; each
 * holder (a slow core, or housekeeping) counts in a row of its own, so counting is not shared. */
#pragma once

#include "base/atomic.h"
#include "base/limits.h"
#include "net/shares.h"

enum {
	TP_MAX_HOPS = 1 << 16,
	TP_NO_HOP = 0,
	TP_HOUSEKEEPING_HOLDER = 0, /* The slow cores follow. */
	TP_RESERVED_HOPS = 4096, /* For housekeeping, so that a scan cannot make a commit fail. */
	TP_NEIGHBOR_PATIENCE_MS = 3000, /* How long it asks before it gives up. */
};

typedef uint16_t tp_hop_id;

/* All that a packet needs of a next hop, in one word so that a change is one write: the MAC
 * address in the first six bytes, then the interface, then whether the address is known. */
typedef uint64_t tp_hop;

#define TP_HOP_RESOLVED (UINT64_C(1) << 63)

/* A stub names only an interface, and is never resolved. On a bridge each frame brings its own MAC
 * address. Elsewhere it stands for a route that has gone. */
#define TP_HOP_STUB UINT64_C(1)

static inline bool tp_hop_is_stub(tp_hop hop)
{
	return (hop & (TP_HOP_RESOLVED | TP_HOP_STUB)) == TP_HOP_STUB;
}

_Static_assert(TP_INTERFACE_IDS <= 1 << 15, "an identifier fits between the address and the flag");

static inline unsigned tp_hop_interface(tp_hop hop)
{
	return hop >> 48 & (TP_INTERFACE_IDS - 1);
}

struct tp_neighbors {
	tp_hop hops[TP_MAX_HOPS];
	struct tp_neighbor_records *records;
	uint32_t references[][TP_MAX_HOPS]; /* By holder. */
};

/* An address to ask for with ARP or neighbour discovery. */
struct tp_neighbor_probe {
	unsigned interface;
	struct tp_address address;
};

/* With `all_resolved`, for replay, no address is ever asked for. NULL means out of memory. */
struct tp_neighbors *tp_neighbors_create(unsigned holder_count, const struct tp_hash_secret *secret,
					 bool all_resolved);
void tp_neighbors_destroy(struct tp_neighbors *neighbors);

/* Finds or adds the next hop and counts a reference. TP_NO_HOP means that the table is full. */
tp_hop_id tp_neighbors_acquire(struct tp_neighbors *neighbors, unsigned holder, unsigned interface,
			       struct tp_address address);

tp_hop_id tp_neighbors_acquire_stub(struct tp_neighbors *neighbors, unsigned holder,
				    unsigned interface);

/* For housekeeping: the other end of a link that has only two. It is resolved from the start. */
tp_hop_id tp_neighbors_acquire_far_end(struct tp_neighbors *neighbors, unsigned interface);

/* For housekeeping, but never from the room that is reserved for commits. */
tp_hop_id tp_neighbors_acquire_learned(struct tp_neighbors *neighbors, unsigned interface,
				       struct tp_address address);

/* The same for a flow. Until the next hop answers, it counts towards the claimant's share. */
tp_hop_id tp_neighbors_claim(struct tp_neighbors *neighbors, unsigned holder, unsigned interface,
			     struct tp_address address, struct tp_claimant claimant);

/* Counts a further reference to a next hop that something else keeps alive meanwhile. */
static inline void tp_neighbors_retain(struct tp_neighbors *neighbors, unsigned holder,
				       tp_hop_id hop)
{
	tp_store(neighbors->references[holder][hop], neighbors->references[holder][hop] + 1);
}

static inline void tp_neighbors_release(struct tp_neighbors *neighbors, unsigned holder,
					tp_hop_id hop)
{
	tp_store(neighbors->references[holder][hop], neighbors->references[holder][hop] - 1);
}

/* Sets a static address, which nothing from the wire changes. */
void tp_neighbors_fix(struct tp_neighbors *neighbors, tp_hop_id hop, struct tp_mac mac);
/* Forgets a static address. */
void tp_neighbors_unfix(struct tp_neighbors *neighbors, tp_hop_id hop);
/* Forgets what was learned on the interfaces that `moved` marks, by identifier. */
void tp_neighbors_forget(struct tp_neighbors *neighbors, const bool *moved);
/* Takes a neighbour's word for its address. One that is nobody's next hop is not remembered. */
void tp_neighbors_learn(struct tp_neighbors *neighbors, unsigned interface,
			struct tp_address address, struct tp_mac mac, bool overrides,
			uint64_t now_ms);

/* Says that a packet waits for this next hop. True means: send `probe` now. */
bool tp_neighbors_want(struct tp_neighbors *neighbors, tp_hop_id hop, uint64_t now_ms,
		       struct tp_neighbor_probe *probe);
/* The same for a caller that cannot send: the probes come out of tp_neighbors_tend. */
void tp_neighbors_request(struct tp_neighbors *neighbors, tp_hop_id hop, uint64_t now_ms);
/* One bounded step of asking again, and of forgetting. Returns how many probes to send. */
unsigned tp_neighbors_tend(struct tp_neighbors *neighbors, uint64_t now_ms,
			   struct tp_neighbor_probe *probes, unsigned room);

struct tp_neighbor_facts {
	struct tp_neighbor_probe where;
	tp_hop hop;
	bool is_static;
};

/* False if there is no such next hop, or it has no IP address. */
bool tp_neighbors_describe(struct tp_neighbors *neighbors, tp_hop_id hop,
			   struct tp_neighbor_facts *out);
