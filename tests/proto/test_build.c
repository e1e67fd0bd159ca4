#include "dice.h"
#include "proto/build.h"
#include "proto/discovery.h"
#include "proto/tcp_segment.h"
#include "samples.h"

static struct sample sample, answer;

/* Parses what was built, and checks that it would find the session of `about`, which it frees. */
static struct tp_packet receive_answer(const struct tp_packet *built, struct tp_packet *about)
{
	take_sample(&answer, built);

	struct tp_packet packet = receive_sample(&answer);

	tp_tuple_reverse(&about->tuple);
	assert_memory_equal(&packet.tuple, &about->tuple, sizeof(packet.tuple));
	assert_true(tp_packet_checksum_holds(&packet));
	rte_pktmbuf_free(about->mbuf);
	return packet;
}

static void an_error_quotes_as_much_as_the_smallest_link_carries(void **state UNUSED)
{
	for (unsigned round = 0; round < 300; round++) {
		struct recipe recipe = random_recipe(roll_below(3000));
		enum tp_family family = recipe.ends.source.family;
		unsigned headers = tp_ip_header_size(family) + TP_ICMP_HEADER;

		make_sample(&sample, &recipe);

		struct tp_packet about = receive_sample(&sample);
		struct tp_packet error = {.mbuf = rte_pktmbuf_alloc(sample_buffers)};

		tp_build_icmp_error(&error, &about, recipe.ends.destination,
				    roll_below(TP_ICMP_TOO_BIG + 1), 0);
		error = receive_answer(&error, &about);
		assert_int_equal(error.traits, TP_TRAIT_ICMP_ERROR);
		assert_int_equal(error.length,
				 RTE_MIN(headers + sample.size, tp_minimum_mtu(family)));
		assert_memory_equal(answer.bytes + headers, sample.bytes, error.length - headers);
		rte_pktmbuf_free(error.mbuf);
	}
}

static void a_reset_acknowledges_the_syn_and_its_data(void **state UNUSED)
{
	for (unsigned round = 0; round < 20; round++) {
		struct recipe recipe = random_recipe(round);

		recipe.protocol = IPPROTO_TCP;
		make_sample(&sample, &recipe);

		struct tp_packet syn = receive_sample(&sample);
		struct tp_packet reset = {.mbuf = rte_pktmbuf_alloc(sample_buffers)};

		((struct rte_tcp_hdr *)tp_packet_transport(&syn))->tcp_flags = TP_TCP_SYN;
		tp_build_tcp_reset(&reset, &syn, 0);
		reset = receive_answer(&reset, &syn);
		assert_int_equal(tp_segment_read(&reset).flags, TP_TCP_RST | TP_TCP_ACK);
		assert_int_equal(tp_segment_read(&reset).acknowledged, 1 + round);
		rte_pktmbuf_free(reset.mbuf);
	}
}

static void an_echo_reply_has_the_data_but_not_the_options(void **state UNUSED)
{
	for (unsigned round = 0; round < 200; round++) {
		struct recipe recipe = random_recipe(roll_below(5000));

		if (tp_has_ports(recipe.protocol))
			continue;
		make_sample(&sample, &recipe);

		struct tp_packet request = receive_sample(&sample), reply = receive_sample(&sample);

		tp_turn_into_echo_reply(&reply);
		reply = receive_answer(&reply, &request);
		assert_int_equal(answer.size, sample.size - recipe.ip_option_size);
		assert_memory_equal(answer.bytes + answer.size - recipe.data_size, recipe.data,
				    recipe.data_size);
		rte_pktmbuf_free(reply.mbuf);
	}
}

static void discovery_messages_read_back_as_they_were_built(void **state UNUSED)
{
	const struct tp_mac asker = {{2, 0, 0, 0, 0, 9}};
	const struct tp_mac groups[TP_FAMILIES] = {{{0xff, 0xff, 0xff, 0xff, 0xff, 0xff}},
						   {{0x33, 0x33, 0xff, 0, 2, 9}}};

	for (unsigned kind = 0; kind < 2 * TP_FAMILIES; kind++) {
		enum tp_family family = kind / 2;
		struct tp_discovery read, message = {.is_question = kind % 2,
						     .sender = {0xc0000201, family},
						     .mac = {{2, 0, 0, 0, 0, 1}},
						     .other = {0xc0000209, family}};
		struct tp_packet packet = {.mbuf = rte_pktmbuf_alloc(sample_buffers)};
		struct tp_mac destination = asker;

		tp_discovery_build(&packet, &message, &destination);
		assert_true(family == TP_IPV4 || (parse_as(family, &packet) == TP_PASS &&
						  tp_packet_checksum_holds(&packet)));
		assert_int_equal(tp_discovery_read(&packet, &read), TP_PASS);
		assert_int_equal(read.is_question, message.is_question);
		assert_true(tp_address_equal(read.sender, message.sender));
		assert_true(tp_address_equal(read.other, message.other));
		assert_memory_equal(&read.mac, &message.mac, sizeof(read.mac));
		assert_memory_equal(&destination, read.is_question ? &groups[family] : &asker,
				    sizeof(destination));
		rte_pktmbuf_free(packet.mbuf);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(an_error_quotes_as_much_as_the_smallest_link_carries,
					  no_buffer_is_lost),
		cmocka_unit_test_teardown(a_reset_acknowledges_the_syn_and_its_data,
					  no_buffer_is_lost),
		cmocka_unit_test_teardown(an_echo_reply_has_the_data_but_not_the_options,
					  no_buffer_is_lost),
		cmocka_unit_test_teardown(discovery_messages_read_back_as_they_were_built,
					  no_buffer_is_lost),
	};

	return cmocka_run_group_tests(tests, start_samples, NULL);
}
