/* Hashes for tables whose keys come off the wire.
 *
 * The keyed hash is NH, a sum of products of key words offset by secret words, and a final mix.
 * Without the secret, two keys cannot be chosen to collide. A seeded CRC would not give that: it
 * is linear, so its collisions are the same under every seed. */
#pragma once

#include "base/address.h"

enum {
	TP_HASH_MAX_PAIRS = 3
};

struct tp_hash_secret {
	uint64_t offsets[TP_HASH_MAX_PAIRS][2];
	uint64_t mixer; /* Odd. */
};

static inline uint64_t tp_hash_fold(tp_u128 product)
{
	return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* The term for the key's `pair`-th two words. Add the terms, then finish. */
static inline tp_u128 tp_hash_term(const struct tp_hash_secret *secret, unsigned pair,
				   uint64_t first, uint64_t second)
{
	return (tp_u128)(first + secret->offsets[pair][0]) * (second + secret->offsets[pair][1]);
}

static inline uint64_t tp_hash_finish(const struct tp_hash_secret *secret, tp_u128 sum)
{
	return tp_hash_fold((tp_u128)tp_hash_fold(sum) * secret->mixer);
}

static inline uint64_t tp_address_hash(const struct tp_hash_secret *secret,
				       struct tp_address address)
{
	return tp_hash_finish(secret, tp_hash_term(secret, 0, (uint64_t)(address.value >> 64),
						   (uint64_t)address.value));
}

/* Not keyed: for choices that must come out the same after a restart. */
static inline uint64_t tp_scatter(uint64_t value)
{
	const uint64_t golden = 0x9e3779b97f4a7c15;

	return tp_hash_fold((tp_u128)tp_hash_fold((tp_u128)(value + golden) * golden) * golden);
}

/* An even choice among `count` by a hash's upper half, without a division. */
static inline uint32_t tp_hash_pick(uint64_t hash, uint32_t count)
{
	return (uint32_t)((hash >> 32) * count >> 32);
}

static inline struct tp_hash_secret tp_hash_secret_from(uint64_t seed)
{
	struct tp_hash_secret secret = {.mixer = tp_scatter(seed) | 1};

	for (unsigned i = 0; i < 2 * TP_HASH_MAX_PAIRS; i++)
		secret.offsets[i / 2][i % 2] = tp_scatter(seed + i + 1);
	return secret;
}
