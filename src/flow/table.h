/* The session table: one for all cores, with both wings of each session as keys.
 *
 * Readers take no lock. A bucket only proposes wings, and the wing's own key decides, so a stale
 * entry does no harm. A writer locks its key's home bucket, which makes the key unique, and claims
 * an entry with an atomic exchange. When the home bucket is full the entry goes in a later one,
 * and each bucket passed counts it. There are two entries for each wing, so one is always free. */
#pragma once

#include "base/changes.h"
#include "flow/session.h"
#include "flow/splice.h"
#include "proto/frame.h"
#include "runtime/memory.h"
#include "turnpike/counters.h"

#include <emmintrin.h>

#include <rte_prefetch.h>
#include <rte_ring.h>

enum {
	TP_BUCKET_ENTRIES = 8
};

struct tp_bucket {
	_Alignas(64) uint16_t tags[TP_BUCKET_ENTRIES]; /* Part of each key's hash; 0 if free. */
	tp_wing_id wings[TP_BUCKET_ENTRIES];
	uint32_t passed;
	bool is_locked;
};

struct tp_table {
	struct tp_hash_secret secret;
	struct tp_bucket *buckets;
	struct tp_wing *wings;
	struct tp_wing6 *wings6; /* NULL until IPv6 is enabled. */
	struct tp_session *sessions; /* From 0 to `capacity`. */
	struct tp_splice *splices; /* By session. NULL until they are enabled. */
	struct tp_frame_header
		*headers; /* Likewise: of a bridged session's frames to its server. */
	union tp_treatment *treatments; /* Likewise, by wing. */
	uint32_t bucket_count, capacity;
	struct rte_ring *free; /* Of tp_session_id. */
	tp_nodes nodes;
	/* NULL unless sessions are replicated. Whoever changes one marks it, but not for its
	 * counters, times or TCP's bounds. */
	struct tp_changes *changes;
};

/* False means out of memory. Clear the table in either case. */
bool tp_table_init(struct tp_table *table, uint32_t capacity, const struct tp_hash_secret *secret,
		   tp_nodes nodes);
/* Needed before the first IPv6 session, and the first that is spliced, bridged or treated. */
bool tp_table_enable_ipv6(struct tp_table *table);
bool tp_table_enable_splices(struct tp_table *table);
bool tp_table_enable_headers(struct tp_table *table);
bool tp_table_enable_treatments(struct tp_table *table);
void tp_table_clear(struct tp_table *table);
/* All the memory that it has taken, and the part of that which must come from DPDK's heap. */
size_t tp_table_size(const struct tp_table *table);
size_t tp_table_heap_size(uint32_t capacity);

/* Gives the wing this key and enters it. False means that another wing has the key. */
bool tp_table_insert(struct tp_table *table, tp_wing_id wing, const struct tp_tuple *tuple,
		     uint64_t hash);
void tp_table_remove(struct tp_table *table, tp_wing_id wing);
/* Moves a live wing to another zone. False means that another wing is there already; the session
 * must then end at once. */
bool tp_table_rescope(struct tp_table *table, tp_wing_id wing, uint16_t scope);

/* Splices a session that is not express, if it is not yet, and adds to a direction's offset. */
void tp_table_shift(struct tp_table *table, tp_session_id id, enum tp_direction direction,
		    uint32_t shift);

/* The wing with this key, or 0. */
tp_wing_id tp_table_find(const struct tp_table *table, const struct tp_tuple *tuple, uint64_t hash);

/* The tuple of a wing's packets as they arrive, and as they leave. */
void tp_wing_tuple(const struct tp_table *table, tp_wing_id wing, struct tp_tuple *out);
void tp_wing_rewritten(const struct tp_table *table, tp_wing_id wing, struct tp_tuple *out);
struct tp_traffic tp_wing_traffic(const struct tp_table *table, tp_wing_id wing);
void tp_wing_set_traffic(struct tp_table *table, tp_wing_id wing, struct tp_traffic traffic);
struct tp_traffic tp_session_traffic(const struct tp_table *table, tp_session_id id);

/* The steps of a lookup, for those who interleave many. */

static inline uint64_t tp_table_hash(const struct tp_table *table, const struct tp_tuple *tuple)
{
	return tp_tuple_hash(&table->secret, tuple);
}

static inline struct tp_bucket *tp_table_home(const struct tp_table *table, uint64_t hash)
{
	return &table->buckets[tp_hash_pick(hash, table->bucket_count)];
}

static inline uint16_t tp_table_tag(uint64_t hash)
{
	return (uint16_t)hash | 1;
}

/* Two bits for each entry that has this tag. C has no atomic load this wide, and a torn one would
 * do no harm: each tag is whole. */
static inline __attribute__((no_sanitize("thread"))) unsigned
tp_bucket_matches(const struct tp_bucket *bucket, uint16_t tag)
{
	__m128i tags = *(const volatile __m128i *)bucket->tags;

	return (unsigned)_mm_movemask_epi8(_mm_cmpeq_epi16(tags, _mm_set1_epi16((short)tag)));
}

/* The wing that most likely has the key, or 0. */
static inline tp_wing_id tp_bucket_guess(const struct tp_bucket *bucket, uint64_t hash)
{
	unsigned matches = tp_bucket_matches(bucket, tp_table_tag(hash));

	return likely(matches) ? tp_observe(bucket->wings[(unsigned)__builtin_ctz(matches) / 2])
			       : 0;
}

static __rte_always_inline bool tp_wing_has_key(const struct tp_table *table, tp_wing_id wing,
						const struct tp_tuple *tuple)
{
	return tp_key_equal(&table->wings[wing].key, &tuple->key) &&
	       (!(tuple->key.kind & TP_KEY_IPV6) ||
		tp_ipv6_pair_equal(&table->wings6[wing].key, &tuple->ipv6));
}

static inline struct tp_address tp_wing_source(const struct tp_table *table, tp_wing_id wing)
{
	const union tp_key *key = &table->wings[wing].key;

	return key->kind & TP_KEY_IPV6 ? tp_address_read(TP_IPV6, &table->wings6[wing].key)
				       : tp_address_read(TP_IPV4, &key->ends.source);
}

void tp_wing_carry(struct tp_session *sessions, tp_wing_id wing, uint16_t packets, uint32_t bytes);

/* Counts a packet, and keeps its session alive. */
static __rte_always_inline void tp_wing_count(const struct tp_table *table, struct tp_wing *wing,
					      uint32_t bytes, uint64_t now_ms)
{
	uint32_t packets_now, bytes_now;

	if (unlikely(__builtin_add_overflow(wing->packets, 1, &packets_now)))
		tp_wing_carry(table->sessions, (tp_wing_id)(wing - table->wings), 1, 0);
	if (unlikely(__builtin_add_overflow(wing->bytes, bytes, &bytes_now)))
		tp_wing_carry(table->sessions, (tp_wing_id)(wing - table->wings), 0, 1);
	tp_store(wing->seen_ms, (uint32_t)now_ms);
	tp_store(wing->packets, packets_now);
	tp_store(wing->bytes, bytes_now);
}
