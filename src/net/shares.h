/* Who is using a queue or table, so that nobody can take all of it from the others.
 *
 * Two thirds of it are for anybody. The next sixth is for sources that hold little, and the last
 * for those whose zone holds little too. So a flood from one host leaves room for its neighbours,
 * and one from forged sources leaves room for other zones. Sources are counted by hash, in fixed
 * memory.
 *
 * Ownership: that of what it counts. It starts zeroed. */
#pragma once

#include "proto/packet.h"

enum {
	TP_SHARE_BUCKETS = UINT8_MAX + 1,
	/* Holding little is holding less than these parts of the whole. */
	TP_SOURCE_SHARE = 64,
	TP_ZONE_SHARE = 24,
};

struct tp_claimant {
	uint8_t source, zone;
};

struct tp_shares {
	uint16_t by_source[TP_SHARE_BUCKETS], by_zone[TP_SHARE_BUCKETS];
};

/* A neighbour is known by its MAC address, because ARP and ND may have no other source. */
static inline struct tp_claimant tp_claimant_of(const struct tp_hash_secret *secret,
						const struct tp_packet *packet)
{
	const struct tp_tuple *tuple = &packet->tuple;
	uint64_t source = tuple->key.ends.source;

	if (unlikely(packet->traits & (TP_TRAIT_ARP | TP_TRAIT_ND)))
		source = tp_mac_word(tp_packet_sender(packet));
	else if (tuple->key.kind & TP_KEY_IPV6)
		source = tp_hash_fold(
			tp_hash_term(secret, 1, tuple->ipv6.words[0], tuple->ipv6.words[1]));
	return (struct tp_claimant){
		(uint8_t)(tp_hash_finish(secret, source + secret->offsets[0][0]) >> 24),
		(uint8_t)tuple->key.scope};
}

static inline void tp_shares_add(struct tp_shares *shares, struct tp_claimant claimant, int change)
{
	shares->by_source[claimant.source] += change;
	shares->by_zone[claimant.zone] += change;
}

static inline bool tp_source_is_modest(const struct tp_shares *shares, struct tp_claimant claimant,
				       unsigned capacity)
{
	return shares->by_source[claimant.source] < capacity / TP_SOURCE_SHARE;
}

static inline bool tp_zone_is_modest(const struct tp_shares *shares, struct tp_claimant claimant,
				     unsigned capacity)
{
	return shares->by_zone[claimant.zone] < capacity / TP_ZONE_SHARE;
}

static inline unsigned tp_common_part(unsigned capacity)
{
	return capacity * 2 / 3;
}

/* `needed` is how much would then be in use, by everybody. */
static inline bool tp_shares_admit(const struct tp_shares *shares, struct tp_claimant claimant,
				   unsigned needed, unsigned capacity)
{
	if (likely(needed <= tp_common_part(capacity)))
		return true;
	if (needed > capacity || !tp_source_is_modest(shares, claimant, capacity))
		return false;
	return needed <= capacity * 5 / 6 || tp_zone_is_modest(shares, claimant, capacity);
}
