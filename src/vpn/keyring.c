#include "vpn/keyring.h"

#include "runtime/memory.h"

struct tp_keyring *tp_keyring_create(struct tp_crypto *crypto, struct rte_rcu_qsbr *readers)
{
	struct tp_keyring *keyring = tp_memory_map(sizeof(*keyring), 0);

	if (!keyring)
		return NULL;
	keyring->crypto = crypto;
	keyring->readers = readers;
	keyring->last_retired = &keyring->retired;
	return keyring;
}

static void free_oldest_retired(struct tp_keyring *keyring)
{
	struct tp_sa *sa = keyring->retired;

	keyring->retired = sa->care.next_retired;
	if (!keyring->retired)
		keyring->last_retired = &keyring->retired;
	tp_sa_destroy(keyring->crypto, sa);
}

void tp_keyring_destroy(struct tp_keyring *keyring)
{
	if (!keyring)
		return;
	for (unsigned direction = 0; direction < TP_ESP_DIRECTIONS; direction++)
		for (unsigned id = 0; id < TP_INTERFACE_IDS; id++)
			TP_EACH_SA (sa, keyring, id, direction)
				tp_keyring_remove(keyring, sa);
	while (keyring->retired)
		free_oldest_retired(keyring);
	tp_memory_unmap(keyring, sizeof(*keyring));
}

bool tp_keyring_has_room(const struct tp_keyring *keyring, unsigned interface,
			 enum tp_esp_direction direction)
{
	unsigned own = 0;

	TP_EACH_SA (sa, keyring, interface, direction)
		own++;
	return own < TP_MOST_SAS_OF_TUNNEL && keyring->count < TP_MOST_SAS;
}

static struct tp_sa **place_in_tunnel(struct tp_keyring *keyring, const struct tp_sa *sa)
{
	struct tp_sa **place = &keyring->newest[sa->direction][sa->interface];

	while (*place != sa)
		place = &(*place)->older;
	return place;
}

static struct tp_sa **bucket_of(struct tp_keyring *keyring, const struct tp_sa *sa)
{
	return &keyring->buckets[sa->direction][tp_keyring_bucket(sa->spi)];
}

/* The new one is in before the old one is out, so no packet falls between them. */
void tp_keyring_add(struct tp_keyring *keyring, struct tp_sa *sa, struct tp_sa *before)
{
	struct tp_sa **place = before ? place_in_tunnel(keyring, before)
				      : &keyring->newest[sa->direction][sa->interface];
	struct tp_sa **bucket = bucket_of(keyring, sa);

	sa->older = *place;
	sa->next = *bucket;
	tp_publish(*place, sa);
	tp_publish(*bucket, sa);
	keyring->count++;
	if (before)
		tp_keyring_remove(keyring, before);
}

void tp_keyring_remove(struct tp_keyring *keyring, struct tp_sa *sa)
{
	struct tp_sa **place = bucket_of(keyring, sa);

	while (*place != sa)
		place = &(*place)->next;
	tp_publish(*place, sa->next);
	tp_publish(*place_in_tunnel(keyring, sa), sa->older);
	keyring->count--;
	sa->care.retired_token = rte_rcu_qsbr_start(keyring->readers);
	*keyring->last_retired = sa;
	keyring->last_retired = &sa->care.next_retired;
}

void tp_keyring_collect(struct tp_keyring *keyring)
{
	while (keyring->retired &&
	       rte_rcu_qsbr_check(keyring->readers, keyring->retired->care.retired_token, false))
		free_oldest_retired(keyring);
}

struct tp_sa *tp_keyring_outbound(const struct tp_keyring *keyring, uint32_t spi,
				  struct tp_address peer)
{
	struct tp_sa *sa = tp_observe(keyring->buckets[TP_OUTBOUND][tp_keyring_bucket(spi)]);

	while (sa && (sa->spi != spi || !tp_address_equal(sa->terms->peer, peer)))
		sa = tp_observe(sa->next);
	return sa;
}

struct tp_sa *tp_keyring_find(const struct tp_keyring *keyring, unsigned interface,
			      enum tp_esp_direction direction, uint32_t spi)
{
	TP_EACH_SA (sa, keyring, interface, direction)
		if (sa->spi == spi)
			return sa;
	return NULL;
}
