#include "eal.h"
#include "net/interface.h"
#include "net/neighbors.h"
#include "unit.h"

enum {
	INTERFACE = 3,
	STEP_MS = 100,
	TRUSTED_MS = 30000,
};

static const struct tp_address address = {0xc0000209, TP_IPV4};
static const struct tp_mac first_mac = {{2, 0, 0, 0, 0, 1}}, second_mac = {{2, 0, 0, 0, 0, 2}};
static struct tp_neighbors *neighbors;
static tp_hop_id hop;
static uint64_t now_ms;

static int set_up(void **state UNUSED)
{
	struct tp_hash_secret secret = tp_hash_secret_from(1);

	now_ms = 1000;
	neighbors = tp_neighbors_create(2, &secret, false);
	hop = tp_neighbors_acquire(neighbors, 0, INTERFACE, address);
	return 0;
}

static int tear_down(void **state UNUSED)
{
	tp_neighbors_destroy(neighbors);
	return 0;
}

/* Returns how many probes that time called for. */
static unsigned pass_time(uint64_t span_ms)
{
	struct tp_neighbor_probe probes[4];
	unsigned count = 0;

	for (; span_ms > 0; span_ms -= STEP_MS) {
		now_ms += STEP_MS;
		count += tp_neighbors_tend(neighbors, now_ms, probes, RTE_DIM(probes));
	}
	return count;
}

static void hear(struct tp_mac mac, bool overrides)
{
	tp_neighbors_learn(neighbors, INTERFACE, address, mac, overrides, now_ms);
}

static bool is_at(struct tp_mac mac)
{
	return neighbors->hops[hop] & TP_HOP_RESOLVED &&
	       memcmp(&neighbors->hops[hop], &mac, sizeof(mac)) == 0;
}

static void a_next_hop_is_one_address_on_one_interface(void **state UNUSED)
{
	struct tp_address as_ipv6 = {address.value, TP_IPV6};

	assert_int_equal(tp_hop_interface(neighbors->hops[hop]), INTERFACE);
	assert_int_equal(tp_neighbors_acquire(neighbors, 1, INTERFACE, address), hop);
	assert_int_not_equal(tp_neighbors_acquire(neighbors, 1, INTERFACE + 1, address), hop);
	assert_int_not_equal(tp_neighbors_acquire(neighbors, 1, INTERFACE, as_ipv6), hop);
}

static void a_silent_neighbor_is_asked_three_times(void **state UNUSED)
{
	struct tp_neighbor_probe probe;

	assert_int_equal(pass_time(5000), 0);
	assert_true(tp_neighbors_want(neighbors, hop, now_ms, &probe));
	assert_true(probe.interface == INTERFACE && tp_address_equal(probe.address, address));
	assert_false(tp_neighbors_want(neighbors, hop, now_ms, &probe));
	assert_int_equal(pass_time(10000), 2);
}

static void a_neighbor_stays_usable_while_it_is_asked_again(void **state UNUSED)
{
	for (unsigned round = 0; round < 3; round++) {
		hear(first_mac, true);
		assert_int_equal(pass_time(TRUSTED_MS - STEP_MS), 0);
		assert_int_equal(pass_time(TP_NEIGHBOR_PATIENCE_MS), 3);
		assert_true(is_at(first_mac));
	}
	pass_time(STEP_MS);
	assert_false(neighbors->hops[hop] & TP_HOP_RESOLVED);
}

static void only_an_overriding_answer_replaces_an_address(void **state UNUSED)
{
	hear(first_mac, false);
	hear(second_mac, false);
	assert_true(is_at(first_mac));
	hear(second_mac, true);
	assert_true(is_at(second_mac));
}

static void a_static_address_is_never_replaced_or_asked_for(void **state UNUSED)
{
	tp_neighbors_fix(neighbors, hop, first_mac);
	hear(second_mac, true);
	assert_int_equal(pass_time(3 * TRUSTED_MS), 0);
	assert_true(is_at(first_mac));
}

static void an_unused_neighbor_is_forgotten_once_it_is_stale(void **state UNUSED)
{
	hear(first_mac, true);
	for (unsigned round = 0; round < 2; round++) {
		tp_neighbors_release(neighbors, 0, hop);
		assert_int_equal(pass_time(TRUSTED_MS * 2 / 3), 0);
		hop = tp_neighbors_acquire(neighbors, 0, INTERFACE, address);
		assert_int_equal(is_at(first_mac), round == 0);
	}
}

static tp_hop_id acquire_number(unsigned number)
{
	return tp_neighbors_acquire(neighbors, 1, 0, (struct tp_address){number, TP_IPV6});
}

static void a_full_table_refuses_strangers_until_one_is_forgotten(void **state UNUSED)
{
	for (unsigned number = 2; number <= TP_MAX_HOPS - TP_RESERVED_HOPS; number++) {
		tp_hop_id added = acquire_number(number);

		assert_int_not_equal(added, TP_NO_HOP);
		tp_neighbors_fix(neighbors, added, first_mac);
	}
	assert_int_equal(acquire_number(0), TP_NO_HOP);
	assert_int_equal(tp_neighbors_acquire(neighbors, 1, INTERFACE, address), hop);
	for (unsigned holder = 0; holder < 2; holder++) {
		tp_neighbors_release(neighbors, holder, hop);
		pass_time(1100 * STEP_MS); /* Two rounds of the whole table. */
		assert_int_equal(acquire_number(0) == TP_NO_HOP, holder == 0);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(a_next_hop_is_one_address_on_one_interface, set_up,
						tear_down),
		cmocka_unit_test_setup_teardown(a_silent_neighbor_is_asked_three_times, set_up,
						tear_down),
		cmocka_unit_test_setup_teardown(a_neighbor_stays_usable_while_it_is_asked_again,
						set_up, tear_down),
		cmocka_unit_test_setup_teardown(only_an_overriding_answer_replaces_an_address,
						set_up, tear_down),
		cmocka_unit_test_setup_teardown(a_static_address_is_never_replaced_or_asked_for,
						set_up, tear_down),
		cmocka_unit_test_setup_teardown(an_unused_neighbor_is_forgotten_once_it_is_stale,
						set_up, tear_down),
		cmocka_unit_test_setup_teardown(
			a_full_table_refuses_strangers_until_one_is_forgotten, set_up, tear_down),
	};

	return cmocka_run_group_tests(tests, start_eal, NULL);
}
