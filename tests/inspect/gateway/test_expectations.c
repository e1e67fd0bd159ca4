/* The table of expected connections, and the public ports that it hands out. */
#include "inspect/gateway/expectations.h"
#include "unit.h"

#include <netinet/in.h>
#include <pthread.h>

enum {
	CAPACITY = 16,
	PEER = 1,
	PUBLIC_ADDRESS = 2,
	DEADLINE_MS = 1000,
	FORWARDED_PORT = 8080,
};

static struct tp_expectations *table;
static uint64_t open_until_ms;
static struct tp_promise promises[TP_MOST_ADJACENT_PORTS];

static int create(UNUSED void **state)
{
	struct tp_hash_secret secret = tp_hash_secret_from(1);

	open_until_ms = 0;
	table = tp_expectations_create(CAPACITY, &secret, &open_until_ms);
	return 0;
}

static int destroy(UNUSED void **state)
{
	tp_expectations_destroy(table);
	return 0;
}

static bool is_spare(UNUSED const void *context, const struct tp_expectation *candidate)
{
	return candidate->original.destination_port != FORWARDED_PORT;
}

static struct tp_endpoints from_peer(unsigned host, uint16_t port)
{
	return (struct tp_endpoints){{PEER, TP_IPV4}, {host, TP_IPV4}, 0, port};
}

/* `choices` public ports from 8000 on. */
static uint16_t expect(unsigned host, uint16_t port, unsigned count, uint32_t choices,
		       uint64_t now_ms)
{
	struct tp_expectation wish = {from_peer(PUBLIC_ADDRESS, port), from_peer(host, port),
				      .deadline_ms = now_ms + DEADLINE_MS, .protocol = IPPROTO_UDP};
	struct tp_public_ports ports = {choices, 8000, NULL, is_spare};

	return tp_expect(table, &wish, count, &ports, now_ms, promises);
}

static bool arrive(uint16_t port, uint64_t now_ms, struct tp_claim *claim)
{
	struct tp_endpoints flow = from_peer(PUBLIC_ADDRESS, port);
	struct tp_expectation found;

	return tp_expectations_claim(table, &flow, IPPROTO_UDP, 0, now_ms, claim, &found);
}

static void an_entry_is_claimed_once_and_in_time(UNUSED void **state)
{
	struct tp_claim claim, other;

	assert_int_equal(expect(10, 8000, 1, 0, 0), 8000);
	assert_int_equal(open_until_ms, DEADLINE_MS);
	assert_false(arrive(8000, DEADLINE_MS, &claim));
	assert_true(arrive(8000, DEADLINE_MS - 1, &claim));
	assert_int_equal(open_until_ms, 0);
	assert_false(arrive(8000, 0, &other));
	tp_expectations_release(table, claim, true);
	assert_int_equal(open_until_ms, DEADLINE_MS);
	assert_true(arrive(8000, 0, &claim));
	tp_expectations_release(table, claim, false);
	assert_false(arrive(8000, 0, &claim));
}

static void only_the_latest_promise_withdraws_it(UNUSED void **state)
{
	struct tp_claim claim;

	expect(10, 8000, 1, 0, 0);

	struct tp_promise stale = promises[0];

	expect(10, 8000, 1, 0, 0);
	tp_promise_withdraw(table, stale);
	assert_true(arrive(8000, 0, &claim));
	tp_promise_withdraw(table, promises[0]);
	tp_expectations_release(table, claim, true);
	assert_false(arrive(8000, 0, &claim));
	assert_int_equal(open_until_ms, 0);
}

static void a_public_port_has_one_listener(UNUSED void **state)
{
	struct tp_claim claim;

	assert_int_equal(expect(10, 8000, 2, 4, 0), 8000);
	assert_int_equal(expect(11, 8000, 2, 4, 0), 8002);
	assert_int_equal(expect(11, 8000, 2, 4, 1), 8002);
	assert_int_equal(expect(12, 8000, 1, 4, 1), 0);
	assert_true(arrive(8000, 1, &claim));
	assert_int_equal(expect(12, 8000, 1, 0, 2 * (uint64_t)DEADLINE_MS), 0);
	tp_expectations_release(table, claim, false);
	assert_int_equal(expect(12, 8000, 1, 0, 2 * (uint64_t)DEADLINE_MS), 8000);
}

static void a_forwarded_port_is_left_to_its_rule(UNUSED void **state)
{
	uint16_t port = expect(10, FORWARDED_PORT, 1, 100, 0);

	assert_in_range(port, 8000, 8099);
	assert_int_not_equal(port, FORWARDED_PORT);
}

static void a_full_table_takes_more_once_entries_expire(UNUSED void **state)
{
	for (uint64_t now_ms = 0; now_ms < 3 * (uint64_t)DEADLINE_MS; now_ms += DEADLINE_MS)
		for (unsigned i = 0; i <= CAPACITY; i++)
			assert_int_equal(expect(10, 1 + now_ms + i, 1, 0, now_ms) != 0,
					 i < CAPACITY);
}

static void *race(void *won)
{
	struct tp_claim claim;

	for (unsigned i = 0; i < CAPACITY; i++)
		*(unsigned *)won += arrive(8000 + i, 0, &claim);
	return NULL;
}

static void of_two_cores_one_gets_each_entry(UNUSED void **state)
{
	unsigned won[2] = {0};
	pthread_t rival;

	for (unsigned i = 0; i < CAPACITY; i++)
		expect(10, 8000 + i, 1, 0, 0);
	assert_int_equal(pthread_create(&rival, NULL, race, &won[0]), 0);
	race(&won[1]);
	pthread_join(rival, NULL);
	assert_int_equal(won[0] + won[1], CAPACITY);
}

#define TABLE_TEST(test) cmocka_unit_test_setup_teardown(test, create, destroy)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TABLE_TEST(an_entry_is_claimed_once_and_in_time),
		TABLE_TEST(only_the_latest_promise_withdraws_it),
		TABLE_TEST(a_public_port_has_one_listener),
		TABLE_TEST(a_forwarded_port_is_left_to_its_rule),
		TABLE_TEST(a_full_table_takes_more_once_entries_expire),
		TABLE_TEST(of_two_cores_one_gets_each_entry),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
