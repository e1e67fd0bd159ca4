/* nDPI has no call for this, so its module is opened. It makes each cache when it first needs it.
 */
#include "inspect/application/caches.h"

#define NDPI_LIB_COMPILATION
#include <ndpi_api.h>
#include <stdbool.h>
#include <string.h>

#if NDPI_MAJOR != 4 || NDPI_MINOR != 2
#error "list the caches of this version of nDPI in exchange()"
#endif

int cache_free(struct cache *cache); /* nDPI exports it, and installs no header for it. */

static void exchange(struct ndpi_detection_module_struct *module, struct tp_ndpi_cache_set *set)
{
	struct ndpi_lru_cache **places[TP_NDPI_LRU_CACHES] = {
		&module->ookla_cache,   &module->bittorrent_cache, &module->zoom_cache,
		&module->stun_cache,    &module->tls_cert_cache,   &module->mining_cache,
		&module->msteams_cache,
	};
	struct tp_ndpi_cache_set given = *set;

	for (unsigned i = 0; i < TP_NDPI_LRU_CACHES; i++) {
		set->lru[i] = *places[i];
		*places[i] = given.lru[i];
	}
	set->tinc = module->tinc_cache;
	module->tinc_cache = given.tinc;
}

static bool is_empty(const struct tp_ndpi_cache_set *set)
{
	for (unsigned i = 0; i < TP_NDPI_LRU_CACHES; i++)
		if (set->lru[i])
			return false;
	return !set->tinc;
}

static void forget(const struct tp_ndpi_cache_set *set)
{
	for (unsigned i = 0; i < TP_NDPI_LRU_CACHES; i++)
		if (set->lru[i])
			ndpi_lru_free_cache(set->lru[i]);
	if (set->tinc)
		cache_free(set->tinc);
}

static struct tp_ndpi_cache_set take(struct tp_ndpi_caches *caches, uint64_t realm)
{
	for (unsigned i = 0; i < caches->count; i++) {
		struct tp_ndpi_cache_set set = caches->shelved[i];

		if (set.realm != realm)
			continue;
		memmove(&caches->shelved[i], &caches->shelved[i + 1],
			(--caches->count - i) * sizeof(set));
		return set;
	}
	return (struct tp_ndpi_cache_set){0};
}

static void shelve(struct tp_ndpi_caches *caches, struct tp_ndpi_cache_set set)
{
	if (caches->count == TP_NDPI_SHELVED_REALMS)
		forget(&caches->shelved[--caches->count]);
	memmove(&caches->shelved[1], caches->shelved, caches->count++ * sizeof(set));
	caches->shelved[0] = set;
}

void tp_ndpi_caches_choose(struct tp_ndpi_caches *caches,
			   struct ndpi_detection_module_struct *module, uint64_t realm)
{
	if (realm == caches->realm)
		return;

	struct tp_ndpi_cache_set set = take(caches, realm);

	exchange(module, &set);
	set.realm = caches->realm;
	caches->realm = realm;
	if (!is_empty(&set))
		shelve(caches, set);
}

void tp_ndpi_caches_clear(struct tp_ndpi_caches *caches)
{
	while (caches->count > 0)
		forget(&caches->shelved[--caches->count]);
}
