#include "vpn/terms.h"

#include "base/heap.h"

#include <string.h>

struct tp_sa_terms *tp_terms_create(unsigned selector_count)
{
	struct tp_sa_terms *terms = tp_allocate(1, tp_terms_size(selector_count));

	terms->selector_count = selector_count;
	return terms;
}

struct tp_sa_terms *tp_terms_copy(const struct tp_sa_terms *terms)
{
	return memcpy(tp_terms_create(terms->selector_count), terms,
		      tp_terms_size(terms->selector_count));
}

void tp_terms_free(struct tp_sa_terms *terms)
{
	tp_free_wiped(terms);
}

static bool ranges_agree(const struct tp_traffic_range *a, const struct tp_traffic_range *b)
{
	return a->first == b->first && a->last == b->last && a->first_port == b->first_port &&
	       a->last_port == b->last_port;
}

static bool selectors_agree(const struct tp_sa_terms *a, const struct tp_sa_terms *b)
{
	bool agree = a->selector_count == b->selector_count;

	for (unsigned i = 0; agree && i < a->selector_count; i++) {
		const struct tp_selector *first = &a->selectors[i], *second = &b->selectors[i];

		agree = first->family == second->family && first->protocol == second->protocol &&
			ranges_agree(&first->local, &second->local) &&
			ranges_agree(&first->remote, &second->remote);
	}
	return agree;
}

bool tp_terms_agree(const struct tp_sa_terms *a, const struct tp_sa_terms *b)
{
	return a->spi == b->spi && a->direction == b->direction && a->cipher == b->cipher &&
	       a->integrity == b->integrity && a->child == b->child &&
	       a->is_manual == b->is_manual &&
	       a->has_extended_sequence == b->has_extended_sequence &&
	       memcmp(a->key, b->key, sizeof(a->key)) == 0 &&
	       memcmp(a->integrity_key, b->integrity_key, sizeof(a->integrity_key)) == 0 &&
	       tp_address_equal(a->local, b->local) && tp_address_equal(a->peer, b->peer) &&
	       a->local_port == b->local_port && a->peer_port == b->peer_port &&
	       a->replay_window == b->replay_window && selectors_agree(a, b);
}

static struct tp_traffic_range range_of(struct tp_prefix prefix)
{
	return (struct tp_traffic_range){tp_prefix_first(prefix), tp_prefix_last(prefix), 0,
					 UINT16_MAX};
}

struct tp_selector tp_selector_of(struct tp_selector_config prefixes)
{
	return (struct tp_selector){range_of(prefixes.local), range_of(prefixes.remote),
				    .family = prefixes.local.address.family};
}

static struct tp_sa_terms *create_with_selectors(const struct tp_tunnel_config *tunnel)
{
	static const struct tp_selector_config everything[] = {
		{.local.address.family = TP_IPV4, .remote.address.family = TP_IPV4},
		{.local.address.family = TP_IPV6, .remote.address.family = TP_IPV6},
	};
	const struct tp_selector_config *given =
		tunnel->selector_count > 0 ? tunnel->selectors : everything;
	struct tp_sa_terms *terms = tp_terms_create(tunnel->selector_count ?: TP_COUNT(everything));

	for (unsigned i = 0; i < terms->selector_count; i++)
		terms->selectors[i] = tp_selector_of(given[i]);
	return terms;
}

struct tp_sa_terms *tp_terms_of_manual(const struct tp_tunnel_config *tunnel,
				       enum tp_esp_direction direction, const char *state_dir,
				       struct tp_error *error)
{
	const struct tp_manual_keys *keys = &tunnel->manual->keys[direction];
	struct tp_sa_terms *terms = create_with_selectors(tunnel);
	const struct tp_cipher_facts *cipher = &tp_ciphers[tunnel->suite.ciphers.each[0]];

	terms->spi = keys->spi;
	terms->direction = direction;
	terms->cipher = tunnel->suite.ciphers.each[0];
	terms->integrity = tunnel->suite.integrities.each[0];
	terms->is_manual = true;
	terms->has_extended_sequence = tunnel->has_extended_sequence;
	terms->local = tunnel->local;
	terms->peer = tunnel->peer;
	if (tunnel->manual->is_encapsulated)
		terms->local_port = terms->peer_port = TP_ENCAPSULATION_PORT;
	terms->replay_window = tunnel->replay_window;
	if (tp_read_manual_key(keys->encryption, state_dir, terms->key, cipher->key_size, error) &&
	    (cipher->authenticates ||
	     tp_read_manual_key(keys->integrity, state_dir, terms->integrity_key,
				tp_integrities[terms->integrity].key_size, error)))
		return terms;
	tp_terms_free(terms);
	return NULL;
}

static bool has_all_ports(const struct tp_traffic_range *range)
{
	return range->first_port == 0 && range->last_port == UINT16_MAX;
}

static bool has_everything(const struct tp_traffic_range *range, enum tp_family family)
{
	return range->first == 0 && range->last == tp_family_last(family) && has_all_ports(range);
}

bool tp_selector_is_open(const struct tp_selector *selector)
{
	return selector->protocol == 0 && has_everything(&selector->local, selector->family) &&
	       has_everything(&selector->remote, selector->family);
}

static bool range_has(const struct tp_traffic_range *range, struct tp_address address,
		      uint16_t port, bool has_ports)
{
	return range->first <= address.value && address.value <= range->last &&
	       (has_ports ? range->first_port <= port && port <= range->last_port
			  : has_all_ports(range));
}

bool tp_terms_admit(const struct tp_sa_terms *terms, const struct tp_endpoints *ends,
		    uint8_t protocol, bool has_ports)
{
	bool is_outbound = terms->direction == TP_OUTBOUND;

	for (unsigned i = 0; i < terms->selector_count; i++) {
		const struct tp_selector *each = &terms->selectors[i];

		if (each->family == ends->source.family &&
		    (each->protocol == 0 || each->protocol == protocol) &&
		    range_has(is_outbound ? &each->local : &each->remote, ends->source,
			      ends->source_port, has_ports) &&
		    range_has(is_outbound ? &each->remote : &each->local, ends->destination,
			      ends->destination_port, has_ports))
			return true;
	}
	return false;
}
