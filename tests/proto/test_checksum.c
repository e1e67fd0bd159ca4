#include "dice.h"
#include "samples.h"

static struct sample sample;

static void a_chain_sums_as_its_bytes_do_wherever_it_is_cut(void **state UNUSED)
{
	for (unsigned round = 0; round < 2000; round++) {
		const uint8_t *bytes = random_recipe(200).data;
		struct rte_mbuf *head = rte_pktmbuf_alloc(sample_buffers);

		for (unsigned parts = 5; parts > 0; parts--) {
			uint16_t size = (uint16_t)(1 + roll_below(40));
			uint32_t done = head->pkt_len;

			if (done > 0)
				rte_pktmbuf_chain(head, rte_pktmbuf_alloc(sample_buffers));
			memcpy(rte_pktmbuf_append(head, size), bytes + done, size);
		}

		uint32_t offset = roll_below(head->data_len);
		uint32_t size = roll_below(head->pkt_len - offset + 1);

		assert_int_equal(rte_be_to_cpu_16(tp_sum_chain(head, offset, size)),
				 plain_sum(bytes + offset, size, 0));
		rte_pktmbuf_free(head);
	}
}

static void an_adjusted_checksum_equals_a_recomputed_one(void **state UNUSED)
{
	for (unsigned round = 0; round < 100000; round++) {
		const uint64_t words[] = {0, 1, UINT16_MAX, UINT64_MAX - 1, UINT64_MAX, roll()};
		uint64_t before[2] = {roll() | 1, words[roll_below(RTE_DIM(words))]};
		uint64_t after[2] = {before[0], words[roll_below(RTE_DIM(words))]};
		uint16_t checksum = UINT16_MAX - plain_sum((uint8_t *)before, sizeof(before), 0);

		checksum = tp_checksum_adjust(
			rte_cpu_to_be_16(checksum),
			(tp_sum_gain)(tp_sum_at(&after[1]) - tp_sum_at(&before[1])));
		assert_int_equal(rte_be_to_cpu_16(checksum),
				 UINT16_MAX - plain_sum((uint8_t *)after, sizeof(after), 0));
	}
}

static void every_checksum_adjusts_exactly_and_writes_zero_as_asked(void **state UNUSED)
{
	const tp_sum_gain gains[] = {0, 1, -1, UINT16_MAX, INT64_C(1) << 42, -(INT64_C(1) << 42)};

	for (unsigned i = 0; i < RTE_DIM(gains); i++) {
		for (int64_t checksum = 0; checksum <= UINT16_MAX; checksum++) {
			int64_t exact =
				((checksum - gains[i]) % UINT16_MAX + UINT16_MAX) % UINT16_MAX;

			assert_int_equal(tp_checksum_adjust(checksum, gains[i]), exact);
			assert_int_equal(tp_checksum_adjust_nonzero(checksum, gains[i]),
					 exact != 0 ? exact : UINT16_MAX);
		}
	}
}

static void one_flipped_bit_of_data_fails_the_checksum(void **state UNUSED)
{
	for (unsigned round = 0; round < 500; round++) {
		struct recipe recipe = random_recipe(1 + roll_below(5000));

		make_sample(&sample, &recipe);
		for (unsigned flips = 0; flips < 2; flips++) {
			struct tp_packet packet = receive_sample(&sample);

			assert_int_equal(tp_packet_checksum_holds(&packet), flips == 0);
			rte_pktmbuf_free(packet.mbuf);
			sample.bytes[sample.size - 1 - roll_below(recipe.data_size)] ^=
				1 << round % 8;
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(a_chain_sums_as_its_bytes_do_wherever_it_is_cut,
					  no_buffer_is_lost),
		cmocka_unit_test_teardown(an_adjusted_checksum_equals_a_recomputed_one,
					  no_buffer_is_lost),
		cmocka_unit_test(every_checksum_adjusts_exactly_and_writes_zero_as_asked),
		cmocka_unit_test_teardown(one_flipped_bit_of_data_fails_the_checksum,
					  no_buffer_is_lost),
	};

	return cmocka_run_group_tests(tests, start_samples, NULL);
}
