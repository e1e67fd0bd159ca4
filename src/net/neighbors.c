#include "net/neighbors.h"

#include "base/heap.h"
#include "net/interface.h"
#include "runtime/objects.h"

#include <stdlib.h>

#include <rte_hash.h>
#include <rte_spinlock.h>

enum {
	TRUSTED_MS = 30000, /* After an answer, before asking again. */
	RETRY_MS = 1000,
	/* An express core may still read a next hop that its last holder has just let go of. */
	UNUSED_MS = 1000,
	TENDED_PER_STEP = 128,
	STUB_FAMILY = TP_FAMILIES,
	FAR_END_FAMILY,
};

struct key {
	uint64_t high, low;
	uint32_t interface, family;
};

struct record {
	struct key key;
	bool exists, is_static;
	bool is_claimed; /* It has never answered. */
	struct tp_claimant claimant;
	/* Times at which something falls due, so that zero is always in the past. */
	uint64_t trusted_until, wanted_until, next_probe, keep_until;
};

struct tp_neighbor_records {
	rte_spinlock_t lock;
	struct rte_hash *index; /* A key's position, plus one, is its tp_hop_id. */
	struct tp_hash_secret secret;
	unsigned holder_count;
	bool all_resolved;
	unsigned highest, tended; /* Identifiers. */
	struct tp_shares shares;
	struct record of[TP_MAX_HOPS];
};

static struct key key_of(unsigned interface, struct tp_address address)
{
	return (struct key){(uint64_t)(address.value >> 64), (uint64_t)address.value, interface,
			    address.family};
}

static struct tp_neighbor_probe place_of(const struct key *key)
{
	return (struct tp_neighbor_probe){key->interface,
					  {(tp_u128)key->high << 64 | key->low, key->family}};
}

static hash_sig_t hash_of(const struct tp_neighbor_records *records, const struct key *key)
{
	const struct tp_hash_secret *secret = &records->secret;

	return (hash_sig_t)tp_hash_finish(
		secret, tp_hash_term(secret, 0, key->high, key->low) +
				tp_hash_term(secret, 1, key->interface, key->family));
}

static void end_claim(struct tp_neighbor_records *records, struct record *record)
{
	if (record->is_claimed)
		tp_shares_add(&records->shares, record->claimant, -1);
	record->is_claimed = false;
}

static void publish(struct tp_neighbors *neighbors, tp_hop_id hop, const struct tp_mac *mac)
{
	tp_hop word = (tp_hop)neighbors->records->of[hop].key.interface << 48;

	if (mac)
		end_claim(neighbors->records, &neighbors->records->of[hop]);
	tp_store(neighbors->hops[hop], mac ? word | tp_mac_word(*mac) | TP_HOP_RESOLVED : word);
}

struct tp_neighbors *tp_neighbors_create(unsigned holder_count, const struct tp_hash_secret *secret,
					 bool all_resolved)
{
	struct tp_object_name name = tp_object_name();
	struct rte_hash *index = rte_hash_create(&(struct rte_hash_parameters){
		.name = name.text,
		.entries = TP_MAX_HOPS - 1,
		.key_len = sizeof(struct key),
		.socket_id = SOCKET_ID_ANY,
		.extra_flag = RTE_HASH_EXTRA_FLAGS_EXT_TABLE,
	});

	if (!index)
		return NULL;

	struct tp_neighbors *neighbors = tp_allocate(
		1, sizeof(*neighbors) + holder_count * sizeof(neighbors->references[0]));
	struct tp_neighbor_records *records = tp_allocate(1, sizeof(*records));

	rte_spinlock_init(&records->lock);
	records->index = index;
	records->secret = *secret;
	records->holder_count = holder_count;
	records->all_resolved = all_resolved;
	neighbors->records = records;
	return neighbors;
}

void tp_neighbors_destroy(struct tp_neighbors *neighbors)
{
	if (!neighbors)
		return;
	rte_hash_free(neighbors->records->index);
	free(neighbors->records);
	free(neighbors);
}

static bool has_room(const struct tp_neighbor_records *records, bool takes_reserve,
		     const struct tp_claimant *claimant)
{
	const unsigned capacity = TP_MAX_HOPS - TP_RESERVED_HOPS;
	unsigned needed = (unsigned)rte_hash_count(records->index) + 1;

	if (claimant)
		return tp_shares_admit(&records->shares, *claimant, needed, capacity);
	return takes_reserve || needed <= capacity;
}

static void add(struct tp_neighbors *neighbors, tp_hop_id hop, struct key key,
		const struct tp_claimant *claimant)
{
	struct tp_neighbor_records *records = neighbors->records;
	struct record *record = &records->of[hop];

	*record = (struct record){key, true, .is_static = records->all_resolved};
	if (claimant) {
		record->is_claimed = true;
		record->claimant = *claimant;
		tp_shares_add(&records->shares, *claimant, +1);
	}
	records->highest = RTE_MAX(records->highest, (unsigned)hop);
	if (key.family < TP_FAMILIES) {
		publish(neighbors, hop, records->all_resolved ? &(struct tp_mac){0} : NULL);
		return;
	}
	record->is_static = true;
	tp_store(neighbors->hops[hop],
		 (tp_hop)key.interface << 48 |
			 (key.family == STUB_FAMILY ? TP_HOP_STUB : TP_HOP_RESOLVED));
}

static tp_hop_id acquire(struct tp_neighbors *neighbors, unsigned holder, struct key key,
			 const struct tp_claimant *claimant, bool takes_reserve)
{
	struct tp_neighbor_records *records = neighbors->records;
	hash_sig_t hash = hash_of(records, &key);

	rte_spinlock_lock(&records->lock);

	int position = has_room(records, takes_reserve, claimant)
			       ? rte_hash_add_key_with_hash(records->index, &key, hash)
			       : rte_hash_lookup_with_hash(records->index, &key, hash);
	tp_hop_id hop = position < 0 ? TP_NO_HOP : (tp_hop_id)(position + 1);

	if (hop != TP_NO_HOP) {
		if (!records->of[hop].exists)
			add(neighbors, hop, key, claimant);
		records->of[hop].keep_until = 0;
		tp_neighbors_retain(neighbors, holder, hop);
	}
	rte_spinlock_unlock(&records->lock);
	return hop;
}

tp_hop_id tp_neighbors_acquire(struct tp_neighbors *neighbors, unsigned holder, unsigned interface,
			       struct tp_address address)
{
	return acquire(neighbors, holder, key_of(interface, address), NULL,
		       holder == TP_HOUSEKEEPING_HOLDER);
}

tp_hop_id tp_neighbors_acquire_stub(struct tp_neighbors *neighbors, unsigned holder,
				    unsigned interface)
{
	return acquire(neighbors, holder,
		       (struct key){.interface = interface, .family = STUB_FAMILY}, NULL, true);
}

tp_hop_id tp_neighbors_acquire_far_end(struct tp_neighbors *neighbors, unsigned interface)
{
	return acquire(neighbors, TP_HOUSEKEEPING_HOLDER,
		       (struct key){.interface = interface, .family = FAR_END_FAMILY}, NULL, true);
}

tp_hop_id tp_neighbors_acquire_learned(struct tp_neighbors *neighbors, unsigned interface,
				       struct tp_address address)
{
	return acquire(neighbors, TP_HOUSEKEEPING_HOLDER, key_of(interface, address), NULL, false);
}

tp_hop_id tp_neighbors_claim(struct tp_neighbors *neighbors, unsigned holder, unsigned interface,
			     struct tp_address address, struct tp_claimant claimant)
{
	return acquire(neighbors, holder, key_of(interface, address), &claimant, false);
}

void tp_neighbors_fix(struct tp_neighbors *neighbors, tp_hop_id hop, struct tp_mac mac)
{
	rte_spinlock_lock(&neighbors->records->lock);
	neighbors->records->of[hop].is_static = true;
	publish(neighbors, hop, &mac);
	rte_spinlock_unlock(&neighbors->records->lock);
}

static void reset(struct tp_neighbors *neighbors, tp_hop_id hop)
{
	struct record *record = &neighbors->records->of[hop];

	if (neighbors->records->all_resolved)
		return;
	end_claim(neighbors->records, record);
	*record = (struct record){.key = record->key, .exists = true};
	publish(neighbors, hop, NULL);
}

void tp_neighbors_unfix(struct tp_neighbors *neighbors, tp_hop_id hop)
{
	rte_spinlock_lock(&neighbors->records->lock);
	reset(neighbors, hop);
	rte_spinlock_unlock(&neighbors->records->lock);
}

void tp_neighbors_forget(struct tp_neighbors *neighbors, const bool *moved)
{
	struct tp_neighbor_records *records = neighbors->records;

	for (unsigned hop = 1; hop <= tp_load(records->highest); hop++) {
		const struct record *record = &records->of[hop];

		rte_spinlock_lock(&records->lock);
		if (record->exists && !record->is_static && moved[record->key.interface])
			reset(neighbors, (tp_hop_id)hop);
		rte_spinlock_unlock(&records->lock);
	}
}

void tp_neighbors_learn(struct tp_neighbors *neighbors, unsigned interface,
			struct tp_address address, struct tp_mac mac, bool overrides,
			uint64_t now_ms)
{
	struct tp_neighbor_records *records = neighbors->records;
	struct key key = key_of(interface, address);

	rte_spinlock_lock(&records->lock);

	int position = rte_hash_lookup_with_hash(records->index, &key, hash_of(records, &key));

	if (position >= 0 && !records->of[position + 1].is_static) {
		tp_hop_id hop = (tp_hop_id)(position + 1);
		bool contradicts = neighbors->hops[hop] & TP_HOP_RESOLVED &&
				   memcmp(&neighbors->hops[hop], &mac, sizeof(mac)) != 0;

		if (overrides || !contradicts) {
			records->of[hop].trusted_until = now_ms + TRUSTED_MS;
			records->of[hop].wanted_until = 0;
			publish(neighbors, hop, &mac);
		}
	}
	rte_spinlock_unlock(&records->lock);
}

static bool probe_if_due(struct record *record, uint64_t now_ms, struct tp_neighbor_probe *probe)
{
	if (now_ms < record->next_probe)
		return false;
	record->next_probe = now_ms + RETRY_MS;
	*probe = place_of(&record->key);
	return true;
}

bool tp_neighbors_want(struct tp_neighbors *neighbors, tp_hop_id hop, uint64_t now_ms,
		       struct tp_neighbor_probe *probe)
{
	struct record *record = &neighbors->records->of[hop];
	bool due = false;

	rte_spinlock_lock(&neighbors->records->lock);
	if (!(neighbors->hops[hop] & (TP_HOP_RESOLVED | TP_HOP_STUB))) {
		record->wanted_until = now_ms + TP_NEIGHBOR_PATIENCE_MS;
		due = probe_if_due(record, now_ms, probe);
	}
	rte_spinlock_unlock(&neighbors->records->lock);
	return due;
}

void tp_neighbors_request(struct tp_neighbors *neighbors, tp_hop_id hop, uint64_t now_ms)
{
	rte_spinlock_lock(&neighbors->records->lock);
	if (!(neighbors->hops[hop] & (TP_HOP_RESOLVED | TP_HOP_STUB)))
		neighbors->records->of[hop].wanted_until = now_ms + TP_NEIGHBOR_PATIENCE_MS;
	rte_spinlock_unlock(&neighbors->records->lock);
}

static bool is_referenced(const struct tp_neighbors *neighbors, tp_hop_id hop)
{
	for (unsigned holder = 0; holder < neighbors->records->holder_count; holder++)
		if (tp_load(neighbors->references[holder][hop]) != 0)
			return true;
	return false;
}

static void forget_when_stale(struct tp_neighbor_records *records, struct record *record,
			      uint64_t now_ms)
{
	if (record->keep_until == 0)
		record->keep_until = RTE_MAX(now_ms + UNUSED_MS, record->trusted_until);
	if (now_ms >= record->keep_until) {
		rte_hash_del_key_with_hash(records->index, &record->key,
					   hash_of(records, &record->key));
		end_claim(records, record);
		record->exists = false;
	}
}

/* An address in use stays in use while it is asked for again, so traffic does not notice. */
static bool tend_one(struct tp_neighbors *neighbors, tp_hop_id hop, uint64_t now_ms,
		     struct tp_neighbor_probe *probe)
{
	struct record *record = &neighbors->records->of[hop];

	if (!record->exists)
		return false;
	if (!is_referenced(neighbors, hop)) {
		forget_when_stale(neighbors->records, record, now_ms);
		return false;
	}
	if (record->is_static)
		return false;
	if (neighbors->hops[hop] & TP_HOP_RESOLVED && now_ms >= record->trusted_until) {
		if (record->wanted_until == 0)
			record->wanted_until = now_ms + TP_NEIGHBOR_PATIENCE_MS;
		else if (now_ms >= record->wanted_until)
			publish(neighbors, hop, NULL);
	}
	return now_ms < record->wanted_until && probe_if_due(record, now_ms, probe);
}

unsigned tp_neighbors_tend(struct tp_neighbors *neighbors, uint64_t now_ms,
			   struct tp_neighbor_probe *probes, unsigned room)
{
	struct tp_neighbor_records *records = neighbors->records;
	unsigned count = 0;

	rte_spinlock_lock(&records->lock);
	for (unsigned left = RTE_MIN(records->highest, (unsigned)TENDED_PER_STEP);
	     left > 0 && count < room; left--) {
		records->tended = records->tended % records->highest + 1;
		count += tend_one(neighbors, (tp_hop_id)records->tended, now_ms, &probes[count]);
	}
	rte_spinlock_unlock(&records->lock);
	return count;
}

bool tp_neighbors_describe(struct tp_neighbors *neighbors, tp_hop_id hop,
			   struct tp_neighbor_facts *out)
{
	struct tp_neighbor_records *records = neighbors->records;

	if (hop > tp_load(records->highest))
		return false;
	rte_spinlock_lock(&records->lock);

	struct record record = records->of[hop];

	*out = (struct tp_neighbor_facts){place_of(&record.key), neighbors->hops[hop],
					  record.is_static};
	rte_spinlock_unlock(&records->lock);
	return record.exists && record.key.family < TP_FAMILIES;
}
