/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "shared_keys.h"

#include "channel.h"

#include <collections/hashtable.h>
#include <threading/mutex.h>

/* It gives one key, as the perfect match. */
struct offer {
	enumerator_t enumerator;
	shared_key_t *key;
	bool is_made;
};

static mutex_t *lock;
static hashtable_t *keys; /* By connection. */

static void *slot_of(uint32_t connection)
{
	return (void *)(uintptr_t)connection;
}

void tp_shared_keys_set(uint32_t connection, chunk_t key)
{
	/* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it takes the chunk. */
	shared_key_t *copy = key.len > 0 ? shared_key_create(SHARED_IKE, chunk_clone(key)) : NULL;

	lock->lock(lock);

	shared_key_t *before = copy ? keys->put(keys, slot_of(connection), copy)
				    : keys->remove(keys, slot_of(connection));

	lock->unlock(lock);
	DESTROY_IF(before);
}

/* The caller destroys it. */
static shared_key_t *key_of(uint32_t connection)
{
	lock->lock(lock);

	shared_key_t *key = keys->get(keys, slot_of(connection));

	if (key)
		key->get_ref(key);
	lock->unlock(lock);
	return key;
}

/* An IKEv1 responder needs the key before it can read who is calling. */
static shared_key_t *key_by_addresses(ike_sa_t *ike_sa)
{
	enumerator_t *configs = charon->backends->create_peer_cfg_enumerator(
		charon->backends, ike_sa->get_my_host(ike_sa), ike_sa->get_other_host(ike_sa), NULL,
		NULL, IKEV1);
	shared_key_t *key = NULL;

	for (peer_cfg_t *config; !key && configs->enumerate(configs, &config);)
		key = key_of(config->get_if_id(config, true));
	configs->destroy(configs);
	return key;
}

static bool make_offer(enumerator_t *enumerator, va_list arguments)
{
	struct offer *offer = (struct offer *)enumerator;
	shared_key_t **key;
	id_match_t *ours, *theirs;

	if (offer->is_made)
		return false;
	offer->is_made = true;
	VA_ARGS_VGET(arguments, key, ours, theirs);
	*key = offer->key;
	if (ours)
		*ours = ID_MATCH_PERFECT;
	if (theirs)
		*theirs = ID_MATCH_PERFECT;
	return true;
}

static void destroy_offer(enumerator_t *enumerator)
{
	struct offer *offer = (struct offer *)enumerator;

	offer->key->destroy(offer->key);
	free(offer);
}

static enumerator_t *find_key(credential_set_t *set, shared_key_type_t type, identification_t *me,
			      identification_t *other)
{
	ike_sa_t *ike_sa = charon->bus->get_sa(charon->bus);
	uint32_t connection = tp_connection_of(ike_sa);
	struct offer *offer;

	if (!ike_sa || type != SHARED_IKE)
		return NULL;

	shared_key_t *key = connection == 0 && ike_sa->get_version(ike_sa) == IKEV1
				    ? key_by_addresses(ike_sa)
				    : key_of(connection);

	if (!key)
		return NULL;
	INIT(offer, .key = key,
	     .enumerator = {enumerator_enumerate_default, make_offer, destroy_offer});
	return &offer->enumerator;
}

static credential_set_t credentials = {
	.create_shared_enumerator = find_key,
	.create_private_enumerator = (void *)return_null,
	.create_cert_enumerator = (void *)return_null,
	.create_cdp_enumerator = (void *)return_null,
	.cache_cert = (void *)nop,
};

void tp_shared_keys_start(void)
{
	lock = mutex_create(MUTEX_TYPE_DEFAULT);
	keys = hashtable_create(hashtable_hash_ptr, hashtable_equals_ptr, 64);
	lib->credmgr->add_set(lib->credmgr, &credentials);
}

static void destroy_key(void *item, const void *slot)
{
	shared_key_t *key = item;

	key->destroy(key);
}

void tp_shared_keys_stop(void)
{
	lib->credmgr->remove_set(lib->credmgr, &credentials);
	keys->destroy_function(keys, destroy_key);
	lock->destroy(lock);
}
