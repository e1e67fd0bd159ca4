#include "dice.h"
#include "flow/wheel.h"
#include "unit.h"

enum {
	SESSIONS = 200,
	START_MS = 5000000,
	TURN_MS = TP_WHEEL_SLOTS * TP_WHEEL_TICK_MS,
};

static struct tp_wheel wheel;
static struct tp_session sessions[SESSIONS + 1];

static int set_up(void **state UNUSED)
{
	memset(&wheel, 0, sizeof(wheel));
	return (int)tp_wheel_due(&wheel, START_MS);
}

static void no_timer_is_early_or_more_than_a_tick_late(void **state UNUSED)
{
	uint64_t due_ms[SESSIONS + 1] = {0};
	unsigned fired = 0;

	for (uint64_t now_ms = START_MS; now_ms < START_MS + 3 * TURN_MS;
	     now_ms += roll_below(400)) {
		for (tp_session_id id; (id = tp_wheel_due(&wheel, now_ms)) != 0; fired++) {
			assert_in_range(due_ms[id], 1, now_ms);
			tp_wheel_remove(&wheel, sessions, id);
			due_ms[id] = 0;
		}
		for (tp_session_id id = 1; id <= SESSIONS; id++)
			assert_true(due_ms[id] == 0 || due_ms[id] + TP_WHEEL_TICK_MS > now_ms);

		tp_session_id id = 1 + roll_below(SESSIONS);
		uint64_t wanted_ms = now_ms + roll_below(100000);

		if (due_ms[id] == 0) {
			tp_wheel_add(&wheel, sessions, id, wanted_ms);
			due_ms[id] = wanted_ms;
		} else if (roll_below(2) == 0) {
			tp_wheel_hasten(&wheel, sessions, id, wanted_ms);
			due_ms[id] = RTE_MIN(due_ms[id], wanted_ms);
		} else {
			tp_wheel_remove(&wheel, sessions, id);
			due_ms[id] = 0;
		}
	}
	assert_true(fired > 1000);
}

static void a_timer_past_the_wheels_end_comes_after_one_turn(void **state UNUSED)
{
	tp_wheel_add(&wheel, sessions, 1, START_MS + 10 * TURN_MS + 1000);
	assert_int_equal(tp_wheel_due(&wheel, START_MS + TURN_MS - TP_WHEEL_TICK_MS), 0);
	assert_int_equal(tp_wheel_due(&wheel, START_MS + TURN_MS), 1);
}

static void a_leap_in_time_finds_every_timer(void **state UNUSED)
{
	unsigned fired = 0;

	for (tp_session_id id = 1; id <= SESSIONS; id++)
		tp_wheel_add(&wheel, sessions, id, START_MS + roll_below(TURN_MS));
	for (tp_session_id id; (id = tp_wheel_due(&wheel, UINT64_C(1) << 60)) != 0; fired++)
		tp_wheel_remove(&wheel, sessions, id);
	assert_int_equal(fired, SESSIONS);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(no_timer_is_early_or_more_than_a_tick_late, set_up,
						NULL),
		cmocka_unit_test_setup_teardown(a_timer_past_the_wheels_end_comes_after_one_turn,
						set_up, NULL),
		cmocka_unit_test_setup_teardown(a_leap_in_time_finds_every_timer, set_up, NULL),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
