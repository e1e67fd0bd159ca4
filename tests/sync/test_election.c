/* Two members on a simulated network, which loses, delays and parts, and lets them freeze and die.
 */
#include "base/hash.h"
#include "sync/damper.h"
#include "sync/election.h"
#include "unit.h"

#include <string.h>

enum {
	BEAT_MS = 5,
	DEAD_MS = 30,
	CATCHING_UP_MS = 100,
	UNDER_WAY = 256,
	A = 0,
	B = 1,
};

struct letter {
	struct tp_ballot ballot;
	uint64_t number, due_ms; /* A number of 0 is no letter. */
};

struct member {
	struct tp_election election;
	bool is_dead, is_frozen, is_deaf;
	uint64_t sent_ms, latest_heard, following_since_ms;
	uint8_t sent_stance;
	struct letter inbox[UNDER_WAY];
};

struct world {
	struct member members[2];
	struct tp_election_rules rules;
	uint64_t now_ms, draws, letters;
	unsigned loss_percent, most_delay_ms;
};

static unsigned below(struct world *world, unsigned limit)
{
	return tp_hash_pick(tp_scatter(++world->draws), limit);
}

static void boot(struct world *world, unsigned which)
{
	struct member *member = &world->members[which];
	uint8_t priority = member->election.own.priority;

	*member = (struct member){.is_deaf = member->is_deaf, .following_since_ms = world->now_ms};
	tp_election_start(&member->election, which + 1, world->rules, world->now_ms);
	member->election.own.priority = priority;
}

static void post(struct world *world, unsigned from, struct tp_ballot ballot)
{
	struct member *receiver = &world->members[!from];

	world->letters++;
	if (!receiver->is_deaf && below(world, 100) >= world->loss_percent)
		receiver->inbox[world->letters % UNDER_WAY] =
			(struct letter){ballot, world->letters,
					world->now_ms + below(world, world->most_delay_ms + 1)};
}

static void kill_member(struct world *world, unsigned which)
{
	post(world, which, (struct tp_ballot){.has_ended = true});
	world->members[which].is_dead = true;
}

static enum tp_stance stance_of(const struct world *world, unsigned which)
{
	return world->members[which].election.own.stance;
}

/* As a beacon does, it passes on only what is newer than all before. */
static void read_letters(struct world *world, unsigned which)
{
	struct member *member = &world->members[which];

	for (struct letter *letter = member->inbox; letter < member->inbox + UNDER_WAY; letter++) {
		if (letter->number <= member->latest_heard || letter->due_ms > world->now_ms)
			continue;
		member->latest_heard = letter->number;
		tp_election_hear(&member->election, !which + 1, &letter->ballot, world->now_ms);
	}
}

static void replicate(struct world *world, unsigned which)
{
	struct member *member = &world->members[which];
	struct tp_ballot *own = &member->election.own;
	const struct member *peer = &world->members[!which];

	if (own->stance != TP_STANCE_STANDBY || stance_of(world, !which) == TP_STANCE_STANDBY ||
	    peer->is_dead || peer->is_frozen || member->is_deaf) {
		member->following_since_ms = world->now_ms;
		if (own->table == TP_TABLE_IN_STEP || own->stance != TP_STANCE_STANDBY)
			own->table = TP_TABLE_STALE;
	} else if (world->now_ms >= member->following_since_ms + CATCHING_UP_MS) {
		own->table = TP_TABLE_IN_STEP;
	}
}

static void run(struct world *world, unsigned ms)
{
	for (; ms > 0; ms--) {
		world->now_ms++;
		for (unsigned which = A; which <= B; which++) {
			struct member *member = &world->members[which];

			if (member->is_dead || member->is_frozen)
				continue;
			read_letters(world, which);
			replicate(world, which);
			tp_election_step(&member->election, world->now_ms);
			if (world->now_ms < member->sent_ms + BEAT_MS &&
			    member->sent_stance == stance_of(world, which))
				continue;
			member->sent_ms = world->now_ms;
			member->sent_stance = stance_of(world, which);
			post(world, which, member->election.own);
		}
	}
}

static void assert_master(const struct world *world, unsigned which, enum tp_cause cause)
{
	assert_int_equal(stance_of(world, which), TP_STANCE_MASTER);
	assert_string_equal(tp_cause_name(world->members[which].election.own.cause),
			    tp_cause_name(cause));
}

/* A has the higher priority. */
static void begin(struct world *world)
{
	*world = (struct world){.rules = {2, DEAD_MS, false, 1000}, .now_ms = 1};
	world->members[A].election.own.priority = 200;
	boot(world, A);
	boot(world, B);
	run(world, 500);
	assert_master(world, A, TP_CAUSE_NO_MASTER);
	assert_int_equal(stance_of(world, B), TP_STANCE_STANDBY);
}

static void a_member_alone_listens_before_it_takes_over(UNUSED void **state)
{
	struct world world;

	begin(&world);
	world.members[B].is_dead = true;
	boot(&world, A);
	run(&world, TP_LISTENING_MS - 1);
	assert_int_equal(stance_of(&world, A), TP_STANCE_STANDBY);
	run(&world, 1);
	assert_master(&world, A, TP_CAUSE_NO_MASTER);
}

static void a_death_is_acted_on_at_once_and_a_return_changes_nothing(UNUSED void **state)
{
	struct world world;

	begin(&world);
	kill_member(&world, A);
	run(&world, 1);
	assert_master(&world, B, TP_CAUSE_DEATH);
	boot(&world, A);
	run(&world, 5000);
	assert_master(&world, B, TP_CAUSE_DEATH);
}

static void a_frozen_master_yields_and_the_winner_announces_again(UNUSED void **state)
{
	struct world world;

	begin(&world);
	world.members[A].is_frozen = true;
	run(&world, DEAD_MS + 1);
	assert_master(&world, B, TP_CAUSE_SILENCE);

	uint64_t claims = world.members[B].election.claims;

	world.members[A].is_frozen = false;
	run(&world, TP_LINGERING_MS + 2 * BEAT_MS);
	assert_int_equal(stance_of(&world, A), TP_STANCE_STANDBY);
	assert_master(&world, B, TP_CAUSE_SILENCE);
	assert_true(world.members[B].election.claims > claims);
}

static void a_standby_that_was_cut_off_does_not_depose_the_master(UNUSED void **state)
{
	struct world world;

	begin(&world);
	world.members[A].is_deaf = world.members[B].is_deaf = true;
	world.members[B].election.own.faults = 2;
	run(&world, 500);
	assert_master(&world, B, TP_CAUSE_SILENCE);
	world.members[A].is_deaf = world.members[B].is_deaf = false;
	run(&world, 500);
	assert_master(&world, A, TP_CAUSE_NO_MASTER);
	assert_int_equal(stance_of(&world, B), TP_STANCE_STANDBY);
}

static void the_longer_of_two_dead_times_counts(UNUSED void **state)
{
	struct world world;

	begin(&world);
	world.members[A].election.rules.dead_ms = 300;
	run(&world, BEAT_MS + 1);
	world.members[A].is_frozen = true;
	run(&world, 250);
	assert_int_equal(stance_of(&world, B), TP_STANCE_STANDBY);
	run(&world, 60);
	assert_master(&world, B, TP_CAUSE_SILENCE);
}

static void a_pause_of_both_is_no_failure(UNUSED void **state)
{
	struct world world;

	begin(&world);
	world.now_ms += 5000;
	world.most_delay_ms = 3;
	run(&world, 500);
	assert_master(&world, A, TP_CAUSE_NO_MASTER);
	assert_int_equal(world.members[B].election.claims, 0);
}

static void a_planned_failover_leaves_no_moment_without_forwarding(UNUSED void **state)
{
	struct world world;

	begin(&world);
	world.most_delay_ms = 3;
	world.members[B].election.own.wants_role = true;
	for (unsigned i = 0; i < 200; i++) {
		run(&world, 1);
		assert_false(stance_of(&world, A) == TP_STANCE_STANDBY &&
			     stance_of(&world, B) == TP_STANCE_STANDBY);
		assert_false(stance_of(&world, A) == TP_STANCE_MASTER &&
			     stance_of(&world, B) == TP_STANCE_MASTER);
	}
	assert_master(&world, B, TP_CAUSE_PLANNED);
}

static void an_offer_that_is_not_taken_is_withdrawn(UNUSED void **state)
{
	struct world world;

	begin(&world);
	world.members[B].is_frozen = world.members[A].election.wants_to_leave = true;
	run(&world, 2 * DEAD_MS);
	assert_master(&world, A, TP_CAUSE_NOT_TAKEN);
}

static void a_fault_moves_the_role_only_to_a_fitter_member(UNUSED void **state)
{
	struct world world;

	begin(&world);
	world.members[B].election.own.faults = 1;
	run(&world, BEAT_MS + 1);
	world.members[A].election.own.faults = 1;
	world.members[A].election.fault_cause = TP_CAUSE_LINK;
	run(&world, 500);
	assert_master(&world, A, TP_CAUSE_NO_MASTER);
	world.members[B].election.own.faults = 0;
	run(&world, BEAT_MS + 2);
	assert_master(&world, B, TP_CAUSE_LINK);
}

static void preemption_waits_for_the_table_and_the_delay(UNUSED void **state)
{
	struct world world;

	begin(&world);
	kill_member(&world, A);
	run(&world, 10);
	world.members[B].election.rules.preempts = true;
	boot(&world, A);
	run(&world, CATCHING_UP_MS + 990);
	assert_master(&world, B, TP_CAUSE_DEATH);
	run(&world, 30);
	assert_master(&world, A, TP_CAUSE_PREEMPTION);
}

static void do_mischief(struct world *world)
{
	unsigned which = below(world, 2);
	struct member *member = &world->members[which];

	switch (below(world, 9)) {
	case 0:
		world->loss_percent = below(world, 100);
		world->most_delay_ms = below(world, 3 * DEAD_MS);
		break;
	case 1:
		member->is_deaf = !member->is_deaf;
		break;
	case 2:
		member->is_deaf = world->members[!which].is_deaf = below(world, 2);
		break;
	case 3:
		member->is_frozen = !member->is_frozen;
		break;
	case 4:
		kill_member(world, which);
		break;
	case 5:
	case 6:
		boot(world, which);
		break;
	case 7:
		member->election.own.faults = below(world, 3);
		break;
	default:
		member->election.wants_to_leave = true;
	}
}

static unsigned count_masters(const struct world *world)
{
	unsigned count = 0;

	for (unsigned which = A; which <= B; which++)
		count += !world->members[which].is_dead &&
			 stance_of(world, which) == TP_STANCE_MASTER;
	return count;
}

static void any_mischief_ends_with_one_master_that_stays(UNUSED void **state)
{
	struct world world;

	for (uint64_t seed = 1; seed <= 300; seed++) {
		begin(&world);
		world.draws = seed << 32;
		world.rules.preempts = seed % 2;
		for (unsigned i = 0; i < 30; i++) {
			do_mischief(&world);
			run(&world, below(&world, 4) == 0 ? below(&world, 300) : below(&world, 20));
		}
		world.loss_percent = 2;
		world.most_delay_ms = 2;
		for (unsigned which = A; which <= B; which++)
			world.members[which].is_deaf = world.members[which].is_frozen = false;
		if (world.members[A].is_dead && world.members[B].is_dead)
			boot(&world, B);
		run(&world, 2500);

		enum tp_stance settled = stance_of(&world, A);

		for (unsigned i = 0; i < 50; i++) {
			run(&world, 10);
			if (count_masters(&world) != 1 || stance_of(&world, A) != settled)
				fail_msg("seed %lu: %u masters", seed, count_masters(&world));
		}
	}
}

static void a_flapping_link_is_damped_for_longer_each_time(UNUSED void **state)
{
	struct tp_damper damper = {0};
	uint64_t now_ms = 1;

	tp_damper_note(&damper, true, now_ms);
	assert_false(tp_damper_is_faulty(&damper, now_ms));
	for (unsigned flap = 0; flap < 9; flap++) {
		tp_damper_note(&damper, false, now_ms);
		assert_true(tp_damper_is_faulty(&damper, now_ms));
		tp_damper_note(&damper, true, now_ms);
		now_ms += flap < 6 ? 1000 << flap : TP_MOST_DAMPING_MS;
		assert_true(tp_damper_is_faulty(&damper, now_ms - 1));
		assert_false(tp_damper_is_faulty(&damper, now_ms));
	}
	now_ms += TP_CALM_MS;
	tp_damper_note(&damper, false, now_ms);
	tp_damper_note(&damper, true, now_ms);
	assert_int_equal(tp_damper_left_ms(&damper, now_ms), TP_LEAST_DAMPING_MS);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_member_alone_listens_before_it_takes_over),
		cmocka_unit_test(a_death_is_acted_on_at_once_and_a_return_changes_nothing),
		cmocka_unit_test(a_frozen_master_yields_and_the_winner_announces_again),
		cmocka_unit_test(a_standby_that_was_cut_off_does_not_depose_the_master),
		cmocka_unit_test(the_longer_of_two_dead_times_counts),
		cmocka_unit_test(a_pause_of_both_is_no_failure),
		cmocka_unit_test(a_planned_failover_leaves_no_moment_without_forwarding),
		cmocka_unit_test(an_offer_that_is_not_taken_is_withdrawn),
		cmocka_unit_test(a_fault_moves_the_role_only_to_a_fitter_member),
		cmocka_unit_test(preemption_waits_for_the_table_and_the_delay),
		cmocka_unit_test(any_mischief_ends_with_one_master_that_stays),
		cmocka_unit_test(a_flapping_link_is_damped_for_longer_each_time),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
