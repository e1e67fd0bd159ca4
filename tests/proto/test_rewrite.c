/* A rewritten packet must equal one that was made with the new values in the first place. */
#include "dice.h"
#include "proto/rewrite.h"
#include "proto/tcp_segment.h"
#include "samples.h"

#include <netinet/icmp6.h>
#include <netinet/ip_icmp.h>
#include <netinet/tcp.h>

static struct sample sample, quote;

static struct tp_packet receive(const struct recipe *recipe)
{
	make_sample(&sample, recipe);
	return receive_sample(&sample);
}

static void assert_made_from(const struct tp_packet *packet, const struct recipe *recipe)
{
	make_sample(&sample, recipe);
	assert_packet_is(packet, &sample);
}

static struct tp_tuple tuple_of(const struct recipe *recipe)
{
	struct tp_packet packet = receive(recipe);

	rte_pktmbuf_free(packet.mbuf);
	return packet.tuple;
}

static struct recipe with_other_ends(struct recipe recipe)
{
	uint16_t icmp_type = recipe.ends.destination_port;

	recipe.ends = random_endpoints(recipe.ends.source.family);
	if (!tp_has_ports(recipe.protocol))
		recipe.ends.destination_port = icmp_type;
	return recipe;
}

static void translate(const struct tp_packet *packet, struct tp_tuple to)
{
	uint64_t change = tp_packet_family(packet) == TP_IPV4
				  ? tp_rewrite_ipv4(packet->network, &to.key.ends, 1)
				  : tp_rewrite_ipv6(packet->network, &to.ipv6, 1);

	tp_rewrite_transport(tp_packet_transport(packet), &packet->tuple.key, &to.key.ends, change);
}

static struct recipe ipv4_recipe(uint8_t protocol)
{
	struct recipe recipe = random_recipe(0);

	recipe.ends = random_endpoints(TP_IPV4);
	recipe.protocol = protocol;
	return recipe;
}

static void translation_changes_ends_ttl_and_checksums_only(void **state UNUSED)
{
	for (unsigned round = 0; round < 5000; round++) {
		struct recipe before = random_recipe(roll_below(40));

		if (!tp_has_ports(before.protocol) && round % 2 == 0)
			before.ends.destination_port =
				before.protocol == IPPROTO_ICMP ? ICMP_ECHOREPLY : ICMP6_ECHO_REPLY;

		struct recipe after = with_other_ends(before);
		struct tp_packet packet = receive(&before);

		after.ttl--;
		translate(&packet, tuple_of(&after));
		assert_made_from(&packet, &after);
	}
}

static void a_udp_checksum_neither_appears_nor_goes_away(void **state UNUSED)
{
	struct recipe recipe = ipv4_recipe(IPPROTO_UDP);
	struct tp_packet with = receive(&recipe), without = receive(&recipe);
	const struct rte_udp_hdr *kept = (void *)tp_packet_transport(&with);
	struct rte_udp_hdr *absent = (void *)tp_packet_transport(&without);
	struct tp_tuple to = with.tuple;

	absent->dgram_cksum = 0;
	/* One of these ports makes the checksum come out as zero. */
	for (uint32_t port = 0; port <= UINT16_MAX; port++) {
		to.key.ends.source_port = (uint16_t)port;
		translate(&with, to);
		translate(&without, to);
		assert_true(kept->dgram_cksum != 0 && tp_packet_checksum_holds(&with));
		assert_int_equal(absent->dgram_cksum, 0);
	}
	rte_pktmbuf_free(with.mbuf);
	rte_pktmbuf_free(without.mbuf);
}

static void an_echo_reply_of_only_zeros_keeps_a_good_checksum(void **state UNUSED)
{
	struct recipe recipe = ipv4_recipe(IPPROTO_ICMP);

	recipe.ends.source_port = 0;
	recipe.ends.destination_port = ICMP_ECHOREPLY;

	struct tp_packet packet = receive(&recipe);

	recipe.ttl--;
	translate(&packet, packet.tuple);
	assert_made_from(&packet, &recipe);
}

/* The error with which a packet's destination refuses it, quoting all but `cut` bytes. */
static struct recipe error_about(const struct recipe *recipe, unsigned cut, uint8_t ttl)
{
	enum tp_family family = recipe->ends.source.family;

	make_sample(&quote, recipe);
	return (struct recipe){
		.ends = {recipe->ends.destination, recipe->ends.source, 0,
			 family == TP_IPV4 ? ICMP_UNREACH : ICMP6_DST_UNREACH},
		.protocol = tp_icmp_protocol(family),
		.ttl = ttl,
		.data = quote.bytes,
		.data_size = quote.size - cut,
	};
}

static void an_error_comes_to_quote_the_packet_as_it_was_sent(void **state UNUSED)
{
	for (unsigned round = 0; round < 2000; round++) {
		struct recipe sent = random_recipe(roll_below(20)), seen = with_other_ends(sent);
		/* The shortest quote of TCP ends before its checksum. */
		unsigned shortest = sent.data_size + (sent.protocol == IPPROTO_TCP ? 12 : 0);
		unsigned cut = round % 2 ? shortest : 0;
		struct recipe error = error_about(&seen, cut, 9);
		struct tp_packet packet = receive(&error);
		struct tp_tuple to = tuple_of(&sent);

		tp_tuple_reverse(&to);
		tp_rewrite_icmp_error(&packet, &to, 1);
		error = error_about(&sent, cut, 8);
		assert_made_from(&packet, &error);
	}
}

static void the_segment_size_is_lowered_at_any_offset_and_never_raised(void **state UNUSED)
{
	for (unsigned round = 0; round < 1000; round++) {
		struct recipe recipe = ipv4_recipe(IPPROTO_TCP);
		uint16_t offered = (uint16_t)roll(), limit = (uint16_t)roll();
		uint8_t options[8], *option = options + round % 5;

		memset(options, TCPOPT_NOP, sizeof(options));
		option[0] = TCPOPT_MAXSEG;
		option[1] = TCPOLEN_MAXSEG;
		tp_put16(option + 2, rte_cpu_to_be_16(offered));
		recipe.data = options;
		recipe.data_size = recipe.tcp_option_size = sizeof(options);

		struct tp_packet packet = receive(&recipe);

		tp_segment_clamp_mss(&packet, limit);
		tp_put16(option + 2, rte_cpu_to_be_16(offered < limit ? offered : limit));
		assert_made_from(&packet, &recipe);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(translation_changes_ends_ttl_and_checksums_only,
					  no_buffer_is_lost),
		cmocka_unit_test_teardown(a_udp_checksum_neither_appears_nor_goes_away,
					  no_buffer_is_lost),
		cmocka_unit_test_teardown(an_echo_reply_of_only_zeros_keeps_a_good_checksum,
					  no_buffer_is_lost),
		cmocka_unit_test_teardown(an_error_comes_to_quote_the_packet_as_it_was_sent,
					  no_buffer_is_lost),
		cmocka_unit_test_teardown(
			the_segment_size_is_lowered_at_any_offset_and_never_raised,
			no_buffer_is_lost),
	};

	return cmocka_run_group_tests(tests, start_samples, NULL);
}
