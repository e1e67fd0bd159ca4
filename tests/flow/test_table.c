#include "dice.h"
#include "eal.h"
#include "flow/table.h"
#include "unit.h"

#include <pthread.h>

enum {
	CAPACITY = 64,
	FIRST_WING = TP_DIRECTIONS,
	WINGS = CAPACITY * TP_DIRECTIONS,
	KEYS = 2 * WINGS,
	THREADS = 4,
	CONTESTED_KEYS = 6,
};

static struct tp_table table;
static struct tp_tuple keys[KEYS];

static int set_up(void **state UNUSED)
{
	struct tp_hash_secret secret = tp_hash_secret_from(1);

	return tp_table_init(&table, CAPACITY, &secret, 0) && tp_table_enable_ipv6(&table) ? 0 : -1;
}

static int tear_down(void **state UNUSED)
{
	tp_table_clear(&table);
	return 0;
}

/* Makes keys of both families whose homes are the last `spread` buckets, so that overflow wraps. */
static void choose_keys(unsigned spread)
{
	for (unsigned count = 0, number = 0; count < KEYS; number++) {
		enum tp_family family = number % TP_FAMILIES;
		struct tp_endpoints ends = {{number / 4, family}, {1, family}, 2, 3};

		tp_tuple_from_endpoints(&keys[count], &ends, IPPROTO_UDP, number / 2 % 2);
		count += tp_table_home(&table, tp_table_hash(&table, &keys[count])) >=
			 table.buckets + table.bucket_count - spread;
	}
}

static bool insert(tp_wing_id wing, unsigned key)
{
	return tp_table_insert(&table, wing, &keys[key], tp_table_hash(&table, &keys[key]));
}

static tp_wing_id find(unsigned key)
{
	return tp_table_find(&table, &keys[key], tp_table_hash(&table, &keys[key]));
}

static void assert_nothing_is_left(void)
{
	static const struct tp_bucket empty;

	for (unsigned i = 0; i < table.bucket_count; i++)
		assert_memory_equal(&table.buckets[i], &empty, sizeof(empty));
}

static void follow_model(unsigned spread)
{
	tp_wing_id holders[KEYS] = {0};
	bool is_entered[FIRST_WING + WINGS] = {0};

	choose_keys(spread);
	for (unsigned step = 0; step < 20000; step++) {
		tp_wing_id wing = FIRST_WING + roll_below(WINGS);
		unsigned key = roll_below(KEYS);

		assert_int_equal(find(key), holders[key]);
		if (!is_entered[wing]) {
			is_entered[wing] = insert(wing, key);
			assert_int_equal(is_entered[wing], holders[key] == 0);
			holders[key] = is_entered[wing] ? wing : holders[key];
		} else if (holders[key] != 0 && step % 4 == 0) {
			tp_table_remove(&table, holders[key]);
			is_entered[holders[key]] = false;
			holders[key] = 0;
		}
	}
	for (unsigned key = 0; key < KEYS; key++)
		if (holders[key] != 0)
			tp_table_remove(&table, holders[key]);
	assert_nothing_is_left();
}

static void it_agrees_with_a_model_however_crowded_the_buckets(void **state UNUSED)
{
	follow_model(table.bucket_count);
	follow_model(4);
	follow_model(1);
}

static void every_wing_fits_even_if_all_have_one_home(void **state UNUSED)
{
	choose_keys(1);
	for (unsigned key = 0; key < WINGS; key++)
		assert_true(insert(FIRST_WING + key, key));
	for (unsigned key = 0; key < KEYS; key++)
		assert_int_equal(find(key), key < WINGS ? FIRST_WING + key : 0);
}

static void a_colliding_hash_does_not_make_keys_equal(void **state UNUSED)
{
	choose_keys(table.bucket_count);
	for (unsigned key = 0; key < 8; key++)
		assert_true(tp_table_insert(&table, FIRST_WING + key, &keys[key], 1));
	for (unsigned key = 0; key < 16; key++)
		assert_int_equal(tp_table_find(&table, &keys[key], 1),
				 key < 8 ? FIRST_WING + key : 0);
}

static void counters_carry_past_32_bits_for_their_own_wing(void **state UNUSED)
{
	tp_wing_id wing = tp_wing_of(1, TP_TO_CLIENT);

	table.wings[wing].packets = UINT32_MAX - 1;
	table.wings[wing].bytes = UINT32_MAX - 2999;
	for (uint64_t i = 1; i <= 4; i++) {
		tp_wing_count(&table, &table.wings[wing], 1000, i);
		assert_int_equal(tp_wing_traffic(&table, wing).packets, UINT32_MAX - 1 + i);
		assert_int_equal(tp_wing_traffic(&table, wing).bytes, UINT32_MAX - 2999 + 1000 * i);
	}
	assert_int_equal(tp_wing_traffic(&table, wing ^ 1).bytes, 0);
}

static void an_ipv4_session_takes_at_most_256_bytes(void **state UNUSED)
{
	const uint32_t capacity = 1 << 16; /* A power of two wastes the most. */
	struct tp_table large;

	assert_true(tp_table_init(&large, capacity, &table.secret, 0));
	assert_in_range(tp_table_size(&large), 1, 256 * capacity);
	tp_table_clear(&large);
}

struct writer {
	pthread_t thread;
	unsigned number, wins, faults;
};

/* Each wing keeps to one key, because a wing may change its key only after a grace period. */
static void *compete(void *argument)
{
	static unsigned holder_counts[CONTESTED_KEYS];
	struct writer *writer = argument;

	for (unsigned step = 0; step < 50000; step++) {
		unsigned key = step % CONTESTED_KEYS, lasting = CONTESTED_KEYS + step % 5;
		tp_wing_id wing = WINGS - writer->number * CONTESTED_KEYS - key;

		writer->faults += find(lasting) != lasting;
		if (!insert(wing, key))
			continue;
		writer->wins++;
		writer->faults += __atomic_fetch_add(&holder_counts[key], 1, __ATOMIC_RELAXED) != 0;
		writer->faults += find(key) != wing;
		__atomic_fetch_sub(&holder_counts[key], 1, __ATOMIC_RELAXED);
		tp_table_remove(&table, wing);
	}
	return NULL;
}

static void threads_never_share_a_key_or_hide_anothers(void **state UNUSED)
{
	struct writer writers[THREADS] = {0};

	choose_keys(2);
	for (unsigned key = 0; key < 3 * TP_BUCKET_ENTRIES; key++)
		assert_true(insert(CONTESTED_KEYS + key, CONTESTED_KEYS + key));
	for (unsigned i = 0; i < THREADS; i++) {
		writers[i].number = i;
		assert_int_equal(pthread_create(&writers[i].thread, NULL, compete, &writers[i]), 0);
	}
	for (unsigned i = 0; i < THREADS; i++)
		pthread_join(writers[i].thread, NULL);
	for (unsigned i = 0; i < THREADS; i++) {
		assert_int_equal(writers[i].faults, 0);
		assert_int_not_equal(writers[i].wins, 0);
	}
	for (unsigned key = 0; key < 3 * TP_BUCKET_ENTRIES; key++)
		tp_table_remove(&table, CONTESTED_KEYS + key);
	assert_nothing_is_left();
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(it_agrees_with_a_model_however_crowded_the_buckets,
						set_up, tear_down),
		cmocka_unit_test_setup_teardown(every_wing_fits_even_if_all_have_one_home, set_up,
						tear_down),
		cmocka_unit_test_setup_teardown(a_colliding_hash_does_not_make_keys_equal, set_up,
						tear_down),
		cmocka_unit_test_setup_teardown(counters_carry_past_32_bits_for_their_own_wing,
						set_up, tear_down),
		cmocka_unit_test_setup_teardown(an_ipv4_session_takes_at_most_256_bytes, set_up,
						tear_down),
		cmocka_unit_test_setup_teardown(threads_never_share_a_key_or_hide_anothers, set_up,
						tear_down),
	};

	return cmocka_run_group_tests(tests, start_eal, NULL);
}
