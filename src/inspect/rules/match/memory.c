/* Entries are known by a keyed hash of what they are about, and are free once they have expired.
 * Locks: each bucket has one, which is held for a pass over its entries and never with another. */
#include "inspect/rules/match/memory.h"

#include "base/atomic.h"
#include "base/hash.h"
#include "base/heap.h"

#include <emmintrin.h>
#include <stdlib.h>

enum {
	WAYS = 8,
	BUCKETS = TP_RULE_MEMORY_ENTRIES / WAYS,
};

struct entry {
	uint64_t key;
	uint64_t expiry_ms; /* The first moment at which it no longer counts. */
	uint64_t count;
};

struct bucket {
	bool is_locked;
	struct entry entries[WAYS];
};

struct tp_rule_memory {
	struct tp_hash_secret secret;
	struct bucket thresholds[BUCKETS], bits[BUCKETS];
};

struct tp_rule_memory *tp_rule_memory_create(uint64_t seed)
{
	struct tp_rule_memory *memory = tp_allocate(1, sizeof(*memory));

	memory->secret = tp_hash_secret_from(seed);
	return memory;
}

void tp_rule_memory_destroy(struct tp_rule_memory *memory)
{
	free(memory);
}

static uint64_t key_of(const struct tp_subject *subject, uint64_t name, enum tp_track track)
{
	const struct tp_hash_secret *secret = &subject->memory->secret;
	const struct tp_endpoints *ends = &subject->flow->ends;
	tp_u128 client = ends->source.value, server = ends->destination.value;
	tp_u128 first = 0, second = 0;

	if (track == TP_TRACK_PAIR) {
		first = client < server ? client : server;
		second = client < server ? server : client;
	} else if (track != TP_TRACK_RULE) {
		bool is_client = (track == TP_TRACK_SOURCE) == (subject->direction == TP_TO_SERVER);

		first = is_client ? client : server;
	}

	uint64_t family = track == TP_TRACK_RULE ? 0 : ends->source.family;
	uint64_t space = subject->flow->realm * TP_FAMILIES + family;

	return tp_hash_finish(secret, tp_hash_term(secret, 0, name, space) +
					      tp_hash_term(secret, 1, first >> 64, first) +
					      tp_hash_term(secret, 2, second >> 64, second));
}

static struct bucket *lock(struct bucket *table, uint64_t key)
{
	struct bucket *bucket = &table[tp_hash_pick(key, BUCKETS)];

	while (__atomic_test_and_set(&bucket->is_locked, __ATOMIC_ACQUIRE))
		_mm_pause();
	return bucket;
}

static void unlock(struct bucket *bucket)
{
	tp_publish(bucket->is_locked, false);
}

/* The key's entry, or else the one that expires first. */
static struct entry *find(struct bucket *bucket, uint64_t key)
{
	struct entry *oldest = bucket->entries;

	for (struct entry *entry = bucket->entries; entry < bucket->entries + WAYS; entry++) {
		if (entry->key == key)
			return entry;
		if (entry->expiry_ms < oldest->expiry_ms)
			oldest = entry;
	}
	return oldest;
}

static struct entry start_entry(uint64_t key, uint64_t now_ms, uint32_t seconds)
{
	return (struct entry){key, now_ms + seconds * UINT64_C(1000) + 1, 0};
}

bool tp_xbit_is_set(const struct tp_mark_use *use, const struct tp_subject *subject)
{
	uint64_t key = key_of(subject, use->name, use->track);
	struct bucket *bucket = lock(subject->memory->bits, key);
	const struct entry *entry = find(bucket, key);
	bool is_set = entry->key == key && subject->now_ms < entry->expiry_ms;

	unlock(bucket);
	return is_set;
}

void tp_xbit_write(const struct tp_mark_use *use, const struct tp_subject *subject)
{
	uint64_t key = key_of(subject, use->name, use->track);
	struct bucket *bucket = lock(subject->memory->bits, key);
	struct entry *entry = find(bucket, key);
	bool is_set = entry->key == key && subject->now_ms < entry->expiry_ms;

	if (use->verb == TP_MARK_SET || (use->verb == TP_MARK_TOGGLE && !is_set))
		*entry = start_entry(key, subject->now_ms, use->value);
	else if (is_set)
		entry->expiry_ms = 0;
	unlock(bucket);
}

/* `count` includes this match. */
static enum tp_threshold_outcome judge(const struct tp_threshold *threshold, uint64_t count)
{
	switch (threshold->kind) {
	case TP_LIMIT:
		return count <= threshold->count ? TP_THRESHOLD_ALERTS : TP_THRESHOLD_MUTES;
	case TP_EVERY_COUNT:
		return count % threshold->count == 0 ? TP_THRESHOLD_ALERTS : TP_THRESHOLD_IGNORES;
	case TP_ONCE_AT_COUNT:
		if (count == threshold->count)
			return TP_THRESHOLD_ALERTS;
		return count > threshold->count ? TP_THRESHOLD_MUTES : TP_THRESHOLD_IGNORES;
	default:
		return count > threshold->count ? TP_THRESHOLD_ALERTS : TP_THRESHOLD_IGNORES;
	}
}

enum tp_threshold_outcome tp_rule_count_match(const struct tp_rule *rule,
					      const struct tp_subject *subject)
{
	const struct tp_threshold *threshold = &rule->tests->threshold;

	if (threshold->kind == TP_NO_THRESHOLD)
		return TP_THRESHOLD_ALERTS;

	uint64_t key = key_of(subject, (uint64_t)rule->gid << 32 | rule->sid, threshold->track);
	struct bucket *bucket = lock(subject->memory->thresholds, key);
	struct entry *entry = find(bucket, key);

	if (subject->now_ms >= entry->expiry_ms)
		*entry = start_entry(key, subject->now_ms, threshold->seconds);

	/* A match that finds no room alerts, so that a flood of sources cannot hide another. */
	enum tp_threshold_outcome outcome =
		entry->key == key ? judge(threshold, ++entry->count) : TP_THRESHOLD_ALERTS;

	unlock(bucket);
	return outcome;
}
