/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "revocation_lists.h"

#include "channel.h"

#include <credentials/certificates/crl.h>
#include <threading/mutex.h>

struct entry {
	uint32_t connection;
	certificate_t *list;
};

static mutex_t *lock; /* Of `entries`. */
static linked_list_t *entries;
static linked_list_t *gathered; /* Entries that are not in force yet. */
static chunk_t unfinished;

static void destroy_entry(void *item)
{
	struct entry *entry = item;

	entry->list->destroy(entry->list);
	free(entry);
}

static bool has_list(void *item, va_list arguments)
{
	certificate_t *list = ((struct entry *)item)->list;

	return list->equals(list, va_arg(arguments, certificate_t *));
}

/* Many tunnels may name one large file. */
static certificate_t *share(certificate_t *list)
{
	struct entry *same;

	lock->lock(lock);

	bool is_known = entries->find_first(entries, has_list, (void **)&same, list);

	lock->unlock(lock);
	if (!is_known)
		return list;
	list->destroy(list);
	return same->list->get_ref(same->list);
}

void tp_revocation_lists_gather(uint32_t connection, chunk_t piece)
{
	struct tp_keying_header complaint = {.kind = TP_KEYING_BAD_LIST, .connection = connection};
	struct entry *entry;

	unfinished.ptr = realloc(unfinished.ptr, unfinished.len + TP_LARGEST_KEYING_BODY);
	memcpy(unfinished.ptr + unfinished.len, piece.ptr, piece.len);
	unfinished.len += piece.len;
	if (piece.len == TP_LARGEST_KEYING_BODY)
		return;

	certificate_t *list = lib->creds->create(lib->creds, CRED_CERTIFICATE, CERT_X509_CRL,
						 BUILD_BLOB, unfinished, BUILD_END);

	chunk_free(&unfinished);
	if (!list) {
		tp_channel_send(&complaint, (struct tp_bytes){0});
		return;
	}
	INIT(entry, .connection = connection, .list = share(list));
	gathered->insert_last(gathered, entry);
}

bool tp_revocation_lists_replace(uint32_t connection)
{
	bool has_any = gathered->get_count(gathered) > 0;
	struct entry *entry;

	lock->lock(lock);

	enumerator_t *all = entries->create_enumerator(entries);

	while (all->enumerate(all, &entry)) {
		if (entry->connection == connection) {
			entries->remove_at(entries, all);
			destroy_entry(entry);
		}
	}
	all->destroy(all);
	while (gathered->remove_first(gathered, (void **)&entry) == SUCCESS)
		entries->insert_last(entries, entry);
	lock->unlock(lock);
	return has_any;
}

static void destroy_found(void *context)
{
	linked_list_t *found = context;

	found->destroy_offset(found, offsetof(certificate_t, destroy));
}

/* charon asks by the identifier of the authority's key, which OpenSSL leaves out of a list unless
 * it is told otherwise. Such a list is known by its signature. */
static bool is_of(certificate_t *list, identification_t *issuer, certificate_t *authority)
{
	crl_t *details = (crl_t *)list;

	if (details->get_authKeyIdentifier(details).len == 0 && authority)
		return list->issued_by(list, authority, NULL);
	return !issuer || list->has_issuer(list, issuer) != ID_MATCH_NONE;
}

static bool comes_before(const struct entry *a, const struct entry *b, uint32_t connection)
{
	if ((a->connection == connection) != (b->connection == connection))
		return a->connection == connection;
	return a->list != b->list && crl_is_newer((crl_t *)a->list, (crl_t *)b->list);
}

/* charon goes by the first that is current, so the newest of the connection's own comes first. The
 * others count too, because it may settle on another connection after it has checked the peer. */
static linked_list_t *lists_of(identification_t *issuer, certificate_t *authority)
{
	uint32_t connection = tp_connection_of(charon->bus->get_sa(charon->bus));
	linked_list_t *found = linked_list_create();
	enumerator_t *all = entries->create_enumerator(entries);
	const struct entry *first = NULL;

	for (struct entry *entry; all->enumerate(all, &entry);) {
		certificate_t *list = entry->list;
		bool is_repeated = entry->connection != connection &&
				   found->find_first(found, NULL, (void **)&list);

		if (is_repeated || !is_of(list, issuer, authority))
			continue;
		if (!first || comes_before(entry, first, connection)) {
			first = entry;
			found->insert_first(found, list->get_ref(list));
		} else {
			found->insert_last(found, list->get_ref(list));
		}
	}
	all->destroy(all);
	return found;
}

static enumerator_t *find_lists(credential_set_t *set, certificate_type_t type, key_type_t key,
				identification_t *issuer, bool is_trusted)
{
	if (type != CERT_X509_CRL)
		return NULL;

	certificate_t *authority =
		issuer ? lib->credmgr->get_cert(lib->credmgr, CERT_X509, KEY_ANY, issuer, false)
		       : NULL;

	lock->lock(lock);

	linked_list_t *found = lists_of(issuer, authority);

	lock->unlock(lock);
	DESTROY_IF(authority);
	return enumerator_create_cleaner(found->create_enumerator(found), destroy_found, found);
}

static credential_set_t credentials = {
	.create_cert_enumerator = find_lists,
	.create_shared_enumerator = (void *)return_null,
	.create_private_enumerator = (void *)return_null,
	.create_cdp_enumerator = (void *)return_null,
	.cache_cert = (void *)nop,
};

void tp_revocation_lists_start(void)
{
	lock = mutex_create(MUTEX_TYPE_DEFAULT);
	entries = linked_list_create();
	gathered = linked_list_create();
	lib->credmgr->add_set(lib->credmgr, &credentials);
}

void tp_revocation_lists_stop(void)
{
	lib->credmgr->remove_set(lib->credmgr, &credentials);
	chunk_free(&unfinished);
	gathered->destroy_function(gathered, destroy_entry);
	entries->destroy_function(entries, destroy_entry);
	lock->destroy(lock);
}
