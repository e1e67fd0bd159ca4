#include "eal.h"
#include "net/learned.h"
#include "net/prefixes.h"
#include "unit.h"

enum {
	PREFIXES = 200
};

static struct tp_neighbors *neighbors;
static struct tp_route_pool *pool;
static struct tp_learned *table;

static int set_up(void **state UNUSED)
{
	struct tp_hash_secret secret = tp_hash_secret_from(1);

	neighbors = tp_neighbors_create(1, &secret, false);
	pool = tp_route_pool_create(neighbors);
	table = tp_learned_create(pool);
	return neighbors ? 0 : -1;
}

static int tear_down(void **state UNUSED)
{
	uint32_t references = 0;

	tp_learned_destroy(table);
	tp_route_pool_destroy(pool);
	for (unsigned hop = 0; hop < TP_MAX_HOPS; hop++)
		references += neighbors->references[0][hop];
	tp_neighbors_destroy(neighbors);
	return references == 0 ? 0 : -1;
}

static tp_route_id route_via(unsigned gateway, uint8_t preference)
{
	struct tp_lesson lesson = {.origin = "bgp", .preference = preference, .via_count = 1};

	lesson.via[0] = (struct tp_via_config){.has_gateway = true, .gateway = {gateway, TP_IPV4}};
	return tp_route_pool_acquire(pool, &lesson);
}

/* A preference of 0 means that the prefix is not there. */
static struct {
	struct tp_prefix prefix;
	uint8_t preference;
} model[PREFIXES];

static void change(unsigned place, uint8_t preference)
{
	for (unsigned i = 0; i < PREFIXES; i++)
		if (model[i].prefix.length == model[place].prefix.length &&
		    tp_address_equal(model[i].prefix.address, model[place].prefix.address))
			model[i].preference = 0;
	model[place].preference = preference;
	tp_learned_put(table, model[place].prefix, preference != 0 ? route_via(1, preference) : 0);
}

static void assert_longest_match(struct tp_address address)
{
	unsigned length = 0, longest = 0, preference = 0;
	const struct tp_route *found = tp_learned_find(table, address, &length);

	for (unsigned i = 0; i < PREFIXES; i++) {
		if (model[i].preference != 0 && tp_prefix_contains(model[i].prefix, address) &&
		    model[i].prefix.length >= longest) {
			longest = model[i].prefix.length;
			preference = model[i].preference;
		}
	}
	assert_int_equal(found ? found->preference : 0, preference);
	assert_int_equal(length, longest);
}

struct tour {
	struct tp_prefix last;
	size_t count;
};

static bool visit(struct tp_prefix prefix, const struct tp_route *route, void *context)
{
	struct tour *tour = context;

	assert_ptr_equal(route, pool->routes[tp_learned_get(table, prefix)]);
	assert_true(tour->count == 0 || prefix.address.value > tour->last.address.value ||
		    (prefix.address.value == tour->last.address.value &&
		     prefix.length > tour->last.length));
	*tour = (struct tour){prefix, tour->count + 1};
	return true;
}

static void assert_walk_finds_all(struct tp_prefix within)
{
	struct tour tour = {0};
	size_t expected = 0;

	for (unsigned i = 0; i < PREFIXES; i++)
		expected += model[i].preference != 0 && model[i].prefix.length >= within.length &&
			    tp_prefix_contains(within, model[i].prefix.address);
	tp_learned_walk(table, within, visit, &tour);
	assert_int_equal(tour.count, expected);
}

static void it_agrees_with_a_list_through_any_changes(void **state UNUSED)
{
	for (unsigned i = 0; i < PREFIXES; i++)
		model[i].prefix = random_prefix();
	for (unsigned round = 0; round < 3000; round++) {
		unsigned place = roll_below(PREFIXES);
		struct tp_prefix prefix = model[place].prefix;
		tp_u128 first = tp_prefix_first(prefix), last = tp_prefix_last(prefix);
		const tp_u128 edges[] = {first - 1, first, last, last + 1};

		change(place, (uint8_t)roll_below(3));
		assert_walk_finds_all(prefix);
		for (unsigned i = 0; i < 4; i++) {
			prefix.address.value = edges[i] & tp_family_last(prefix.address.family);
			assert_longest_match(prefix.address);
		}
	}
	for (unsigned i = 0; i < PREFIXES; i++)
		change(i, 0);
	assert_int_equal(table->count, 0);
	assert_int_equal(table->node_count, TP_FAMILIES);
}

static void a_full_pool_refuses_until_a_route_is_collected(void **state UNUSED)
{
	for (unsigned i = 0; i < TP_POOLED_ROUTES - 1; i++)
		tp_learned_put(table, (struct tp_prefix){{i, TP_IPV4}, 32},
			       route_via(1 + i / 256, (uint8_t)i));
	assert_int_equal(table->count, TP_POOLED_ROUTES - 1);
	assert_int_equal(route_via(1000, 1), 0);
	assert_true(tp_learned_put(table, (struct tp_prefix){{0, TP_IPV4}, 32}, route_via(1, 1)));
	tp_route_pool_collect(pool);
	assert_true(tp_learned_put(table, (struct tp_prefix){{0, TP_IPV4}, 8}, route_via(1000, 1)));
}

static void learned_gateways_leave_room_for_a_commit(void **state UNUSED)
{
	unsigned count = 0;

	while (tp_learned_put(table, (struct tp_prefix){{count, TP_IPV4}, 32},
			      route_via(count + 1, 1)))
		count++;
	assert_int_equal(count, TP_MAX_HOPS - TP_RESERVED_HOPS);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(it_agrees_with_a_list_through_any_changes, set_up,
						tear_down),
		cmocka_unit_test_setup_teardown(a_full_pool_refuses_until_a_route_is_collected,
						set_up, tear_down),
		cmocka_unit_test_setup_teardown(learned_gateways_leave_room_for_a_commit, set_up,
						tear_down),
	};

	return cmocka_run_group_tests(tests, start_eal, NULL);
}
