#include "policy/nat_ports.h"

enum {
	RANDOM_TRIES = 8,
	PORTS_AT_ONCE = 16,
	SEARCHING = 1, /* In a memo: the search is not over. */
};

struct search {
	struct tp_table *table;
	const struct tp_nat_choices *choices;
	tp_wing_id wing;
	struct tp_tuple *reply;
};

static bool try_reply(const struct search *search)
{
	uint64_t hash = tp_table_hash(search->table, search->reply);

	return search->wing != 0 ? tp_table_insert(search->table, search->wing, search->reply, hash)
				 : tp_table_find(search->table, search->reply, hash) == 0;
}

static void set_port(const struct search *search, uint32_t number)
{
	const struct tp_nat_choices *choices = search->choices;

	search->reply->key.ends.destination_port =
		rte_cpu_to_be_16((uint16_t)(choices->first_port + number % choices->port_count));
}

static bool try_port(const struct search *search, uint32_t number)
{
	set_port(search, number);
	return try_reply(search);
}

/* Nearly all are taken, so it looks at several together, without locks, before it tries one. */
static bool try_ports_from(const struct search *search, uint32_t start)
{
	uint64_t hashes[PORTS_AT_ONCE];
	tp_wing_id holders[PORTS_AT_ONCE];

	for (unsigned i = 0; i < PORTS_AT_ONCE; i++) {
		set_port(search, start + i);
		hashes[i] = tp_table_hash(search->table, search->reply);
		rte_prefetch0(tp_table_home(search->table, hashes[i]));
	}
	for (unsigned i = 0; i < PORTS_AT_ONCE; i++) {
		holders[i] = tp_bucket_guess(tp_table_home(search->table, hashes[i]), hashes[i]);
		rte_prefetch0(&search->table->wings[holders[i]]);
	}
	for (unsigned i = 0; i < PORTS_AT_ONCE; i++) {
		set_port(search, start + i);
		if (!tp_wing_has_key(search->table, holders[i], search->reply) && try_reply(search))
			return true;
	}
	return false;
}

/* Stands for all replies from one destination to one NAT address. */
static uint64_t hash_without_port(const struct tp_table *table, const struct tp_tuple *reply)
{
	struct tp_tuple tuple = *reply;

	tuple.key.ends.destination_port = 0;
	return tp_table_hash(table, &tuple);
}

/* The memo is set before the search, so that a port which is freed meanwhile clears it. */
static bool try_every_port(const struct search *search, uint64_t *memo, uint64_t mark,
			   uint32_t start)
{
	uint64_t searching = mark | SEARCHING;

	__atomic_store_n(memo, searching, __ATOMIC_SEQ_CST);
	for (uint32_t i = 0; i < search->choices->port_count; i += PORTS_AT_ONCE) {
		if (try_ports_from(search, start + i)) {
			tp_exchange_if(*memo, &searching, 0);
			return true;
		}
	}
	tp_exchange_if(*memo, &searching, mark);
	return false;
}

static TP_RARE bool try_other_ports(const struct search *search,
				    struct tp_nat_exhaustion *exhaustion)
{
	const struct tp_nat_choices *choices = search->choices;
	uint64_t place = hash_without_port(search->table, search->reply);
	uint64_t *memo = &exhaustion->memos[place % TP_NAT_MEMOS];
	uint64_t range = (uint64_t)choices->first_port << 32 | choices->port_count;
	uint64_t mark = (place ^ tp_scatter(range)) & ~(uint64_t)SEARCHING;
	/* Keyed, so that outsiders cannot tell which port a flow got (RFC 6056). */
	uint64_t random = tp_table_hash(search->table, search->reply) + search->wing;

	if (choices->port_count == 0 || tp_load(*memo) == mark)
		return false;
	for (unsigned i = 0; i < RANDOM_TRIES; i++) {
		random = tp_scatter(random);
		if (try_port(search, tp_hash_pick(random, choices->port_count)))
			return true;
	}
	return try_every_port(search, memo, mark, (uint16_t)random);
}

bool tp_nat_reserve(struct tp_table *table, struct tp_nat_exhaustion *exhaustion,
		    const struct tp_nat_choices *choices, tp_wing_id wing, struct tp_tuple *reply)
{
	struct search search = {table, choices, wing, reply};
	enum tp_family family = tp_key_family(&reply->key);
	void *address =
		family == TP_IPV4 ? (void *)&reply->key.ends.destination : &reply->ipv6.words[2];
	rte_be16_t own_port = reply->key.ends.destination_port;

	for (uint32_t tried = 1;; tried++) {
		if (try_reply(&search) || try_other_ports(&search, exhaustion))
			return true;
		if (!choices->pool || tried == choices->pool->size)
			return false;

		uint32_t number = (choices->first_number + tried) % choices->pool->size;

		tp_address_write(
			address,
			(struct tp_address){tp_nat_pool_address(choices->pool, number), family});
		reply->key.ends.destination_port = own_port;
	}
}

void tp_nat_released(const struct tp_table *table, struct tp_nat_exhaustion *exhaustion,
		     const struct tp_tuple *reply)
{
	uint64_t *memo = &exhaustion->memos[hash_without_port(table, reply) % TP_NAT_MEMOS];

	rte_atomic_thread_fence(__ATOMIC_SEQ_CST);
	if (tp_load(*memo) != 0)
		tp_store(*memo, 0);
}
