/* The far ends of the tunnels: ESP with AES-256-GCM in IPv4, by libsodium and so by other code than
 * the device's. Each server is behind a tunnel of its own.
 *
 * A tunnel's SPIs are the first plus twice its number, from the device, and one more, to it. A key
 * with its salt is its SPI nine times over.
 *
 * Ownership: one thread at a time. */
#pragma once

#include "frame.h"

enum {
	PEER_MOST_FRAGMENTS = 2
};

struct peers {
	uint32_t first_address, first_spi;
	uint32_t device_address;
};

/* Exits if this processor lacks the instructions. */
void peer_init(const struct workload *workload);

/* How many frames carry the ESP of a clear frame of this length. */
unsigned peer_fragments(unsigned clear_length);

/* Fills that many empty frames. */
void peer_seal(const struct workload *workload, const struct peers *peers,
	       const struct rte_mbuf *clear, struct rte_mbuf **sealed);

/* Writes the frame that would have come without a tunnel. Returns false unless the fragments are
 * genuine, and of the tunnel that leads to its destination. */
bool peer_open(const struct workload *workload, const struct peers *peers,
	       struct rte_mbuf *const *sealed, unsigned count, struct rte_mbuf *clear);
