#include "inspect/gateway/expectations.h"

#include "base/atomic.h"
#include "base/heap.h"

#include <pthread.h>
#include <stdlib.h>

enum {
	PORT_TRIES = 64,
	/* Each announcement looks at a few entries for expired ones, and at more if it must. */
	SWEPT_USUALLY = 4,
	SWEPT_WHEN_FULL = 256,
};

/* An entry is found by the port that its connection goes to, before translation and after. */
enum index {
	BY_PUBLIC_PORT,
	BY_OWN_PORT,
	INDICES,
};

struct entry {
	struct tp_expectation expectation;
	tp_expectation_id next[INDICES]; /* A free entry's first leads to the next free one. */
	uint32_t serial, holders;
	bool is_used, is_open;
};

struct tp_expectations {
	struct tp_hash_secret secret;
	struct entry *entries; /* From 1 to `capacity`. */
	tp_expectation_id *buckets[INDICES];
	uint32_t capacity;
	uint64_t *open_until_ms;
	struct tp_changes *changes;
	_Alignas(64) pthread_spinlock_t lock;
	tp_expectation_id first_free, sweep_cursor;
	uint32_t touched; /* Later entries have never been used, and so take no memory. */
	uint32_t used, open;
};

struct key {
	struct tp_address from, to;
	uint16_t port, scope;
	uint8_t protocol;
};

static struct key key_of(const struct tp_expectation *expectation, enum index index)
{
	const struct tp_endpoints *ends =
		index == BY_PUBLIC_PORT ? &expectation->original : &expectation->translated;

	return (struct key){expectation->original.source, ends->destination, ends->destination_port,
			    expectation->parent.scopes[expectation->direction],
			    expectation->protocol};
}

static tp_expectation_id *bucket_of(const struct tp_expectations *table, enum index index,
				    const struct key *key)
{
	const struct tp_hash_secret *secret = &table->secret;
	tp_u128 from = key->from.value, to = key->to.value;
	tp_u128 sum = tp_hash_term(secret, 0, (uint64_t)from, (uint64_t)(from >> 64)) +
		      tp_hash_term(secret, 1, (uint64_t)to, (uint64_t)(to >> 64)) +
		      tp_hash_term(secret, 2, key->port, key->scope);

	return &table->buckets[index][tp_hash_pick(tp_hash_finish(secret, sum), table->capacity)];
}

static bool is_open(const struct entry *entry, uint64_t now_ms)
{
	return entry->is_open && now_ms < entry->expectation.deadline_ms;
}

static void set_open(struct tp_expectations *table, struct entry *entry, bool is_open)
{
	table->open += (uint32_t)(is_open - entry->is_open);
	entry->is_open = is_open;
	tp_changes_mark(table->changes, (uint32_t)(entry - table->entries));
	if (table->open == 0)
		tp_publish(*table->open_until_ms, 0);
	else if (is_open && entry->expectation.deadline_ms > *table->open_until_ms)
		tp_publish(*table->open_until_ms, entry->expectation.deadline_ms);
}

static bool is_live(const struct entry *entry, uint64_t now_ms)
{
	return entry->holders > 0 || is_open(entry, now_ms);
}

/* A live entry, or 0. */
static tp_expectation_id find(const struct tp_expectations *table, enum index index, struct key key,
			      uint64_t now_ms)
{
	tp_expectation_id id = *bucket_of(table, index, &key);

	for (; id != 0; id = table->entries[id].next[index]) {
		struct key other = key_of(&table->entries[id].expectation, index);

		if (other.port == key.port && other.scope == key.scope &&
		    other.protocol == key.protocol && tp_address_equal(other.from, key.from) &&
		    tp_address_equal(other.to, key.to) && is_live(&table->entries[id], now_ms))
			break;
	}
	return id;
}

static tp_expectation_id add(struct tp_expectations *table,
			     const struct tp_expectation *expectation)
{
	tp_expectation_id id = table->first_free != 0 ? table->first_free : ++table->touched;
	struct entry *entry = &table->entries[id];

	table->first_free = entry->next[0];
	table->used++;
	entry->is_used = true;
	for (enum index index = 0; index < INDICES; index++) {
		struct key key = key_of(expectation, index);
		tp_expectation_id *bucket = bucket_of(table, index, &key);

		entry->next[index] = *bucket;
		tp_store(*bucket, id);
	}
	return id;
}

static void free_if_dead(struct tp_expectations *table, tp_expectation_id id, uint64_t now_ms)
{
	struct entry *entry = &table->entries[id];

	if (!entry->is_used || is_live(entry, now_ms))
		return;
	for (enum index index = 0; index < INDICES; index++) {
		struct key key = key_of(&entry->expectation, index);
		tp_expectation_id *link = bucket_of(table, index, &key);

		while (*link != id)
			link = &table->entries[*link].next[index];
		tp_store(*link, entry->next[index]);
	}
	set_open(table, entry, false);
	entry->is_used = false;
	entry->next[0] = table->first_free;
	table->first_free = id;
	table->used--;
}

static void sweep(struct tp_expectations *table, uint64_t now_ms)
{
	bool is_full = table->used + TP_MOST_ADJACENT_PORTS > table->capacity;

	for (unsigned left = is_full ? SWEPT_WHEN_FULL : SWEPT_USUALLY; left > 0 && table->used > 0;
	     left--) {
		table->sweep_cursor = table->sweep_cursor % table->touched + 1;
		free_if_dead(table, table->sweep_cursor, now_ms);
	}
}

struct tp_expectations *tp_expectations_create(uint32_t capacity,
					       const struct tp_hash_secret *secret,
					       uint64_t *open_until_ms)
{
	struct tp_expectations *table = tp_allocate_lines(sizeof(*table));

	table->secret = *secret;
	table->capacity = capacity;
	table->open_until_ms = open_until_ms;
	table->entries = tp_allocate(capacity + 1, sizeof(*table->entries));
	for (enum index index = 0; index < INDICES; index++)
		table->buckets[index] = tp_allocate(capacity, sizeof(tp_expectation_id));
	pthread_spin_init(&table->lock, PTHREAD_PROCESS_PRIVATE);
	return table;
}

void tp_expectations_destroy(struct tp_expectations *table)
{
	pthread_spin_destroy(&table->lock);
	for (enum index index = 0; index < INDICES; index++)
		free(table->buckets[index]);
	free(table->entries);
	free(table);
}

void tp_expectations_report_to(struct tp_expectations *table, struct tp_changes *changes)
{
	table->changes = changes;
}

/* Announcing */

struct request {
	struct tp_expectations *table;
	const struct tp_expectation *wish;
	const struct tp_public_ports *ports;
	unsigned count;
	uint64_t now_ms;
};

static struct tp_expectation adjacent(const struct request *request, uint16_t public_port,
				      unsigned i)
{
	struct tp_expectation expectation = *request->wish;

	expectation.original.destination_port = (uint16_t)(public_port + i);
	expectation.translated.destination_port += i;
	return expectation;
}

static bool has_same_listener(const struct tp_expectation *a, const struct tp_expectation *b)
{
	return a->translated.destination_port == b->translated.destination_port &&
	       tp_address_equal(a->translated.destination, b->translated.destination) &&
	       a->parent.scopes[!a->direction] == b->parent.scopes[!b->direction];
}

static bool is_available(const struct request *request, uint32_t public_port, bool must_be_spare)
{
	const struct tp_expectations *table = request->table;
	const struct tp_public_ports *ports = request->ports;
	unsigned needed = 0;

	if (ports->count > 0 && (public_port < ports->first ||
				 public_port + request->count > ports->first + ports->count))
		return false;
	for (unsigned i = 0; i < request->count; i++) {
		struct tp_expectation candidate = adjacent(request, (uint16_t)public_port, i);
		tp_expectation_id id = find(table, BY_PUBLIC_PORT,
					    key_of(&candidate, BY_PUBLIC_PORT), request->now_ms);

		if (id != 0 ? !has_same_listener(&table->entries[id].expectation, &candidate)
			    : must_be_spare && !ports->is_spare(ports->context, &candidate))
			return false;
		needed += id == 0;
	}
	return table->used + needed <= table->capacity;
}

static uint16_t choose_port(const struct request *request)
{
	const struct tp_expectations *table = request->table;
	const struct tp_public_ports *ports = request->ports;
	struct key own = key_of(request->wish, BY_OWN_PORT);
	tp_expectation_id earlier =
		ports->count > 0 ? find(table, BY_OWN_PORT, own, request->now_ms) : 0;
	uint16_t port = table->entries[earlier].expectation.original.destination_port;
	uint64_t random = tp_hash_finish(&table->secret, own.to.value + own.port + request->now_ms);

	if (earlier != 0 && is_available(request, port, false))
		return port;
	port = request->wish->original.destination_port;
	for (unsigned tries = 0;
	     !is_available(request, port, ports->count > 0 && tries < PORT_TRIES / 2); tries++) {
		if (tries == PORT_TRIES || ports->count == 0)
			return 0;
		random = tp_scatter(random);
		port = (uint16_t)(ports->first + tp_hash_pick(random, ports->count));
		port -= port % request->count; /* A pair starts at an even port. */
	}
	return port;
}

static struct tp_promise open_entry(struct tp_expectations *table,
				    const struct tp_expectation *expectation, uint64_t now_ms)
{
	tp_expectation_id id =
		find(table, BY_PUBLIC_PORT, key_of(expectation, BY_PUBLIC_PORT), now_ms);

	if (id == 0)
		id = add(table, expectation);
	table->entries[id].expectation = *expectation;
	set_open(table, &table->entries[id], true);
	return (struct tp_promise){id, ++table->entries[id].serial};
}

uint16_t tp_expect(struct tp_expectations *table, const struct tp_expectation *wish, unsigned count,
		   const struct tp_public_ports *ports, uint64_t now_ms,
		   struct tp_promise *promises)
{
	struct request request = {table, wish, ports, count, now_ms};

	pthread_spin_lock(&table->lock);
	sweep(table, now_ms);

	uint16_t port = choose_port(&request);

	for (unsigned i = 0; i < count && port != 0; i++) {
		struct tp_expectation expectation = adjacent(&request, port, i);

		promises[i] = open_entry(table, &expectation, now_ms);
	}
	pthread_spin_unlock(&table->lock);
	return port;
}

bool tp_promise_stands(struct tp_expectations *table, struct tp_promise promise, uint64_t now_ms)
{
	const struct entry *entry = &table->entries[promise.id];

	pthread_spin_lock(&table->lock);

	bool stands = entry->serial == promise.serial && is_open(entry, now_ms);

	pthread_spin_unlock(&table->lock);
	return stands;
}

void tp_promise_withdraw(struct tp_expectations *table, struct tp_promise promise)
{
	struct entry *entry = &table->entries[promise.id];

	pthread_spin_lock(&table->lock);
	if (entry->serial == promise.serial) {
		entry->expectation.deadline_ms = 0;
		set_open(table, entry, false);
		free_if_dead(table, promise.id, 0);
	}
	pthread_spin_unlock(&table->lock);
}

/* Arriving */

/* A host that sends from the port at which it listens must be seen at the promised port. */
static tp_expectation_id apply_counterpart(const struct tp_expectations *table,
					   struct tp_expectation *arrival, uint64_t now_ms)
{
	struct key key = {arrival->translated.destination, arrival->original.source,
			  arrival->original.source_port,
			  arrival->parent.scopes[!arrival->direction], arrival->protocol};
	tp_expectation_id id = find(table, BY_OWN_PORT, key, now_ms);
	const struct tp_endpoints *promised = &table->entries[id].expectation.original;

	if (id == 0 || !tp_address_equal(promised->destination, arrival->translated.source))
		return 0;
	arrival->translated.source_port = promised->destination_port;
	return id;
}

/* The entries that a flow would hold: none if it is not expected. */
static struct tp_claim match(const struct tp_expectations *table, struct key key,
			     uint16_t source_port, uint64_t now_ms, struct tp_expectation *out)
{
	tp_expectation_id id = find(table, BY_PUBLIC_PORT, key, now_ms);

	if (!is_open(&table->entries[id], now_ms))
		return (struct tp_claim){0};
	*out = table->entries[id].expectation;
	out->original.source_port = out->translated.source_port = source_port;
	return (struct tp_claim){id, apply_counterpart(table, out, now_ms)};
}

bool tp_expectations_claim(struct tp_expectations *table, const struct tp_endpoints *flow,
			   uint8_t protocol, uint16_t scope, uint64_t now_ms,
			   struct tp_claim *claim, struct tp_expectation *out)
{
	struct key key = {flow->source, flow->destination, flow->destination_port, scope, protocol};

	if (tp_load(*bucket_of(table, BY_PUBLIC_PORT, &key)) == 0)
		return false;
	pthread_spin_lock(&table->lock);
	*claim = match(table, key, flow->source_port, now_ms, out);
	if (claim->id != 0) {
		set_open(table, &table->entries[claim->id], false);
		table->entries[claim->id].holders++;
	}
	if (claim->counterpart != 0)
		table->entries[claim->counterpart].holders++;
	pthread_spin_unlock(&table->lock);
	return claim->id != 0;
}

bool tp_expectations_peek(struct tp_expectations *table, const struct tp_endpoints *flow,
			  uint8_t protocol, uint16_t scope, uint64_t now_ms,
			  struct tp_expectation *out)
{
	struct key key = {flow->source, flow->destination, flow->destination_port, scope, protocol};

	pthread_spin_lock(&table->lock);

	bool is_expected = match(table, key, flow->source_port, now_ms, out).id != 0;

	pthread_spin_unlock(&table->lock);
	return is_expected;
}

bool tp_expectations_hold(struct tp_expectations *table, const struct tp_expectation *expectation,
			  uint64_t now_ms, struct tp_claim *claim)
{
	pthread_spin_lock(&table->lock);
	sweep(table, now_ms);
	*claim = (struct tp_claim){
		find(table, BY_PUBLIC_PORT, key_of(expectation, BY_PUBLIC_PORT), now_ms), 0};
	if (claim->id == 0 && table->used < table->capacity) {
		claim->id = add(table, expectation);
		table->entries[claim->id].expectation = *expectation;
	}
	if (claim->id != 0)
		table->entries[claim->id].holders++;
	pthread_spin_unlock(&table->lock);
	return claim->id != 0;
}

static void let_go(struct tp_expectations *table, tp_expectation_id id)
{
	table->entries[id].holders--;
	free_if_dead(table, id, 0);
}

void tp_expectations_release(struct tp_expectations *table, struct tp_claim claim, bool reopen)
{
	pthread_spin_lock(&table->lock);
	if (reopen && table->entries[claim.id].expectation.deadline_ms != 0)
		set_open(table, &table->entries[claim.id], true);
	let_go(table, claim.id);
	if (claim.counterpart != 0)
		let_go(table, claim.counterpart);
	pthread_spin_unlock(&table->lock);
}

void tp_expectations_read(struct tp_expectations *table, tp_expectation_id id,
			  struct tp_expectation *out)
{
	pthread_spin_lock(&table->lock);
	*out = table->entries[id].expectation;
	pthread_spin_unlock(&table->lock);
}

bool tp_expectations_read_open(struct tp_expectations *table, tp_expectation_id id, uint64_t now_ms,
			       struct tp_expectation *out)
{
	pthread_spin_lock(&table->lock);

	bool is_found = is_open(&table->entries[id], now_ms);

	*out = table->entries[id].expectation;
	pthread_spin_unlock(&table->lock);
	return is_found;
}

bool tp_expectations_next(struct tp_expectations *table, tp_expectation_id *cursor, uint64_t now_ms,
			  struct tp_expectation *out)
{
	bool is_found = false, has_more = true;

	/* The lock is taken for each entry, so that no packet core waits long. */
	while (has_more && !is_found) {
		pthread_spin_lock(&table->lock);
		has_more = *cursor < table->touched;
		is_found = has_more && is_open(&table->entries[++*cursor], now_ms);
		if (is_found)
			*out = table->entries[*cursor].expectation;
		pthread_spin_unlock(&table->lock);
	}
	return is_found;
}
