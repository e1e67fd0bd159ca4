/* Slow cores open and expire sessions while express cores look them up, each on a thread. The
 * table is small and its keys contested, so buckets overflow and memory is reused all the time.
 * It is built twice, once with ThreadSanitizer. */
#include "base/heap.h"
#include "eal.h"
#include "flow/keeper.h"
#include "unit.h"

#include <pthread.h>
#include <stdlib.h>

enum {
	CAPACITY = 64,
	LASTING = 8, /* The first flows, which never end. */
	FLOWS = 200,
	WRITERS = 2,
	THREADS = WRITERS + 2,
	OPENINGS = 4000, /* At least, by each writer. */
	SIGHTINGS = 4000, /* At least, of sessions that come and go. */
	STEP_MS = 20,
	BATCH = 16,
};

struct core {
	pthread_t thread;
	unsigned index;
	uint64_t dice, now_ms;
	unsigned opened, ended, faults;
	struct tp_keeper keeper;
};

static const struct tp_flow_config flow_config = {.timeouts_s[TP_TIMEOUT_UDP] = 1};
static struct tp_table table;
static struct rte_rcu_qsbr *readers;
static unsigned sessions_of_flow[FLOWS], sightings, writers_left = WRITERS;

/* Inside, these read words of their own without atomics. */
const char *__tsan_default_suppressions(void);
const char *__tsan_default_suppressions(void)
{
	return "race:rte_ring\nrace:rte_rcu_qsbr_check";
}

static unsigned roll_below(struct core *core, unsigned limit)
{
	return tp_hash_pick(core->dice = tp_scatter(core->dice), limit);
}

static struct tp_tuple key_of(unsigned flow, enum tp_direction direction)
{
	struct tp_tuple tuple = {0};

	tp_key_set(&tuple.key, flow, direction, 0, IPPROTO_UDP, 0);
	return tuple;
}

static bool enter(tp_session_id id, unsigned flow, enum tp_direction direction)
{
	struct tp_tuple key = key_of(flow, direction);

	return tp_table_insert(&table, tp_wing_of(id, direction), &key,
			       tp_table_hash(&table, &key));
}

/* As a slow core does, it fills the wings in after entering them and before they go express. */
static void try_to_open(struct core *core, unsigned flow)
{
	tp_session_id id = tp_keeper_take(&core->keeper);

	if (id == 0)
		return;
	if (!enter(id, flow, TP_TO_CLIENT)) {
		tp_keeper_abandon(&core->keeper, id);
		return;
	}
	if (!enter(id, flow, TP_TO_SERVER)) {
		tp_table_remove(&table, tp_wing_of(id, TP_TO_CLIENT));
		tp_keeper_abandon(&core->keeper, id);
		return;
	}
	for (unsigned direction = 0; direction < TP_DIRECTIONS; direction++)
		table.wings[tp_wing_of(id, direction)].rewritten.source = ~flow;
	core->faults += __atomic_fetch_add(&sessions_of_flow[flow], 1, __ATOMIC_RELAXED) != 0;
	tp_keeper_start(&core->keeper, id, &flow_config, core->now_ms);
	core->opened++;
}

static void expire(struct core *core)
{
	for (tp_session_id id; (id = tp_wheel_due(&core->keeper.wheel, core->now_ms)) != 0;) {
		if (!tp_keeper_check_timer(&core->keeper, id, &flow_config, core->now_ms))
			continue;
		__atomic_fetch_sub(&sessions_of_flow[table.wings[tp_wing_of(id, 0)].key.words[0]],
				   1, __ATOMIC_RELAXED);
		tp_keeper_end(&core->keeper, id);
		core->ended++;
	}
}

/* There are more threads than some machines have CPUs, and a grace period needs them all. */
static void end_turn(const struct core *core)
{
	rte_rcu_qsbr_thread_offline(readers, core->index);
	sched_yield();
	rte_rcu_qsbr_thread_online(readers, core->index);
}

static bool has_more_to_open(const struct core *core)
{
	return core->opened < OPENINGS || tp_load(sightings) < SIGHTINGS;
}

static void *play_slow_core(void *argument)
{
	struct core *core = argument;

	rte_rcu_qsbr_thread_online(readers, core->index);
	while (tp_keeper_recycle(&core->keeper) || core->ended < core->opened ||
	       has_more_to_open(core)) {
		for (unsigned i = 0; i < BATCH; i++) {
			core->now_ms += STEP_MS;
			expire(core);
			if (has_more_to_open(core))
				try_to_open(core, LASTING + roll_below(core, FLOWS - LASTING));
		}
		end_turn(core);
	}
	rte_rcu_qsbr_thread_offline(readers, core->index);
	__atomic_fetch_sub(&writers_left, 1, __ATOMIC_RELAXED);
	return NULL;
}

static void look_up(struct core *core, unsigned flow, enum tp_direction direction)
{
	struct tp_tuple key = key_of(flow, direction);
	uint64_t hash = tp_table_hash(&table, &key);
	tp_wing_id id = tp_bucket_guess(tp_table_home(&table, hash), hash);

	if (!tp_wing_has_key(&table, id, &key))
		id = tp_table_find(&table, &key, hash);
	if (tp_observe(table.wings[id].flags) & TP_WING_EXPRESS) {
		__atomic_fetch_add(&sightings, flow >= LASTING, __ATOMIC_RELAXED);
		core->faults += table.wings[id].rewritten.source != ~flow;
	} else {
		core->faults += flow < LASTING;
	}
}

static void *play_express_core(void *argument)
{
	struct core *core = argument;

	rte_rcu_qsbr_thread_online(readers, core->index);
	while (tp_load(writers_left) > 0) {
		for (unsigned i = 0; i < BATCH * BATCH; i++)
			look_up(core, roll_below(core, FLOWS), i % TP_DIRECTIONS);
		end_turn(core);
	}
	rte_rcu_qsbr_thread_offline(readers, core->index);
	return NULL;
}

static struct core *make_core(unsigned index)
{
	struct core *core = tp_allocate_lines(sizeof(*core));

	core->dice = core->index = index;
	core->now_ms = 1;
	core->keeper.table = &table;
	core->keeper.readers = readers;
	return core;
}

static unsigned entries_in_use(void)
{
	unsigned count = 0;

	for (const struct tp_bucket *bucket = table.buckets;
	     bucket < table.buckets + table.bucket_count; bucket++)
		for (unsigned entry = 0; entry < TP_BUCKET_ENTRIES; entry++)
			count += bucket->wings[entry] != 0;
	return count;
}

static void lookups_stay_right_while_sessions_open_and_expire(void **state UNUSED)
{
	struct tp_hash_secret secret = tp_hash_secret_from(1);
	struct core *cores[THREADS], *founder;

	readers = tp_allocate_lines(rte_rcu_qsbr_get_memsize(THREADS));
	rte_rcu_qsbr_init(readers, THREADS);
	assert_true(tp_table_init(&table, CAPACITY, &secret, 0));
	founder = make_core(THREADS);
	for (unsigned flow = 0; flow < LASTING; flow++)
		try_to_open(founder, flow);
	for (unsigned i = 0; i < THREADS; i++)
		rte_rcu_qsbr_thread_register(readers, (cores[i] = make_core(i))->index);
	for (unsigned i = THREADS; i-- > 0;)
		assert_int_equal(pthread_create(&cores[i]->thread, NULL,
						i < WRITERS ? play_slow_core : play_express_core,
						cores[i]),
				 0);
	for (unsigned i = 0; i < THREADS; i++)
		pthread_join(cores[i]->thread, NULL);
	for (unsigned i = 0; i < THREADS; i++) {
		assert_int_equal(cores[i]->faults, 0);
		free(cores[i]);
	}
	assert_int_equal(entries_in_use(), LASTING * TP_DIRECTIONS);
	assert_int_equal(rte_ring_count(table.free), CAPACITY - LASTING);
	tp_table_clear(&table);
	free(founder);
	free(readers);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(lookups_stay_right_while_sessions_open_and_expire),
	};

	return cmocka_run_group_tests(tests, start_eal, NULL);
}
