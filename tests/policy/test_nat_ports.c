#include "config/fixture.h"
#include "dice.h"
#include "eal.h"
#include "policy/nat_ports.h"

enum {
	FIRST_PORT = 2000,
	PORTS = 100,
	ADDRESSES = 3,
	CHOICES = PORTS * ADDRESSES,
};

static struct tp_config *config;
static struct tp_nat nat;
static struct tp_table table;
static struct tp_nat_exhaustion exhaustion;
static tp_session_id newest;

static int set_up(void **state UNUSED)
{
	struct tp_hash_secret secret = tp_hash_secret_from(1);

	config = load_document(document_with(
		"'nat': {'pools': {'p': {'addresses': ['203.0.113.8/31', '203.0.113.20',"
		" '2001:db9::8/127', '2001:db9::20']}}}"));
	tp_nat_build(&nat, &config->nat);
	memset(&exhaustion, 0, sizeof(exhaustion));
	newest = 0;
	return tp_table_init(&table, 4 * CHOICES, &secret, 0) && tp_table_enable_ipv6(&table) ? 0
											      : -1;
}

static int tear_down(void **state UNUSED)
{
	tp_table_clear(&table);
	tp_nat_clear(&nat);
	tp_config_free(config);
	return 0;
}

/* Asks for the pool's second address and FIRST_PORT. Returns the number of the address that it got,
 * times PORTS, plus that of the port; or CHOICES if none is free. */
static unsigned reserve(enum tp_family family, unsigned server, uint32_t port_count)
{
	const struct tp_nat_pool *pool = &nat.pools[0][family];
	struct tp_nat_choices choices = {pool, 1, port_count, FIRST_PORT};
	struct tp_endpoints ends = {
		{server, family}, {tp_nat_pool_address(pool, 1), family}, 80, FIRST_PORT};
	struct tp_tuple reply = {0};
	unsigned number = 0;

	tp_tuple_from_endpoints(&reply, &ends, IPPROTO_TCP, 0);
	if (!tp_nat_reserve(&table, &exhaustion, &choices, tp_wing_of(newest + 1, TP_TO_CLIENT),
			    &reply))
		return CHOICES;
	assert_int_equal(tp_table_find(&table, &reply, tp_table_hash(&table, &reply)),
			 tp_wing_of(++newest, TP_TO_CLIENT));
	tp_tuple_to_endpoints(&reply, &ends);
	while (number < ADDRESSES && tp_nat_pool_address(pool, number) != ends.destination.value)
		number++;
	assert_in_range(number, 0, ADDRESSES - 1);
	assert_in_range(ends.destination_port, FIRST_PORT, FIRST_PORT + PORTS - 1);
	return number * PORTS + ends.destination_port - FIRST_PORT;
}

static void release(tp_session_id id)
{
	struct tp_tuple reply;

	tp_wing_tuple(&table, tp_wing_of(id, TP_TO_CLIENT), &reply);
	tp_table_remove(&table, tp_wing_of(id, TP_TO_CLIENT));
	tp_nat_released(&table, &exhaustion, &reply);
}

static void one_port_serves_many_destinations(void **state UNUSED)
{
	for (unsigned server = 1; server <= CHOICES; server++)
		assert_int_equal(reserve(TP_IPV4, server, PORTS), PORTS);
}

static void every_port_of_an_address_is_given_once_before_the_next_address(void **state UNUSED)
{
	for (enum tp_family family = 0; family < TP_FAMILIES; family++) {
		bool is_taken[CHOICES] = {0};

		for (unsigned i = 0; i < CHOICES; i++) {
			unsigned choice = reserve(family, 1, PORTS);

			assert_int_equal(choice / PORTS, (1 + i / PORTS) % ADDRESSES);
			assert_false(is_taken[choice]);
			is_taken[choice] = true;
		}
		assert_int_equal(reserve(family, 1, PORTS), CHOICES);
		assert_int_equal(reserve(family, 2, PORTS), PORTS);
	}
}

static void ports_freed_in_a_full_pool_are_all_found_again(void **state UNUSED)
{
	unsigned choices[CHOICES], order[CHOICES];

	for (unsigned i = 0; i < CHOICES; i++)
		choices[i] = reserve(TP_IPV4, 1, PORTS);
	roll_order(order, CHOICES);
	for (unsigned first = 0, count = 1; first + count <= CHOICES; first += count++) {
		bool is_free[CHOICES + 1] = {0};

		assert_int_equal(reserve(TP_IPV4, 1, PORTS), CHOICES);
		for (unsigned i = first; i < first + count; i++) {
			release(order[i] + 1);
			is_free[choices[order[i]]] = true;
		}
		for (unsigned i = 0; i < count; i++)
			assert_true(is_free[reserve(TP_IPV4, 1, PORTS)]);
	}
}

static void a_full_range_does_not_hide_a_wider_one(void **state UNUSED)
{
	while (reserve(TP_IPV4, 1, PORTS - 1) != CHOICES)
		continue;
	assert_int_equal(reserve(TP_IPV4, 1, PORTS), 2 * PORTS - 1);
}

static void without_port_translation_a_clash_takes_the_next_address(void **state UNUSED)
{
	const unsigned expected[] = {PORTS, 2 * PORTS, 0, CHOICES};

	for (unsigned i = 0; i < RTE_DIM(expected); i++)
		assert_int_equal(reserve(TP_IPV4, 1, 0), expected[i]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(one_port_serves_many_destinations, set_up,
						tear_down),
		cmocka_unit_test_setup_teardown(
			every_port_of_an_address_is_given_once_before_the_next_address, set_up,
			tear_down),
		cmocka_unit_test_setup_teardown(ports_freed_in_a_full_pool_are_all_found_again,
						set_up, tear_down),
		cmocka_unit_test_setup_teardown(a_full_range_does_not_hide_a_wider_one, set_up,
						tear_down),
		cmocka_unit_test_setup_teardown(
			without_port_translation_a_clash_takes_the_next_address, set_up, tear_down),
	};

	return cmocka_run_group_tests(tests, start_eal, NULL);
}
