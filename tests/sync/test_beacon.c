#include "sync/beacon.h"
#include "unit.h"

#include <string.h>

static const struct tp_cluster_key key = {{1}}, other_key = {{2}};

struct heartbeat {
	struct tp_sealed_ballot on[TP_CLUSTER_PATHS];
};

static struct heartbeat beat(struct tp_beacon *beacon, struct tp_ballot ballot)
{
	struct heartbeat heartbeat;

	tp_beacon_seal(beacon, &ballot, heartbeat.on);
	return heartbeat;
}

static struct tp_ballot heard;

static enum tp_hearing hear(struct tp_beacon *beacon, unsigned path, struct tp_sealed_ballot sealed)
{
	return tp_beacon_open(beacon, path, (struct tp_bytes){sealed.bytes, sealed.size}, &heard);
}

static enum tp_hearing tell(struct tp_beacon *from, struct tp_beacon *to)
{
	return hear(to, 0, beat(from, (struct tp_ballot){0}).on[0]);
}

static void introduce(struct tp_beacon *a, struct tp_beacon *b)
{
	tp_beacon_start(a, &key, 1, 2);
	tp_beacon_start(b, &key, 2, 1);
	assert_int_equal(tell(a, b), TP_HEARD_STRANGER);
	assert_int_equal(tell(b, a), TP_HEARD_NEWS);
	assert_int_equal(tell(a, b), TP_HEARD_NEWS);
}

static void a_ballot_arrives_once_on_each_path(UNUSED void **state)
{
	struct tp_beacon a, b;

	introduce(&a, &b);

	struct heartbeat older = beat(&a, (struct tp_ballot){.term = 6});
	struct heartbeat newer = beat(&a, (struct tp_ballot){.term = 7, .faults = 3});

	assert_int_equal(hear(&b, 0, newer.on[0]), TP_HEARD_NEWS);
	assert_int_equal(hear(&b, 1, older.on[1]), TP_HEARD_AGAIN);
	assert_int_equal(hear(&b, 1, newer.on[0]), TP_HEARD_REFUSED);
	assert_int_equal(hear(&b, 1, newer.on[1]), TP_HEARD_AGAIN);
	assert_int_equal(hear(&b, 0, newer.on[0]), TP_HEARD_REFUSED);
	assert_int_equal(hear(&b, 0, older.on[0]), TP_HEARD_REFUSED);
	assert_int_equal(heard.term, 7);
	assert_int_equal(heard.faults, 3);
}

static void what_is_changed_reflected_or_under_another_key_is_refused(UNUSED void **state)
{
	struct tp_beacon a, b, intruder;

	introduce(&a, &b);

	struct tp_sealed_ballot sealed = beat(&a, (struct tp_ballot){0}).on[0];

	for (size_t i = 0; i < sealed.size; i++) {
		struct tp_sealed_ballot changed = sealed, cut = sealed;

		changed.bytes[i] ^= 1;
		cut.size = i;
		assert_int_equal(hear(&b, 0, changed), TP_HEARD_REFUSED);
		assert_int_equal(hear(&b, 0, cut), TP_HEARD_REFUSED);
	}
	assert_int_equal(hear(&a, 0, sealed), TP_HEARD_REFUSED);
	tp_beacon_start(&intruder, &other_key, 1, 2);
	assert_int_equal(tell(&intruder, &b), TP_HEARD_REFUSED);
	assert_int_equal(hear(&b, 0, sealed), TP_HEARD_NEWS);
}

static void a_recording_of_an_earlier_life_is_never_believed(UNUSED void **state)
{
	struct tp_beacon a, b;

	introduce(&a, &b);
	tell(&b, &a);

	struct heartbeat recorded = beat(&a, (struct tp_ballot){0});
	struct heartbeat will = beat(&a, (struct tp_ballot){.has_ended = true});

	assert_int_equal(hear(&b, 0, will.on[0]), TP_HEARD_NEWS);
	assert_true(heard.has_ended);
	assert_int_equal(hear(&b, 1, recorded.on[1]), TP_HEARD_AGAIN);

	tp_beacon_start(&a, &key, 1, 2);
	tell(&b, &a);
	assert_int_equal(tell(&a, &b), TP_HEARD_NEWS);
	assert_int_equal(hear(&b, 0, recorded.on[0]), TP_HEARD_STRANGER);
	assert_int_equal(hear(&b, 0, will.on[0]), TP_HEARD_STRANGER);
	assert_int_equal(tell(&a, &b), TP_HEARD_NEWS);

	tp_beacon_start(&b, &key, 2, 1);
	assert_int_equal(hear(&b, 0, recorded.on[0]), TP_HEARD_STRANGER);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_ballot_arrives_once_on_each_path),
		cmocka_unit_test(what_is_changed_reflected_or_under_another_key_is_refused),
		cmocka_unit_test(a_recording_of_an_earlier_life_is_never_believed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
