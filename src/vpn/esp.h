/* ESP in tunnel mode, for a burst of packets under any SAs. rte_ipsec lays a packet out and
 * numbers it, the crypto device does the rest, and between the two go two changes of ours:
 *
 * - The IV is the core's next nonce and not the sequence number, which a manual key may meet again.
 * - The trailer names the family that is inside, where rte_ipsec knows only one for each SA.
 *
 * Ownership: a tp_esp_core is one express core's. Each packet is in one buffer. */
#pragma once

#include "turnpike/drops.h"
#include "vpn/sa.h"

struct tp_esp_core {
	uint64_t nonce; /* The next; see ledger.h. Housekeeping reads it. */
	bool has_company; /* Other cores use the same SAs. */
	struct tp_crypto_queue queue;
};

/* One whose verdict is not TP_PASS is passed over. */
struct tp_esp_packet {
	struct rte_mbuf *mbuf;
	struct tp_sa *sa;
	enum tp_drop verdict;
	uint16_t offset; /* From the buffer's data: of the IP header to seal, or of the ESP to open.
			  */
	uint8_t family; /* Inside. */
	uint8_t traffic_class; /* Outside. */
};

/* Each takes up to TP_CRYPTO_BURST, whose buffers end where their packets do. Afterwards the
 * buffer's data is the packet that is to go on, from its IP header. One that gets a verdict instead
 * keeps its outermost headers. */
void tp_esp_seal(struct tp_esp_core *core, struct tp_esp_packet *packets, unsigned count);
void tp_esp_open(struct tp_esp_core *core, struct tp_esp_packet *packets, unsigned count);

typedef enum tp_drop tp_esp_preparer(struct tp_esp_core *core, struct tp_esp_packet *packet,
				     struct tp_crypto_job *job);

/* Prepares each packet in the job of its position, and has the device work on them.
 *
 * The keys of a whole burst are more than a core can fetch at once, so each SA's are fetched while
 * the device works for the one before. CBC ciphers wait for the whole burst, because they do
 * several packets side by side. */
static __rte_always_inline void tp_esp_run(struct tp_esp_core *core, struct tp_esp_packet *packets,
					   unsigned count, tp_esp_preparer *prepare)
{
	struct rte_crypto_op *ops[TP_CRYPTO_BURST];
	struct tp_crypto_job *jobs = core->queue.jobs;
	unsigned prepared = 0;

	for (unsigned i = 0; i < count; i++) {
		struct tp_esp_packet *packet = &packets[i];
		bool ends_run = i + 1 < count && packet[1].sa != packet->sa;

		if (ends_run && packet[1].verdict == TP_PASS)
			tp_sa_prefetch_keys(packet[1].sa, core->queue.session_size);
		if (likely(packet->verdict == TP_PASS))
			packet->verdict = prepare(core, packet, &jobs[i]);
		if (unlikely(packet->verdict != TP_PASS))
			continue;
		ops[prepared++] = &jobs[i].op;
		if (ends_run && packet->sa->authenticates) {
			tp_crypto_run(&core->queue, ops, prepared);
			prepared = 0;
		}
	}
	tp_crypto_run(&core->queue, ops, prepared);
}

static inline void tp_esp_count(const struct tp_esp_core *core, uint64_t *counter, uint64_t more)
{
	if (core->has_company)
		__atomic_add_fetch(counter, more, __ATOMIC_RELAXED);
	else
		tp_store(*counter, *counter + more);
}

/* The last byte that a prepared operation encrypts, which names what is inside. */
static inline uint8_t *tp_esp_next_header(const struct tp_crypto_job *job)
{
	_Static_assert(offsetof(struct rte_crypto_sym_op, aead.data) ==
			       offsetof(struct rte_crypto_sym_op, cipher.data),
		       "both kinds of cipher say so in one place");
	return rte_pktmbuf_mtod_offset(job->sym.m_src, uint8_t *,
				       job->sym.cipher.data.offset + job->sym.cipher.data.length -
					       1);
}
