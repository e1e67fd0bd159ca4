/* Puts IPv4 and IPv6 fragments together, by chaining their buffers.
 *
 * Ownership: each express core has one, and no other core touches it. It owns a fragment from
 * tp_reassembly_add on. No call but create allocates.
 * Invariant: no two fragments of a datagram overlap; if they would, all are dropped (RFC 5722). */
#pragma once

#include "net/shares.h"
#include "proto/packet.h"
#include "turnpike/drops.h"

enum {
	TP_REASSEMBLY_DATAGRAMS = 1024,
	TP_REASSEMBLY_BUFFERS = 2048, /* Past either limit, an old datagram gives way. */
	TP_REASSEMBLY_PIECES = 256, /* For one datagram. */
	TP_REASSEMBLY_TIMEOUT_MS = 5000,
};

/* How a datagram came, so that it can leave the same way. */
struct tp_pieces {
	uint32_t identifier;
	uint16_t count; /* 0 for a packet that came whole. */
	uint16_t largest; /* From the IP header on. */
};

struct tp_reassembly;

/* Takes the frame of a fragment that is dropped. */
struct tp_fragment_sink {
	void (*drop)(void *context, struct rte_mbuf *mbuf, enum tp_drop reason);
	void *context;
};
struct tp_reassembly *tp_reassembly_create(const struct tp_hash_secret *secret,
					   struct tp_fragment_sink sink);
void tp_reassembly_destroy(struct tp_reassembly *reassembly);

/* Returns the whole datagram, in the first fragment's frame, if this was the missing piece. */
struct rte_mbuf *tp_reassembly_add(struct tp_reassembly *reassembly,
				   const struct tp_packet *fragment, uint64_t now_ms,
				   struct tp_pieces *pieces);
/* Drops some of the datagrams that have waited too long, and says whether there were any. */
bool tp_reassembly_expire(struct tp_reassembly *reassembly, uint64_t now_ms);
