/* A wire between two cables whose links take seconds to come up. */
#include "unit.h"

#include "pipeline/links/mirror.h"

enum {
	STEP_MS = 10,
	NEGOTIATION_MS = 3000,
};

static struct cable {
	struct tp_mirror_end end;
	bool is_plugged;
	unsigned whole_ms, holds;
} cables[2];
static uint64_t now_ms;

static bool is_up(const struct cable *cable)
{
	return cable->whole_ms >= NEGOTIATION_MS;
}

static void run_for(uint64_t ms)
{
	for (uint64_t end = now_ms + ms; now_ms < end; now_ms += STEP_MS) {
		bool was_held[2];

		for (unsigned i = 0; i < 2; i++) {
			was_held[i] = cables[i].end.is_held;
			cables[i].whole_ms = cables[i].is_plugged && !was_held[i]
						     ? cables[i].whole_ms + STEP_MS
						     : 0;
		}
		tp_mirror_decide((struct tp_mirror_end *[]){&cables[0].end, &cables[1].end},
				 (bool[]){is_up(&cables[0]), is_up(&cables[1])}, now_ms);
		for (unsigned i = 0; i < 2; i++)
			cables[i].holds += cables[i].end.is_held && !was_held[i];
	}
}

static int begin(UNUSED void **state)
{
	cables[0] = cables[1] = (struct cable){.is_plugged = true, .whole_ms = NEGOTIATION_MS};
	return 0;
}

static void an_end_that_is_negotiating_does_not_take_the_other_down(UNUSED void **state)
{
	for (unsigned lost = 0; lost < 2; lost++) {
		cables[lost].is_plugged = false;
		run_for(STEP_MS);
		assert_true(cables[!lost].end.is_held);
		run_for(60000);
		cables[lost].is_plugged = true;
		run_for(2 * NEGOTIATION_MS + STEP_MS);
		assert_true(is_up(&cables[0]) && is_up(&cables[1]));
	}
	assert_true(cables[0].holds == 1 && cables[1].holds == 1);
}

static void a_cable_that_was_pulled_while_it_was_held_is_noticed(UNUSED void **state)
{
	cables[0].is_plugged = false;
	run_for(1000);
	cables[0].is_plugged = true;
	cables[1].is_plugged = false;
	run_for(NEGOTIATION_MS + TP_MIRROR_PATIENCE_MS + STEP_MS);
	assert_true(cables[0].end.is_held && !cables[1].end.is_held);
	cables[1].is_plugged = true;
	run_for(2 * NEGOTIATION_MS + STEP_MS);
	assert_true(is_up(&cables[0]) && is_up(&cables[1]));
}

static void two_held_ends_that_a_commit_joins_come_up(UNUSED void **state)
{
	cables[0].end.is_held = cables[1].end.is_held = true;
	run_for(3 * NEGOTIATION_MS);
	assert_true(is_up(&cables[0]) && is_up(&cables[1]));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup(an_end_that_is_negotiating_does_not_take_the_other_down,
				       begin),
		cmocka_unit_test_setup(a_cable_that_was_pulled_while_it_was_held_is_noticed, begin),
		cmocka_unit_test_setup(two_held_ends_that_a_commit_joins_come_up, begin),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
