#include "flow/table.h"

#include "runtime/objects.h"

static size_t wing_lines_size(const struct tp_table *table)
{
	return ((size_t)table->capacity + 1) * TP_DIRECTIONS * sizeof(struct tp_wing);
}

static size_t splices_size(const struct tp_table *table)
{
	return ((size_t)table->capacity + 1) * sizeof(struct tp_splice);
}

static size_t headers_size(const struct tp_table *table)
{
	return ((size_t)table->capacity + 1) * sizeof(struct tp_frame_header);
}

/* Wings, cold records and buckets share one mapping. */
static size_t mapping_size(const struct tp_table *table)
{
	return wing_lines_size(table) + ((size_t)table->capacity + 1) * sizeof(struct tp_session) +
	       (size_t)table->bucket_count * sizeof(struct tp_bucket);
}

size_t tp_table_heap_size(uint32_t capacity)
{
	return (size_t)rte_align32pow2(capacity + 1) * sizeof(tp_session_id);
}

static size_t treatments_size(const struct tp_table *table)
{
	return (table->capacity + (size_t)1) * TP_DIRECTIONS * sizeof(*table->treatments);
}

size_t tp_table_size(const struct tp_table *table)
{
	return mapping_size(table) + tp_table_heap_size(table->capacity) +
	       (table->wings6 ? wing_lines_size(table) : 0) +
	       (table->splices ? splices_size(table) : 0) +
	       (table->headers ? headers_size(table) : 0) +
	       (table->treatments ? treatments_size(table) : 0);
}

bool tp_table_init(struct tp_table *table, uint32_t capacity, const struct tp_hash_secret *secret,
		   tp_nodes nodes)
{
	*table = (struct tp_table){
		.secret = *secret,
		.capacity = capacity,
		.nodes = nodes,
		.bucket_count = capacity * TP_DIRECTIONS / (TP_BUCKET_ENTRIES / 2) + 1,
		.free = rte_ring_create_elem(tp_object_name().text, sizeof(tp_session_id), capacity,
					     SOCKET_ID_ANY, RING_F_EXACT_SZ),
	};
	table->wings = tp_memory_map(mapping_size(table), nodes);
	if (!table->free || !table->wings)
		return false;
	table->sessions = (void *)&table->wings[tp_wing_of(capacity + 1, TP_TO_SERVER)];
	table->buckets = (void *)&table->sessions[capacity + 1];

	/* No packet has this key, and no core is this owner. */
	table->wings[0].key.kind = UINT8_MAX;
	table->wings[0].owner = TP_OWNER_NONE;
	for (tp_session_id id = 1; id <= capacity; id++)
		rte_ring_sp_enqueue_elem(table->free, &id, sizeof(id));
	return true;
}

bool tp_table_enable_ipv6(struct tp_table *table)
{
	if (!table->wings6)
		tp_publish(table->wings6, tp_memory_map(wing_lines_size(table), table->nodes));
	return table->wings6 != NULL;
}

bool tp_table_enable_splices(struct tp_table *table)
{
	if (!table->splices)
		tp_publish(table->splices, tp_memory_map(splices_size(table), table->nodes));
	return table->splices != NULL;
}

bool tp_table_enable_headers(struct tp_table *table)
{
	if (!table->headers)
		tp_publish(table->headers, tp_memory_map(headers_size(table), table->nodes));
	return table->headers != NULL;
}

bool tp_table_enable_treatments(struct tp_table *table)
{
	if (!table->treatments)
		tp_publish(table->treatments, tp_memory_map(treatments_size(table), table->nodes));
	return table->treatments != NULL;
}

void tp_table_shift(struct tp_table *table, tp_session_id id, enum tp_direction direction,
		    uint32_t shift)
{
	struct tp_wing *wings = &table->wings[tp_wing_of(id, TP_TO_SERVER)];
	struct tp_splice *splice = &table->splices[id];

	if (!(wings[direction].flags & TP_WING_SPLICED))
		*splice = (struct tp_splice){0};
	*(direction == TP_TO_CLIENT ? &splice->offset : &splice->client_offset) += shift;
	for (unsigned i = 0; i < TP_DIRECTIONS; i++)
		tp_publish(wings[i].flags, wings[i].flags | TP_WING_SPLICED);
}

void tp_table_clear(struct tp_table *table)
{
	rte_ring_free(table->free);
	tp_memory_unmap(table->wings, mapping_size(table));
	tp_memory_unmap(table->wings6, wing_lines_size(table));
	tp_memory_unmap(table->splices, splices_size(table));
	tp_memory_unmap(table->headers, headers_size(table));
	tp_memory_unmap(table->treatments, treatments_size(table));
	*table = (struct tp_table){0};
}

static struct tp_bucket *bucket_after(const struct tp_table *table, struct tp_bucket *bucket)
{
	return bucket + 1 == table->buckets + table->bucket_count ? table->buckets : bucket + 1;
}

tp_wing_id tp_table_find(const struct tp_table *table, const struct tp_tuple *tuple, uint64_t hash)
{
	struct tp_bucket *home = tp_table_home(table, hash), *bucket = home;

	do {
		unsigned matches = tp_bucket_matches(bucket, tp_table_tag(hash)) & 0x5555;

		for (; matches != 0; matches &= matches - 1) {
			tp_wing_id wing = tp_observe(bucket->wings[__builtin_ctz(matches) / 2]);

			if (tp_wing_has_key(table, wing, tuple))
				return wing;
		}
		if (tp_load(bucket->passed) == 0)
			break;
		bucket = bucket_after(table, bucket);
	} while (bucket != home);
	return 0;
}

/* Writers from other home buckets compete for the same entries. */
static bool claim_entry(struct tp_bucket *bucket, tp_wing_id wing, uint16_t tag)
{
	for (unsigned free = tp_bucket_matches(bucket, 0) & 0x5555; free != 0; free &= free - 1) {
		unsigned entry = (unsigned)__builtin_ctz(free) / 2;
		tp_wing_id none = 0;

		if (tp_exchange_if(bucket->wings[entry], &none, wing)) {
			tp_publish(bucket->tags[entry], tag);
			return true;
		}
	}
	return false;
}

bool tp_table_insert(struct tp_table *table, tp_wing_id wing, const struct tp_tuple *tuple,
		     uint64_t hash)
{
	struct tp_bucket *home = tp_table_home(table, hash);

	/* Not DPDK's lock, whose release is a second locked instruction. */
	while (__atomic_exchange_n(&home->is_locked, true, __ATOMIC_ACQUIRE))
		while (tp_load(home->is_locked))
			rte_pause();

	bool is_new = tp_table_find(table, tuple, hash) == 0;

	if (is_new) {
		table->wings[wing].key = tuple->key;
		if (tuple->key.kind & TP_KEY_IPV6)
			table->wings6[wing].key = tuple->ipv6;
		for (struct tp_bucket *bucket = home;
		     !claim_entry(bucket, wing, tp_table_tag(hash));
		     bucket = bucket_after(table, bucket))
			__atomic_fetch_add(&bucket->passed, 1, __ATOMIC_RELAXED);
	}
	tp_publish(home->is_locked, false);
	return is_new;
}

static bool vacate_entry(struct tp_bucket *bucket, tp_wing_id wing)
{
	for (unsigned entry = 0; entry < TP_BUCKET_ENTRIES; entry++) {
		if (tp_load(bucket->wings[entry]) == wing) {
			tp_store(bucket->tags[entry], 0);
			tp_publish(bucket->wings[entry], 0);
			return true;
		}
	}
	return false;
}

/* It needs no lock: only the session's own core removes a wing, and that cannot make a key twice.
 */
void tp_table_remove(struct tp_table *table, tp_wing_id wing)
{
	struct tp_tuple tuple;

	tp_wing_tuple(table, wing, &tuple);

	struct tp_bucket *home = tp_table_home(table, tp_table_hash(table, &tuple)), *place = home;

	while (!vacate_entry(place, wing))
		place = bucket_after(table, place);
	/* Only now: while the entry is there, a search must reach it. */
	for (; home != place; home = bucket_after(table, home))
		__atomic_fetch_sub(&home->passed, 1, __ATOMIC_RELEASE);
}

static bool insert_in(struct tp_table *table, tp_wing_id wing, struct tp_tuple tuple,
		      uint16_t scope)
{
	tuple.key.scope = scope;
	return tp_table_insert(table, wing, &tuple, tp_table_hash(table, &tuple));
}

/* Ending a session removes its wings, so one that fails goes to a scope that only its core uses. */
bool tp_table_rescope(struct tp_table *table, tp_wing_id wing, uint16_t scope)
{
	struct tp_tuple tuple = {0};

	tp_wing_tuple(table, wing, &tuple);
	tp_table_remove(table, wing);
	if (insert_in(table, wing, tuple, scope))
		return true;
	insert_in(table, wing, tuple, UINT16_MAX - table->wings[wing].slow_core);
	return false;
}

void tp_wing_tuple(const struct tp_table *table, tp_wing_id wing, struct tp_tuple *out)
{
	out->key = table->wings[wing].key;
	if (out->key.kind & TP_KEY_IPV6)
		out->ipv6 = table->wings6[wing].key;
}

void tp_wing_rewritten(const struct tp_table *table, tp_wing_id wing, struct tp_tuple *out)
{
	out->key = table->wings[wing].key;
	out->key.ends = table->wings[wing].rewritten;
	if (out->key.kind & TP_KEY_IPV6)
		out->ipv6 = table->wings6[wing].rewritten;
}

TP_RARE void tp_wing_carry(struct tp_session *sessions, tp_wing_id wing, uint16_t packets,
			   uint32_t bytes)
{
	struct tp_session *session = &sessions[tp_session_of(wing)];
	enum tp_direction direction = tp_direction_of(wing);

	tp_store(session->packets_carry[direction], session->packets_carry[direction] + packets);
	tp_store(session->bytes_carry[direction], session->bytes_carry[direction] + bytes);
}

struct tp_traffic tp_wing_traffic(const struct tp_table *table, tp_wing_id wing)
{
	const struct tp_session *session = &table->sessions[tp_session_of(wing)];
	enum tp_direction direction = tp_direction_of(wing);

	return (struct tp_traffic){
		(uint64_t)tp_load(session->packets_carry[direction]) << 32 |
			tp_load(table->wings[wing].packets),
		(uint64_t)tp_load(session->bytes_carry[direction]) << 32 |
			tp_load(table->wings[wing].bytes),
	};
}

void tp_wing_set_traffic(struct tp_table *table, tp_wing_id wing, struct tp_traffic traffic)
{
	struct tp_session *session = &table->sessions[tp_session_of(wing)];
	enum tp_direction direction = tp_direction_of(wing);

	tp_store(session->packets_carry[direction], (uint16_t)(traffic.packets >> 32));
	tp_store(session->bytes_carry[direction], (uint32_t)(traffic.bytes >> 32));
	tp_store(table->wings[wing].packets, (uint32_t)traffic.packets);
	tp_store(table->wings[wing].bytes, (uint32_t)traffic.bytes);
}

struct tp_traffic tp_session_traffic(const struct tp_table *table, tp_session_id id)
{
	struct tp_traffic there = tp_wing_traffic(table, tp_wing_of(id, TP_TO_SERVER));
	struct tp_traffic back = tp_wing_traffic(table, tp_wing_of(id, TP_TO_CLIENT));

	return (struct tp_traffic){there.packets + back.packets, there.bytes + back.bytes};
}
