#include "policy/screen_cookie.h"

#include <sodium/crypto_shorthash_siphash24.h>

enum {
	SCALE_SHIFT = 3, /* Below it is the index of the MSS. */
	SCALE_MASK = 0xf,
	SACK = 1 << 7,
	ODD_PERIOD = 1 << 8,
	OPEN_BITS = 2 * ODD_PERIOD - 1,
};

_Static_assert(sizeof(struct tp_cookie_key) == crypto_shorthash_siphash24_KEYBYTES, "one key");

/* The least of each family, tunnels, PPPoE, and Ethernet and jumbo frames. */
static const uint16_t common_sizes[1 << SCALE_SHIFT] = {536,  1220, 1300, 1360,
							1412, 1440, 1460, 8940};

static uint32_t seal(const struct tp_cookie_key *key, const struct tp_tuple *tuple,
		     uint32_t client_initial, uint32_t open_bits, uint64_t period)
{
	uint64_t details = (period * (OPEN_BITS + 1) + open_bits) << 32 | client_initial;
	uint64_t message[3 + RTE_DIM(tuple->ipv6.words)];
	uint8_t hash[crypto_shorthash_siphash24_BYTES];
	size_t words = 0;

	message[words++] = details;
	message[words++] = tuple->key.words[0];
	message[words++] = tuple->key.words[1];
	for (unsigned i = 0; tuple->key.kind & TP_KEY_IPV6 && i < RTE_DIM(tuple->ipv6.words); i++)
		message[words++] = tuple->ipv6.words[i];
	crypto_shorthash_siphash24(hash, (const uint8_t *)message, words * sizeof(uint64_t),
				   key->bytes);
	return (tp_get32(hash) & ~OPEN_BITS) | open_bits;
}

uint32_t tp_cookie_make(const struct tp_cookie_key *key, const struct tp_tuple *tuple,
			uint32_t client_initial, struct tp_syn_options offer, uint64_t now_ms)
{
	uint64_t period = now_ms / TP_COOKIE_PERIOD_MS;
	uint32_t size = RTE_DIM(common_sizes) - 1;

	while (size > 0 && common_sizes[size] > offer.mss)
		size--;
	return seal(key, tuple, client_initial,
		    size | offer.window_scale << SCALE_SHIFT | (offer.permits_sack ? SACK : 0) |
			    (period % 2 ? ODD_PERIOD : 0),
		    period);
}

bool tp_cookie_holds(const struct tp_cookie_key *key, const struct tp_tuple *tuple,
		     uint32_t client_initial, uint32_t cookie, uint64_t now_ms)
{
	uint64_t period = now_ms / TP_COOKIE_PERIOD_MS;

	if (period % 2 != !!(cookie & ODD_PERIOD))
		period--;
	return seal(key, tuple, client_initial, cookie & OPEN_BITS, period) == cookie;
}

struct tp_syn_options tp_cookie_offer(uint32_t cookie)
{
	return (struct tp_syn_options){common_sizes[cookie % RTE_DIM(common_sizes)],
				       cookie >> SCALE_SHIFT & SCALE_MASK, cookie & SACK};
}
