#include "dice.h"
#include "net/reassembly.h"
#include "proto/fragment.h"
#include "proto/samples.h"

#include <netinet/ip.h>

enum {
	NOW_MS = 1000
};

static struct tp_reassembly *reassembly;
static uint64_t drops[TP_DROPS];
static struct tp_pieces summary;
static struct sample whole, piece;

static void count_drop(void *counts, struct rte_mbuf *mbuf, enum tp_drop reason)
{
	((uint64_t *)counts)[reason]++;
	rte_pktmbuf_free(mbuf);
}

static int set_up(void **state UNUSED)
{
	struct tp_hash_secret secret = tp_hash_secret_from(1);

	memset(drops, 0, sizeof(drops));
	reassembly = tp_reassembly_create(&secret, (struct tp_fragment_sink){count_drop, drops});
	return 0;
}

static int tear_down(void **state)
{
	tp_reassembly_destroy(reassembly);
	return no_buffer_is_lost(state);
}

/* Splits `whole`, and returns how many fragments that gave. */
static unsigned split(unsigned piece_size, struct tp_packet *fragments)
{
	struct tp_packet packet = receive_sample(&whole);
	struct tp_splitter splitter = {&packet, piece_size, (uint32_t)roll(), 0};
	unsigned count = 0;

	for (bool more = true; more; count++) {
		struct tp_packet out = {.mbuf = rte_pktmbuf_alloc(sample_buffers)};

		assert_in_range(count, 0, TP_REASSEMBLY_PIECES - 1);
		more = tp_split_next(&splitter, &out);
		take_sample(&piece, &out);
		assert_in_range(piece.size, more ? piece_size - 7 : 1, piece_size);
		piece.size += roll_below(4); /* Link padding. */
		fragments[count] = receive_sample(&piece);
	}
	rte_pktmbuf_free(packet.mbuf);
	return count;
}

/* Adds the bytes from `start` to `end` of an IPv4 datagram, and says whether that completed it. */
static bool add(unsigned identifier, unsigned start, unsigned end, bool is_last)
{
	struct rte_ipv4_hdr *ip = (void *)piece.bytes;

	piece.size = TP_IPV4_HEADER + end - start;
	*ip = (struct rte_ipv4_hdr){
		.version_ihl = RTE_IPV4_VHL_DEF,
		.total_length = rte_cpu_to_be_16((uint16_t)piece.size),
		.packet_id = (uint16_t)identifier,
		.fragment_offset = rte_cpu_to_be_16((uint16_t)(start / 8 | (is_last ? 0 : IP_MF))),
		.next_proto_id = IPPROTO_GRE,
	};
	tp_ipv4_set_checksum(ip);

	struct tp_packet fragment = receive_sample(&piece);
	struct rte_mbuf *joined = tp_reassembly_add(reassembly, &fragment, NOW_MS, &summary);

	rte_pktmbuf_free(joined);
	return joined != NULL;
}

static void a_split_datagram_comes_back_whole_from_any_order(void **state UNUSED)
{
	for (unsigned round = 0; round < 300; round++) {
		/* Half are cut so small that even the TCP header is in pieces. */
		struct recipe recipe = random_recipe(round % 2 ? 1500 + roll_below(63900) : 100);
		enum tp_family family = recipe.ends.source.family;
		unsigned least = (family == TP_IPV4 ? 28 : 56) + recipe.ip_option_size;
		struct tp_packet fragments[TP_REASSEMBLY_PIECES], joined = {0};
		unsigned order[TP_REASSEMBLY_PIECES];

		make_sample(&whole, &recipe);

		unsigned count =
			split(least + (round % 2 ? 300 + roll_below(1000) : round % 20), fragments);

		roll_order(order, count);
		for (unsigned i = 1; i < count; i++)
			assert_null(tp_reassembly_add(reassembly, &fragments[order[i]], NOW_MS,
						      &summary));
		joined.mbuf = tp_reassembly_add(reassembly, &fragments[order[0]], NOW_MS, &summary);
		assert_non_null(joined.mbuf);
		rte_mbuf_sanity_check(joined.mbuf, true);
		assert_int_equal(summary.count, count);
		joined.network = rte_pktmbuf_mtod_offset(joined.mbuf, uint8_t *, RTE_ETHER_HDR_LEN);
		assert_int_equal(parse_as(family, &joined), TP_PASS);
		assert_packet_is(&joined, &whole);
	}
}

static void a_repeated_fragment_is_dropped_alone(void **state UNUSED)
{
	assert_false(add(1, 0, 16, false) || add(1, 0, 16, false));
	assert_false(add(1, 32, 35, true) || add(1, 32, 35, true));
	assert_true(add(1, 16, 32, false));
	assert_int_equal(drops[TP_DROP_FRAGMENT_INVALID], 2);
}

static void a_fragment_that_contradicts_others_takes_them_with_it(void **state UNUSED)
{
	static const struct {
		unsigned start, end;
		bool is_last;
	} cases[] = {{8, 24, false},  {24, 40, false}, {16, 24, false}, {0, 40, false},
		     {48, 56, false}, {64, 72, false}, {64, 72, true},  {32, 40, true}};

	for (unsigned i = 0; i < RTE_DIM(cases); i++) {
		assert_false(add(i, 16, 32, false) || add(i, 48, 64, true));
		assert_false(add(i, cases[i].start, cases[i].end, cases[i].is_last));
		assert_int_equal(drops[TP_DROP_FRAGMENT_INVALID], 3 * (i + 1));
		assert_int_equal(rte_mempool_in_use_count(sample_buffers), 0);
	}
}

static void an_empty_or_ragged_fragment_is_invalid(void **state UNUSED)
{
	assert_false(add(1, 8, 8, true) || add(2, 0, 12, false));
	assert_int_equal(drops[TP_DROP_FRAGMENT_INVALID], 2);
}

static void a_datagram_may_be_as_long_as_ip_allows_and_no_longer(void **state UNUSED)
{
	for (unsigned excess = 0; excess < 2; excess++) {
		for (unsigned start = 0; start < 64512; start += 1024)
			assert_false(add(excess, start, start + 1024, false));
		assert_int_equal(add(excess, 64512, UINT16_MAX - TP_IPV4_HEADER + excess, true),
				 excess == 0);
	}
	assert_int_equal(drops[TP_DROP_FRAGMENT_INVALID], 64);
}

static void one_piece_too_many_drops_the_datagram(void **state UNUSED)
{
	for (unsigned excess = 0; excess < 2; excess++) {
		unsigned last = 8 * (TP_REASSEMBLY_PIECES - 1 + excess);

		for (unsigned start = 0; start < last; start += 8)
			assert_false(add(excess, start, start + 8, false));
		assert_int_equal(add(excess, last, last + 8, true), excess == 0);
	}
	assert_int_equal(drops[TP_DROP_FRAGMENT_INVALID], TP_REASSEMBLY_PIECES + 1);
}

static void one_datagram_too_many_evicts_the_oldest(void **state UNUSED)
{
	for (unsigned i = 0; i <= TP_REASSEMBLY_DATAGRAMS; i++)
		add(i, 0, 8, false);
	assert_int_equal(drops[TP_DROP_FRAGMENT_EVICTED], 1);
	for (unsigned i = TP_REASSEMBLY_DATAGRAMS + 1; i-- > 0;)
		assert_int_equal(add(i, 8, 16, true), i > 0);
}

static void one_buffer_too_many_evicts_the_oldest_datagram(void **state UNUSED)
{
	for (unsigned i = 0; i <= TP_REASSEMBLY_BUFFERS; i++)
		add(i / 16, i % 16 * 8, i % 16 * 8 + 8, false);
	assert_int_equal(drops[TP_DROP_FRAGMENT_EVICTED], 16);
	assert_true(add(1, 128, 136, true));
	assert_false(add(0, 128, 136, true));
}

static void an_unfinished_datagram_waits_for_its_whole_timeout(void **state UNUSED)
{
	assert_false(add(1, 0, 8, false) || add(1, 16, 24, true));
	assert_false(tp_reassembly_expire(reassembly, NOW_MS + TP_REASSEMBLY_TIMEOUT_MS - 1));
	assert_true(tp_reassembly_expire(reassembly, NOW_MS + TP_REASSEMBLY_TIMEOUT_MS));
	assert_int_equal(drops[TP_DROP_FRAGMENT_TIMEOUT], 2);
	assert_false(add(1, 8, 16, false));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(a_split_datagram_comes_back_whole_from_any_order,
						set_up, tear_down),
		cmocka_unit_test_setup_teardown(a_repeated_fragment_is_dropped_alone, set_up,
						tear_down),
		cmocka_unit_test_setup_teardown(
			a_fragment_that_contradicts_others_takes_them_with_it, set_up, tear_down),
		cmocka_unit_test_setup_teardown(an_empty_or_ragged_fragment_is_invalid, set_up,
						tear_down),
		cmocka_unit_test_setup_teardown(
			a_datagram_may_be_as_long_as_ip_allows_and_no_longer, set_up, tear_down),
		cmocka_unit_test_setup_teardown(one_piece_too_many_drops_the_datagram, set_up,
						tear_down),
		cmocka_unit_test_setup_teardown(one_datagram_too_many_evicts_the_oldest, set_up,
						tear_down),
		cmocka_unit_test_setup_teardown(one_buffer_too_many_evicts_the_oldest_datagram,
						set_up, tear_down),
		cmocka_unit_test_setup_teardown(an_unfinished_datagram_waits_for_its_whole_timeout,
						set_up, tear_down),
	};

	return cmocka_run_group_tests(tests, start_samples, NULL);
}
