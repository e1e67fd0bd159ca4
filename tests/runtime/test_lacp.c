/* Two ends of a bundle, with the frames carried by hand. Open vSwitch is the peer in
 * tests/system/test_network_bundles.py. */
#include "unit.h"

#include "runtime/bundle/lacp.h"

enum {
	LINKS = 3,
	STEP_MS = 10,
	ACTOR_LENGTH_OFFSET = 17,
};

static struct tp_lacp ours, theirs, strangers;
static struct tp_lacp_link *cables[LINKS]; /* Where each of our links leads. */
static unsigned frames_sent;
static uint64_t now_ms;

static void make_end(struct tp_lacp *lacp, uint8_t system)
{
	struct tp_mac mac = {{2, 0, 0, 0, 0, system}};

	*lacp = (struct tp_lacp){.min_links = 1};
	for (unsigned i = 0; i < LINKS; i++) {
		tp_lacp_add_link(lacp, mac, 1, (uint16_t)(i + 1), mac);
		tp_lacp_set_carrier(&lacp->links[i], true);
	}
}

static int begin(UNUSED void **state)
{
	make_end(&ours, 1);
	make_end(&theirs, 2);
	make_end(&strangers, 3);
	for (unsigned i = 0; i < LINKS; i++)
		cables[i] = &theirs.links[i];
	now_ms = 1;
	frames_sent = 0;
	return 0;
}

static bool speak(struct tp_lacp_link *from, struct tp_lacp_link *to)
{
	uint8_t frame[TP_LACP_FRAME_SIZE];

	if (!from || !tp_lacp_is_due(from, now_ms))
		return false;
	tp_lacp_write(from, frame);
	tp_lacp_note_sent(from, now_ms);
	if (to)
		assert_true(tp_lacp_receive(to, frame, sizeof(frame), now_ms));
	return true;
}

static void run_for(uint64_t ms)
{
	for (uint64_t end = now_ms + ms; now_ms < end; now_ms += STEP_MS) {
		tp_lacp_decide(&ours, now_ms);
		for (unsigned i = 0; i < LINKS; i++)
			frames_sent += speak(&ours.links[i], cables[i]) && i == 0;
		tp_lacp_decide(&theirs, now_ms);
		tp_lacp_decide(&strangers, now_ms);
		for (unsigned i = 0; i < LINKS; i++)
			speak(cables[i], &ours.links[i]);
	}
}

/* One letter for each link, in the order of tp_lacp_stage. */
static void assert_stages(const struct tp_lacp *lacp, const char *expected)
{
	char letters[LINKS + 1] = "";

	for (unsigned i = 0; i < LINKS; i++)
		letters[i] = "-?LOFNC"[lacp->links[i].stage];
	assert_string_equal(letters, expected);
}

static void set_carrier(unsigned link, bool has_carrier)
{
	tp_lacp_set_carrier(&ours.links[link], has_carrier);
	tp_lacp_set_carrier(cables[link], has_carrier);
}

static void it_speaks_as_often_as_the_partner_asks(UNUSED void **state)
{
	run_for(3000);
	assert_stages(&ours, "CCC");
	frames_sent = 0;
	run_for(300000);
	assert_int_equal(frames_sent, 10);
	theirs.is_fast = true;
	run_for(3000);
	frames_sent = 0;
	run_for(10000);
	assert_int_equal(frames_sent, 10);
	assert_stages(&theirs, "CCC");
}

static void a_silent_partner_expires_by_our_rate(UNUSED void **state)
{
	run_for(3000);
	cables[0] = NULL;
	run_for(85000);
	assert_stages(&ours, "CCC");
	run_for(5000);
	assert_stages(&ours, "?CC");
	run_for(15000);
	/* The others last spoke 18 s ago, which is no fault of theirs. */
	ours.is_fast = true;
	run_for(STEP_MS);
	assert_stages(&ours, "?CC");
	run_for(2000);
	cables[1] = NULL;
	run_for(3100);
	assert_stages(&ours, "??C");
	assert_true(ours.links[0].actor.state & TP_LACP_DEFAULTED);
	assert_true(ours.links[1].actor.state & TP_LACP_EXPIRED);
	cables[1] = &theirs.links[1];
	run_for(3000);
	assert_stages(&ours, "?CC");
}

static void only_links_to_one_partner_carry(UNUSED void **state)
{
	cables[0] = &strangers.links[0];
	run_for(3000);
	assert_stages(&ours, "OCC");
	assert_stages(&strangers, "N??");
	set_carrier(1, false);
	run_for(3000);
	assert_stages(&ours, "O-C");
	set_carrier(2, false);
	run_for(3000);
	assert_stages(&ours, "C--");
}

static void a_partner_that_does_not_aggregate_gets_one_link(UNUSED void **state)
{
	uint8_t frame[TP_LACP_FRAME_SIZE];

	for (unsigned i = 0; i < LINKS; i++) {
		theirs.links[i].actor.state = TP_LACP_IN_SYNC | TP_LACP_COLLECTING;
		tp_lacp_write(&theirs.links[i], frame);
		assert_true(tp_lacp_receive(&ours.links[i], frame, sizeof(frame), now_ms));
	}
	tp_lacp_decide(&ours, now_ms);
	assert_stages(&ours, "COO");
}

static void a_loop_carries_nothing(UNUSED void **state)
{
	cables[0] = &ours.links[1];
	cables[1] = &ours.links[0];
	run_for(3000);
	assert_stages(&ours, "LLC");
}

static void two_minimums_do_not_wait_for_each_other(UNUSED void **state)
{
	ours.min_links = theirs.min_links = LINKS;
	run_for(3000);
	assert_stages(&ours, "CCC");
	theirs.min_links = 1;
	set_carrier(0, false);
	run_for(3000);
	assert_stages(&ours, "-FF");
	assert_stages(&theirs, "-NN");
	set_carrier(0, true);
	run_for(3000);
	assert_stages(&theirs, "CCC");
}

static void no_more_than_three_frames_leave_in_a_second(UNUSED void **state)
{
	for (unsigned i = 0; i < 2000 / STEP_MS; i++) {
		ours.links[0].must_tell = true;
		run_for(STEP_MS);
	}
	assert_int_equal(frames_sent, 6);
}

static void a_malformed_frame_changes_nothing(UNUSED void **state)
{
	uint8_t frame[TP_LACP_FRAME_SIZE];

	run_for(3000);
	tp_lacp_write(&strangers.links[0], frame);
	assert_false(tp_lacp_receive(&ours.links[0], frame, sizeof(frame) - 1, now_ms));
	frame[ACTOR_LENGTH_OFFSET]++;
	assert_false(tp_lacp_receive(&ours.links[0], frame, sizeof(frame), now_ms));
	tp_lacp_decide(&ours, now_ms);
	assert_stages(&ours, "CCC");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup(it_speaks_as_often_as_the_partner_asks, begin),
		cmocka_unit_test_setup(a_silent_partner_expires_by_our_rate, begin),
		cmocka_unit_test_setup(only_links_to_one_partner_carry, begin),
		cmocka_unit_test_setup(a_partner_that_does_not_aggregate_gets_one_link, begin),
		cmocka_unit_test_setup(a_loop_carries_nothing, begin),
		cmocka_unit_test_setup(two_minimums_do_not_wait_for_each_other, begin),
		cmocka_unit_test_setup(no_more_than_three_frames_leave_in_a_second, begin),
		cmocka_unit_test_setup(a_malformed_frame_changes_nothing, begin),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
