/* nDPI names some flows by what it has seen of their addresses before. This gives each realm its
 * own such memory, and keeps that of the realms which were active last. A zeroed one is empty. */
#pragma once

#include <stdint.h>

enum {
	TP_NDPI_SHELVED_REALMS = 15,
	TP_NDPI_LRU_CACHES = 7,
};

struct ndpi_detection_module_struct;

struct tp_ndpi_cache_set {
	uint64_t realm;
	struct ndpi_lru_cache *lru[TP_NDPI_LRU_CACHES];
	struct cache *tinc;
};

struct tp_ndpi_caches {
	uint64_t realm; /* Whose the module has. */
	unsigned count;
	struct tp_ndpi_cache_set shelved[TP_NDPI_SHELVED_REALMS]; /* The latest first. */
};

/* It may free caches, so call it within a loan. */
void tp_ndpi_caches_choose(struct tp_ndpi_caches *caches,
			   struct ndpi_detection_module_struct *module, uint64_t realm);
/* The module frees those that it has. */
void tp_ndpi_caches_clear(struct tp_ndpi_caches *caches);
