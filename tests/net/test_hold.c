#include "base/heap.h"
#include "net/hold.h"
#include "unit.h"

#include <stdlib.h>

enum {
	NOW_MS = 1000
};

static struct tp_hold_queue queue;
static struct tp_neighbors *neighbors;
static struct rte_mbuf packets[TP_HOLD_CAPACITY + 1];
static struct tp_held due[TP_HOLD_CAPACITY];
static const struct tp_claimant anybody;

static int set_up(void **state UNUSED)
{
	memset(&queue, 0, sizeof(queue));
	for (size_t i = 0; i < TP_COUNT(packets); i++)
		packets[i].nb_segs = 1;
	neighbors = tp_allocate(1, sizeof(*neighbors));
	return 0;
}

static int tear_down(void **state UNUSED)
{
	free(neighbors);
	return 0;
}

static unsigned take_after(uint64_t wait_ms)
{
	return tp_hold_take_due(&queue, neighbors, NOW_MS + wait_ms, due);
}

static void an_answer_frees_that_hops_packets_in_order(void **state UNUSED)
{
	for (unsigned i = 0; i < 30; i++)
		assert_true(tp_hold(&queue, 1 + i % 3, &packets[i], anybody, NOW_MS));
	assert_int_equal(take_after(0), 0);
	for (tp_hop_id hop = 3; hop > 0; hop--) {
		assert_true(tp_hold_has(&queue, hop));
		neighbors->hops[hop] = TP_HOP_RESOLVED;
		assert_int_equal(take_after(0), 10);
		for (unsigned i = 0; i < 10; i++)
			assert_true(due[i].mbuf == &packets[3 * i + hop - 1] && !due[i].expired);
		assert_false(tp_hold_has(&queue, hop));
	}
}

static void each_packet_expires_at_its_own_time(void **state UNUSED)
{
	for (unsigned i = 0; i < 3; i++)
		assert_true(tp_hold(&queue, 1, &packets[i], anybody, NOW_MS + i));
	assert_int_equal(take_after(TP_NEIGHBOR_PATIENCE_MS - 1), 0);
	for (unsigned i = 0; i < 3; i++) {
		assert_int_equal(take_after(TP_NEIGHBOR_PATIENCE_MS + i), 1);
		assert_true(due[0].mbuf == &packets[i] && due[0].expired);
	}
}

static void one_hop_cannot_fill_the_queue(void **state UNUSED)
{
	for (unsigned i = 0; i <= TP_HOLD_PER_HOP; i++)
		assert_int_equal(tp_hold(&queue, 1, &packets[i], anybody, NOW_MS),
				 i < TP_HOLD_PER_HOP);
	assert_true(tp_hold(&queue, 2, &packets[TP_HOLD_PER_HOP], anybody, NOW_MS));
}

static void a_full_queue_refuses_until_packets_leave(void **state UNUSED)
{
	for (unsigned i = 0; i <= TP_HOLD_CAPACITY; i++) {
		struct tp_claimant each_its_own = {(uint8_t)i, (uint8_t)i};

		assert_int_equal(tp_hold(&queue, 1 + i, &packets[i], each_its_own, NOW_MS),
				 i < TP_HOLD_CAPACITY);
	}
	assert_int_equal(take_after(TP_NEIGHBOR_PATIENCE_MS), TP_HOLD_CAPACITY);
	assert_true(tp_hold(&queue, 1, &packets[0], anybody, NOW_MS + TP_NEIGHBOR_PATIENCE_MS));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(an_answer_frees_that_hops_packets_in_order, set_up,
						tear_down),
		cmocka_unit_test_setup_teardown(each_packet_expires_at_its_own_time, set_up,
						tear_down),
		cmocka_unit_test_setup_teardown(one_hop_cannot_fill_the_queue, set_up, tear_down),
		cmocka_unit_test_setup_teardown(a_full_queue_refuses_until_packets_leave, set_up,
						tear_down),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
