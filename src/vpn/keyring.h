/* Every SA, by its tunnel and by its SPI.
 *
 * Ownership: housekeeping changes it. Express cores read it without a lock, and keep no SA past a
 * quiescent state; one that is removed is freed after a grace period. */
#pragma once

#include "vpn/sa.h"

#include <rte_rcu_qsbr.h>

enum {
	TP_KEYRING_BUCKETS = 1 << 16,
	TP_MOST_SAS = 1 << 17,
	TP_MOST_SAS_OF_TUNNEL = 4 * TP_MOST_SELECTORS, /* In each direction. */
};

struct tp_keyring {
	struct tp_sa *buckets[TP_ESP_DIRECTIONS][TP_KEYRING_BUCKETS];
	struct tp_sa *newest[TP_ESP_DIRECTIONS][TP_INTERFACE_IDS];
	struct tp_crypto *crypto;
	struct rte_rcu_qsbr *readers;
	struct tp_sa *retired, **last_retired; /* The oldest first. */
	size_t count;
};

/* It borrows both. NULL means out of memory. */
struct tp_keyring *tp_keyring_create(struct tp_crypto *crypto, struct rte_rcu_qsbr *readers);
/* No core may be reading. */
void tp_keyring_destroy(struct tp_keyring *keyring);

/* Whether one more SA of this direction fits that tunnel. */
bool tp_keyring_has_room(const struct tp_keyring *keyring, unsigned interface,
			 enum tp_esp_direction direction);
/* Takes an SA whose `interface` is set, as its tunnel's newest, or else in place of `before`. */
void tp_keyring_add(struct tp_keyring *keyring, struct tp_sa *sa, struct tp_sa *before);
/* Its `older` can be followed until the next tp_keyring_collect. */
void tp_keyring_remove(struct tp_keyring *keyring, struct tp_sa *sa);
/* Frees those that no core can have any more. */
void tp_keyring_collect(struct tp_keyring *keyring);

#define TP_EACH_SA(sa, keyring, interface, direction) \
	for (struct tp_sa * (sa) = tp_observe((keyring)->newest[direction][interface]); (sa); \
	     (sa) = tp_observe((sa)->older))

/* Only this end chooses the SPIs that it looks up for each packet, so the hash needs no key. */
static inline unsigned tp_keyring_bucket(uint32_t spi)
{
	return tp_hash_pick(tp_scatter(spi), TP_KEYRING_BUCKETS);
}

static inline struct tp_sa *tp_keyring_first(const struct tp_keyring *keyring, uint32_t spi)
{
	return tp_observe(keyring->buckets[TP_INBOUND][tp_keyring_bucket(spi)]);
}

static inline struct tp_sa *tp_keyring_inbound(const struct tp_keyring *keyring, uint32_t spi)
{
	struct tp_sa *sa = tp_keyring_first(keyring, spi);

	while (sa && sa->spi != spi)
		sa = tp_observe(sa->next);
	return sa;
}

/* Two peers may choose one SPI. */
struct tp_sa *tp_keyring_outbound(const struct tp_keyring *keyring, uint32_t spi,
				  struct tp_address peer);
/* The one of that tunnel, or NULL. */
struct tp_sa *tp_keyring_find(const struct tp_keyring *keyring, unsigned interface,
			      enum tp_esp_direction direction, uint32_t spi);
