#include "config/fixture.h"
#include "eal.h"
#include "net/prefixes.h"
#include "net/routes.h"

enum {
	ROUTES = 60
};

static const uint32_t interface_ids[] = {0, 1, 2, 3, 4, 5, 6, 7};
static struct tp_neighbors *neighbors;
static struct tp_routes table;

static int set_up(void **state UNUSED)
{
	struct tp_hash_secret secret = tp_hash_secret_from(1);

	neighbors = tp_neighbors_create(1, &secret, false);
	return neighbors ? 0 : -1;
}

static int tear_down(void **state UNUSED)
{
	tp_neighbors_destroy(neighbors);
	return 0;
}

static void build(const struct tp_config *config)
{
	assert_true(tp_routes_build(&table, 0,
				    &(struct tp_route_needs){config, interface_ids, neighbors}));
}

static void assert_longest_match(const struct tp_route_config *routes, struct tp_address address)
{
	const struct tp_route *found = tp_routes_find(&table, address);
	int longest = -1;

	for (unsigned i = 0; i < ROUTES; i++)
		if (tp_prefix_contains(routes[i].prefix, address) &&
		    routes[i].prefix.length > longest)
			longest = routes[i].prefix.length;
	assert_int_equal(found->kind == TP_ROUTE_NONE ? -1 : found->prefix.length, longest);
	assert_true(longest < 0 || tp_prefix_contains(found->prefix, address));
}

static void the_longest_prefix_wins_on_both_sides_of_every_edge(void **state UNUSED)
{
	for (unsigned round = 0; round < 100; round++) {
		struct tp_route_config routes[ROUTES];
		struct tp_config config = {
			.routes = routes,
			.routers = &(struct tp_router_config){.route_count = ROUTES}};

		for (unsigned i = 0; i < ROUTES; i++)
			routes[i] = (struct tp_route_config){.prefix = random_prefix()};
		build(&config);
		for (unsigned i = 0; i < 4 * ROUTES; i++) {
			struct tp_prefix prefix = routes[i / 4].prefix;
			tp_u128 first = tp_prefix_first(prefix), last = tp_prefix_last(prefix);
			const tp_u128 edges[] = {first - 1, first, last, last + 1};

			prefix.address.value = edges[i % 4] & tp_family_last(prefix.address.family);
			assert_longest_match(routes, prefix.address);
		}
		tp_routes_clear(&table, neighbors);
	}
}

static const struct tp_route *route_to(const char *text)
{
	struct tp_address address;

	assert_true(tp_address_parse(text, &address));
	return tp_routes_find(&table, address);
}

static void a_subnet_has_its_own_address_and_its_broadcast(void **state UNUSED)
{
	struct tp_config *config = load_document(document_with(""));

	build(config);
	assert_int_equal(route_to("10.0.0.1")->kind, TP_ROUTE_LOCAL);
	assert_int_equal(route_to("10.0.0.2")->kind, TP_ROUTE_FORWARD);
	assert_int_equal(route_to("10.0.0.255")->kind, TP_ROUTE_BROADCAST);
	assert_int_equal(route_to("10.0.1.0")->kind, TP_ROUTE_NONE);
	assert_int_equal(route_to("2001:db8::ffff:ffff:ffff:ffff")->kind, TP_ROUTE_FORWARD);
	assert_int_equal(route_to("203.0.113.9")->paths[0].interface, 1);
	assert_int_equal(route_to("203.0.113.9")->paths[0].gateway, TP_NO_HOP);
	tp_routes_clear(&table, neighbors);
	tp_config_free(config);
}

static void routes_share_a_gateway_and_give_it_back(void **state UNUSED)
{
	struct tp_config *config = load_document(
		document_with("'routes': [{'prefix': '0.0.0.0/0', 'via': '203.0.113.9'},"
			      " {'prefix': '192.0.2.0/24', 'via': ['10.0.0.9', '203.0.113.9']}]"));

	build(config);

	tp_hop_id gateway = route_to("198.51.100.1")->paths[0].gateway;

	assert_int_equal(route_to("192.0.2.1")->paths[1].gateway, gateway);
	assert_int_equal(neighbors->references[0][gateway], 2);
	tp_routes_clear(&table, neighbors);
	assert_int_equal(neighbors->references[0][gateway], 0);
	tp_config_free(config);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(the_longest_prefix_wins_on_both_sides_of_every_edge,
						set_up, tear_down),
		cmocka_unit_test_setup_teardown(a_subnet_has_its_own_address_and_its_broadcast,
						set_up, tear_down),
		cmocka_unit_test_setup_teardown(routes_share_a_gateway_and_give_it_back, set_up,
						tear_down),
	};

	return cmocka_run_group_tests(tests, start_eal, NULL);
}
