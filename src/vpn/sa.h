/* A security association as packets meet it.
 *
 * Ownership: housekeeping makes and frees it, and writes its links, `way` and `care`. Its terms
 * never change: an SA that needs others is replaced. Express cores write the counters, and an
 * inbound SA's window, under `lock` if there are several. */
#pragma once

#include "net/neighbors.h"
#include "turnpike/counters.h"
#include "vpn/crypto.h"
#include "vpn/window.h"

#include <rte_ipsec.h>
#include <rte_spinlock.h>

/* Why an SA has refused a packet. */
enum tp_esp_fault {
	TP_ESP_REPLAYED,
	TP_ESP_FORGED,
	TP_ESP_UNSELECTED,
	TP_ESP_FAULTS,
};

/* What only housekeeping reads. */
struct tp_sa_care {
	uint64_t installed_ms, expires_ms; /* The second is 0 for never. */
	uint64_t told_sequence; /* As the disk and the standby have it. */
	uint64_t path_mtu_ms; /* When that was first seen to be set. */
	struct tp_neighbor_probe way; /* Whose `way` is. */
	struct tp_traffic reported; /* To IKE. */
	bool is_orphan; /* IKE made it, but not the one that now runs. */
	uint64_t retired_token;
	struct tp_sa *next_retired;
};

struct tp_sa {
	_Alignas(64) struct tp_sa *older; /* Of its tunnel and direction. */
	struct tp_sa *next; /* In its bucket of the index. */
	struct tp_traffic traffic; /* Of what is inside. */
	uint32_t spi;
	rte_spinlock_t lock;
	uint16_t interface;
	tp_hop_id way; /* Outbound: the next hop to the peer, or TP_NO_HOP. */
	uint16_t path_mtu; /* Outbound: 0 unless a router has named one. */
	uint8_t direction;
	uint8_t open_families; /* A bit for each of which it admits everything. */

	tp_u128 local;
	struct tp_sa_terms *terms;
	uint16_t router; /* The identifier of the one that has `local`. */
	uint8_t family; /* Of `local`. */
	uint8_t header_size; /* Outbound: of the IP and UDP headers. */
	uint8_t least_size, block_size; /* Inbound: of its ESP. */
	bool authenticates, has_extended_sequence;
	struct tp_replay_window window; /* Inbound. */
	uint64_t faults[TP_ESP_FAULTS];

	struct rte_ipsec_session session;
	struct tp_sa_care care;
	_Alignas(64) uint8_t state[]; /* rte_ipsec's own, and then the window's words. */
};

/* It copies the terms. NULL means out of memory. */
struct tp_sa *tp_sa_create(struct tp_crypto *crypto, const struct tp_sa_terms *terms);
/* It wipes the keys. */
void tp_sa_destroy(const struct tp_crypto *crypto, struct tp_sa *sa);

/* The highest number that has been sent or received. */
static inline uint64_t tp_sa_sequence(const struct tp_sa *sa)
{
	if (sa->direction == TP_INBOUND)
		return RTE_MAX(tp_load(sa->window.highest), tp_load(sa->window.floor));
	/* rte_ipsec counts on from the number that it is given, and from 1 at the least. */
	return sa->terms->sequence + tp_load(sa->traffic.packets);
}

static inline uint64_t tp_sa_last_sequence(const struct tp_sa *sa)
{
	return sa->has_extended_sequence ? INT64_MAX : UINT32_MAX - 1;
}

/* Whether its selectors admit this packet, which has at least a whole IP header. */
bool tp_sa_selects(const struct tp_sa *sa, struct rte_mbuf *mbuf, uint8_t *network,
		   enum tp_family family);

static inline bool tp_sa_admits(const struct tp_sa *sa, struct rte_mbuf *mbuf, uint8_t *network,
				enum tp_family family)
{
	return sa->open_families >> family & 1 || tp_sa_selects(sa, mbuf, network, family);
}

static inline void tp_prefetch_bytes(const void *start, size_t size)
{
	for (size_t at = 0; at < size; at += RTE_CACHE_LINE_SIZE)
		rte_prefetch0((const uint8_t *)start + at);
}

/* With many tunnels each line is a cache miss. A burst asks at once for what leads to the rest. */
static inline void tp_sa_prefetch(const struct tp_sa *sa)
{
	tp_prefetch_bytes(sa, offsetof(struct tp_sa, care));
}

/* What tp_sa_admits reads, as far as the first selector. */
static inline void tp_sa_prefetch_selectors(const struct tp_sa *sa)
{
	const struct tp_sa_terms *terms = sa->terms;

	rte_prefetch0(terms);
	tp_prefetch_bytes(&terms->selector_count, sizeof(struct tp_selector) + RTE_CACHE_LINE_SIZE);
}

static inline void tp_sa_prefetch_keys(const struct tp_sa *sa, size_t session_size)
{
	const size_t state_size = 4 * RTE_CACHE_LINE_SIZE; /* Up to rte_ipsec's own window. */

	tp_prefetch_bytes(sa->state, state_size);
	tp_prefetch_bytes(sa->session.crypto.ses, session_size);
	if (sa->direction == TP_INBOUND)
		rte_prefetch0(tp_replay_word(&sa->window, tp_load(sa->window.highest)));
}
