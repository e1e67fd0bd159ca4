/* DPDK's software crypto device, with a queue for each core that uses it.
 *
 * Ownership: one thread makes the device and its sessions. A queue is its core's. */
#pragma once

#include "vpn/terms.h"

#include <rte_cryptodev.h>

enum {
	TP_CRYPTO_BURST = 64,
	/* DPDK's heap must be able to grow by this, for sessions and their SAs. */
	TP_CRYPTO_HEAP = 256 << 20,
};

struct tp_crypto_job {
	_Alignas(64) struct rte_crypto_op op;
	struct rte_crypto_sym_op sym;
	uint8_t iv[16];
};

struct tp_crypto_queue {
	uint8_t device;
	uint16_t index;
	uint32_t session_size;
	struct tp_crypto_job jobs[TP_CRYPTO_BURST];
};

/* What DPDK calls an SA's algorithms. It points into itself, and into the terms. */
struct tp_transforms {
	struct rte_crypto_sym_xform chain[2];
};

struct tp_crypto *tp_crypto_create(unsigned queue_count, struct tp_error *error);
/* Its sessions must have been freed. */
void tp_crypto_destroy(struct tp_crypto *crypto);
void tp_crypto_queue_init(const struct tp_crypto *crypto, unsigned index,
			  struct tp_crypto_queue *queue);

void tp_transforms_of(const struct tp_sa_terms *terms, struct tp_transforms *transforms);
/* NULL means out of memory. */
void *tp_crypto_session_create(struct tp_crypto *crypto, struct tp_transforms *transforms);
/* DPDK wipes it. */
void tp_crypto_session_free(const struct tp_crypto *crypto, void *session);

/* Returns when all are done, each with its status. Nobody else works on this device, so that takes
 * only the time of the work. */
static inline void tp_crypto_run(const struct tp_crypto_queue *queue, struct rte_crypto_op **ops,
				 unsigned count)
{
	struct rte_crypto_op *done[TP_CRYPTO_BURST];
	unsigned left =
		rte_cryptodev_enqueue_burst(queue->device, queue->index, ops, (uint16_t)count);

	while (left > 0)
		left -= rte_cryptodev_dequeue_burst(queue->device, queue->index, done,
						    (uint16_t)left);
}
