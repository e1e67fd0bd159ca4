#include "base/heap.h"
#include "eal.h"
#include "flow/keeper.h"
#include "unit.h"

#include <stdlib.h>

enum {
	CAPACITY = 3000, /* Enough that keepers take a stock at first. */
	READER = 0,
	UDP_MS = 120000,
};

static const struct tp_flow_config flow = {.timeouts_s[TP_TIMEOUT_UDP] = UDP_MS / 1000};
static struct tp_table table;
static struct tp_keeper keeper, other;
static uint64_t now_ms;

/* Returns how many sessions ended. */
static unsigned pass_time(uint64_t span_ms)
{
	unsigned ended = 0;

	now_ms += span_ms;
	for (tp_session_id id; (id = tp_wheel_due(&keeper.wheel, now_ms)) != 0;) {
		if (tp_keeper_check_timer(&keeper, id, &flow, now_ms)) {
			tp_keeper_end(&keeper, id);
			ended++;
		}
	}
	return ended;
}

static int set_up(void **state UNUSED)
{
	struct tp_hash_secret secret = tp_hash_secret_from(1);
	struct rte_rcu_qsbr *readers = tp_allocate_lines(rte_rcu_qsbr_get_memsize(1));

	rte_rcu_qsbr_init(readers, 1);
	rte_rcu_qsbr_thread_register(readers, READER);
	keeper = other = (struct tp_keeper){.table = &table, .readers = readers};
	now_ms = 0;
	pass_time(1000000);
	return tp_table_init(&table, CAPACITY, &secret, 0) ? 0 : -1;
}

static int tear_down(void **state UNUSED)
{
	free(keeper.readers);
	tp_table_clear(&table);
	return 0;
}

static struct tp_tuple key_of(tp_wing_id wing)
{
	struct tp_tuple tuple = {0};

	tp_key_set(&tuple.key, wing, 0, 0, IPPROTO_UDP, 0);
	return tuple;
}

static bool is_found(tp_wing_id wing)
{
	struct tp_tuple tuple = key_of(wing);

	return tp_table_find(&table, &tuple, tp_table_hash(&table, &tuple)) == wing;
}

static bool is_express(tp_session_id id, enum tp_direction direction)
{
	return table.wings[tp_wing_of(id, direction)].flags & TP_WING_EXPRESS;
}

static tp_session_id open_session(uint32_t timeout_s)
{
	tp_session_id id = tp_keeper_take(&keeper);

	for (tp_wing_id wing = tp_wing_of(id, TP_TO_SERVER); tp_session_of(wing) == id; wing++) {
		struct tp_tuple tuple = key_of(wing);

		assert_true(tp_table_insert(&table, wing, &tuple, tp_table_hash(&table, &tuple)));
	}
	table.sessions[id].timeout_s = timeout_s;
	tp_keeper_start(&keeper, id, &flow, now_ms);
	return id;
}

static unsigned take_all(void)
{
	unsigned count = 0;

	while (tp_keeper_take(&keeper) != 0)
		count++;
	return count;
}

static void one_core_can_have_every_session_that_another_does_not_use(void **state UNUSED)
{
	assert_int_not_equal(tp_keeper_take(&other), 0);

	unsigned count = take_all();

	tp_keeper_recycle(&other);
	assert_int_equal(count + take_all(), CAPACITY - 1);
	assert_int_equal(tp_keeper_take(&other), 0);
}

static void each_ended_session_waits_for_a_grace_period_of_its_own(void **state UNUSED)
{
	tp_session_id ids[] = {open_session(0), open_session(0)};

	take_all();
	rte_rcu_qsbr_thread_online(keeper.readers, READER);
	for (unsigned i = 0; i < 2; i++) {
		tp_keeper_end(&keeper, ids[i]);
		assert_true(tp_keeper_recycle(&keeper));
	}
	for (unsigned i = 0; i < 2; i++) {
		assert_true(tp_keeper_recycle(&keeper));
		assert_int_equal(tp_keeper_take(&keeper), 0);
		rte_rcu_qsbr_quiescent(keeper.readers, READER);
		tp_keeper_recycle(&keeper);
		assert_int_equal(tp_keeper_take(&keeper), ids[i]);
	}
}

static void expiry_gives_back_a_whole_table(void **state UNUSED)
{
	for (unsigned i = 0; i < CAPACITY; i++)
		open_session(0);
	assert_int_equal(pass_time(UDP_MS + TP_WHEEL_TICK_MS), CAPACITY);
	while (tp_keeper_recycle(&keeper))
		continue;
	assert_int_equal(take_all(), CAPACITY);
}

static void an_ended_session_is_neither_found_nor_express_nor_timed(void **state UNUSED)
{
	tp_session_id id = open_session(0);

	tp_keeper_end(&keeper, id);
	for (unsigned direction = 0; direction < TP_DIRECTIONS; direction++)
		assert_false(is_found(tp_wing_of(id, direction)) || is_express(id, direction));
	assert_int_equal(pass_time(2 * UDP_MS), 0);
}

static void a_wing_is_express_while_nothing_holds_it(void **state UNUSED)
{
	tp_session_id id = open_session(0);

	for (unsigned held = 0; held < 16; held++) {
		unsigned by_policy = held / 4, by_tcp = held % 4;

		table.sessions[id].holds =
			TP_HOLD(TP_HELD_BY_POLICY, by_policy) | TP_HOLD(TP_HELD_BY_TCP, by_tcp);
		tp_session_set_flags(&table.sessions[id],
				     &table.wings[tp_wing_of(id, TP_TO_SERVER)]);
		for (unsigned direction = 0; direction < TP_DIRECTIONS; direction++)
			assert_int_equal(is_express(id, direction),
					 !((by_policy | by_tcp) & 1 << direction));
	}
}

static void a_packet_either_way_earns_a_whole_timeout(void **state UNUSED)
{
	tp_session_id id = open_session(0);

	for (unsigned i = 0; i < 4; i++) {
		tp_wing_count(&table, &table.wings[tp_wing_of(id, i % TP_DIRECTIONS)], 100, now_ms);
		assert_int_equal(pass_time(UDP_MS - 1), 0);
	}
	assert_int_equal(pass_time(1 + TP_WHEEL_TICK_MS), 1);
}

static void the_longest_timeout_holds_while_the_stamps_wrap(void **state UNUSED)
{
	pass_time(UINT32_MAX - now_ms - 5000);
	open_session(TP_MAX_TIMEOUT_S);
	for (unsigned second = 100; second < TP_MAX_TIMEOUT_S; second += 100)
		assert_int_equal(pass_time(100000), 0);
	assert_int_equal(pass_time(100000 + TP_WHEEL_TICK_MS), 1);
}

static void a_one_way_flow_expires_after_a_month_of_traffic(void **state UNUSED)
{
	tp_session_id id = open_session(0);

	for (unsigned minute = 0; minute < 30 * 24 * 60; minute++) {
		assert_int_equal(pass_time(60000), 0);
		tp_wing_count(&table, &table.wings[tp_wing_of(id, TP_TO_SERVER)], 100, now_ms);
	}
	assert_int_equal(pass_time(UDP_MS + TP_WHEEL_TICK_MS), 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(
			one_core_can_have_every_session_that_another_does_not_use, set_up,
			tear_down),
		cmocka_unit_test_setup_teardown(
			each_ended_session_waits_for_a_grace_period_of_its_own, set_up, tear_down),
		cmocka_unit_test_setup_teardown(expiry_gives_back_a_whole_table, set_up, tear_down),
		cmocka_unit_test_setup_teardown(
			an_ended_session_is_neither_found_nor_express_nor_timed, set_up, tear_down),
		cmocka_unit_test_setup_teardown(a_wing_is_express_while_nothing_holds_it, set_up,
						tear_down),
		cmocka_unit_test_setup_teardown(a_packet_either_way_earns_a_whole_timeout, set_up,
						tear_down),
		cmocka_unit_test_setup_teardown(the_longest_timeout_holds_while_the_stamps_wrap,
						set_up, tear_down),
		cmocka_unit_test_setup_teardown(a_one_way_flow_expires_after_a_month_of_traffic,
						set_up, tear_down),
	};

	return cmocka_run_group_tests(tests, start_eal, NULL);
}
