/* Packets here lie in heap blocks of their exact size, so that ASan sees any read past the end. */
#include "base/heap.h"
#include "dice.h"
#include "proto/discovery.h"
#include "proto/fragment.h"
#include "proto/rewrite.h"
#include "proto/tcp_segment.h"
#include "samples.h"

#include <netinet/icmp6.h>
#include <netinet/ip.h>
#include <netinet/ip_icmp.h>
#include <stdlib.h>

static struct sample sample, quote;

/* Does all that later steps do on the strength of a parse. */
static void use(const struct tp_packet *packet)
{
	struct tp_discovery message;

	assert_in_range(packet->length, packet->transport, packet->mbuf->pkt_len);
	if (packet->traits & TP_TRAIT_FRAGMENT) {
		struct tp_fragment fragment = tp_fragment_read(packet);

		assert_true(fragment.start > 0 || !fragment.is_last);
		return;
	}
	tp_packet_checksum_holds(packet);
	if (packet->traits & TP_TRAIT_ICMP_ERROR) {
		tp_rewrite_icmp_error(packet, &packet->tuple, 1);
		return;
	}
	if (packet->traits & TP_TRAIT_ND)
		tp_discovery_read(packet, &message);
	if (packet->tuple.key.protocol == IPPROTO_TCP) {
		assert_in_range(tp_segment_window_scale(packet), 0, TP_NO_WINDOW_SCALE);
		tp_segment_clamp_mss(packet, 536);
	}
	tp_rewrite_transport(tp_packet_transport(packet), &packet->tuple.key,
			     &packet->tuple.key.ends, 0);
}

/* The quick parser takes exactly the plain packets, and finds the same in them. */
static void compare_with_plain(enum tp_family family, const struct tp_packet *general,
			       enum tp_drop verdict)
{
	struct tp_packet plain = {.mbuf = general->mbuf, .network = general->network};
	int32_t room = plain.mbuf->data_len;
	bool is_taken = room >= (int32_t)tp_ip_header_size(family) &&
			(tp_parse_plain(&plain, family, IPPROTO_UDP, room, 0) ||
			 tp_parse_plain(&plain, family, IPPROTO_TCP, room, 0));

	assert_int_equal(is_taken, verdict == TP_PASS &&
					   tp_has_ports(general->tuple.key.protocol) &&
					   !(general->traits & ~TP_TRAIT_TCP_CONTROL));
	if (is_taken)
		assert_memory_equal(&plain, general,
				    offsetof(struct tp_packet, traits) + sizeof(plain.traits));
}

static enum tp_drop parse_exactly(enum tp_family family, uint32_t size)
{
	uint8_t *bytes = memcpy(tp_allocate(size, 1), sample.bytes, size);
	struct rte_mbuf mbuf = {
		.buf_addr = bytes, .data_len = (uint16_t)size, .pkt_len = size, .nb_segs = 1};
	struct tp_packet packet = {.mbuf = &mbuf, .network = bytes};
	enum tp_drop verdict = parse_as(family, &packet);

	compare_with_plain(family, &packet, verdict);
	if (verdict == TP_PASS)
		use(&packet);
	free(bytes);
	return verdict;
}

static void mend_ipv4_checksum(void)
{
	if (sample.bytes[0] >> 4 == 4)
		tp_ipv4_set_checksum((void *)sample.bytes);
}

/* Makes the IP header agree with a new size, so that the headers after it are what is short. */
static void cut_to(enum tp_family family, uint32_t size)
{
	sample.size = size;
	if (family == TP_IPV4)
		tp_put16(sample.bytes + 2, rte_cpu_to_be_16((uint16_t)size));
	else
		tp_put16(sample.bytes + 4, rte_cpu_to_be_16((uint16_t)(size - TP_IPV6_HEADER)));
	mend_ipv4_checksum();
}

/* A plain packet, an error that quotes one, or a neighbour solicitation. */
static enum tp_family make_any_kind(void)
{
	struct recipe recipe = random_recipe(24);
	enum tp_family family = recipe.ends.source.family;

	recipe.tcp_option_size = 4 * roll_below(7);
	if (recipe.protocol == IPPROTO_ICMPV6 && roll_below(2) == 0) {
		recipe.ends.destination_port = ND_NEIGHBOR_SOLICIT;
		recipe.ttl = UINT8_MAX;
	} else if (roll_below(2) == 0) {
		make_sample(&quote, &recipe);
		recipe.ends.destination = recipe.ends.source;
		recipe.ends.destination_port = family == TP_IPV4 ? ICMP_UNREACH : ICMP6_DST_UNREACH;
		recipe.protocol = tp_icmp_protocol(family);
		recipe.data = quote.bytes;
		recipe.data_size = quote.size;
	}
	make_sample(&sample, &recipe);
	return family;
}

static void a_good_packet_gives_its_tuple_and_length_without_padding(void **state UNUSED)
{
	for (unsigned round = 0; round < 500; round++) {
		struct recipe recipe = random_recipe(roll_below(30));
		unsigned padding = roll_below(20);
		struct tp_tuple expected = {0};

		make_sample(&sample, &recipe);
		sample.size += padding;
		tp_tuple_from_endpoints(&expected, &recipe.ends, recipe.protocol, 0);

		struct tp_packet packet = receive_sample(&sample);

		assert_memory_equal(&packet.tuple, &expected, sizeof(expected));
		assert_int_equal(packet.length, sample.size - padding);
		assert_int_equal(packet.traits, recipe.ip_option_size > 0 ? TP_TRAIT_OPTIONS : 0);
		rte_pktmbuf_free(packet.mbuf);
	}
}

static void a_packet_shorter_than_it_claims_is_malformed(void **state UNUSED)
{
	for (unsigned round = 0; round < 200; round++) {
		enum tp_family family = make_any_kind();

		assert_int_equal(parse_exactly(family, sample.size), TP_PASS);
		for (uint32_t size = 0; size < sample.size; size++)
			assert_int_equal(parse_exactly(family, size), TP_DROP_MALFORMED);
	}
}

static void a_packet_that_ends_inside_its_headers_is_malformed(void **state UNUSED)
{
	for (unsigned round = 0; round < 200; round++) {
		struct recipe recipe = random_recipe(0);
		enum tp_family family = recipe.ends.source.family;

		make_sample(&sample, &recipe);
		while (sample.size > tp_ip_header_size(family)) {
			cut_to(family, sample.size - 1);
			assert_int_equal(parse_exactly(family, sample.size), TP_DROP_MALFORMED);
		}
	}
}

static void whatever_passes_after_damage_is_safe_to_use(void **state UNUSED)
{
	const unsigned rounds = 100000;
	unsigned passed = 0;

	for (unsigned round = 0; round < rounds; round++) {
		/* Header numbers and short lengths lead further than other values do. */
		const uint8_t values[] = {0, 1, 2, 3, 4, 6, 17, 43, 44, 58, 60, (uint8_t)roll()};
		enum tp_family family = make_any_kind();
		uint32_t least = tp_ip_header_size(family);

		if (roll_below(2) == 0)
			cut_to(family, least + roll_below(sample.size - least));
		for (unsigned left = roll_below(6); left > 0; left--) {
			uint32_t place = roll_below(sample.size);

			sample.bytes[place] = values[roll_below(RTE_DIM(values))];
		}
		if (roll_below(8) != 0)
			mend_ipv4_checksum();
		passed += parse_exactly(family, sample.size) == TP_PASS;
	}
	assert_in_range(passed, rounds / 4, rounds * 3 / 4);
}

static void each_bad_header_has_its_own_reason(void **state UNUSED)
{
	/* Changes to a TCP segment with eight bytes of IP options. */
	static const struct damage {
		enum tp_family family;
		enum tp_drop reason;
		uint8_t changes[2][2];
	} cases[] = {
		{TP_IPV4, TP_PASS, {{20, IPOPT_RR}, {21, 8}}},
		{TP_IPV4, TP_DROP_MALFORMED, {{20, IPOPT_RR}, {21, 9}}},
		{TP_IPV4, TP_DROP_MALFORMED, {{20, IPOPT_RR}, {21, 0}}},
		{TP_IPV4, TP_DROP_SOURCE_ROUTE, {{20, IPOPT_LSRR}, {21, 7}}},
		{TP_IPV4, TP_DROP_SOURCE_ROUTE, {{21, IPOPT_SSRR}, {22, 7}}},
		{TP_IPV4, TP_DROP_MALFORMED, {{40, 0x40}, {41, TP_TCP_ACK}}},
		{TP_IPV4, TP_DROP_TCP_FLAGS, {{40, 0x50}, {41, 0}}},
		{TP_IPV4, TP_DROP_TCP_FLAGS, {{40, 0x50}, {41, TP_TCP_SYN | TP_TCP_FIN}}},
		{TP_IPV4, TP_PASS, {{40, 0x50}, {41, TP_TCP_SYN | RTE_TCP_ECE_FLAG}}},
		{TP_IPV6, TP_PASS, {{6, IPPROTO_ROUTING}, {43, 0}}},
		{TP_IPV6, TP_DROP_SOURCE_ROUTE, {{6, IPPROTO_ROUTING}, {43, 1}}},
		{TP_IPV6, TP_DROP_MALFORMED, {{6, IPPROTO_DSTOPTS}, {40, IPPROTO_HOPOPTS}}},
	};

	for (const struct damage *damage = cases; damage < cases + RTE_DIM(cases); damage++) {
		struct recipe recipe = random_recipe(0);

		recipe.ends = random_endpoints(damage->family);
		recipe.protocol = IPPROTO_TCP;
		recipe.ip_option_size = 8;
		make_sample(&sample, &recipe);
		for (unsigned i = 0; i < 2; i++)
			sample.bytes[damage->changes[i][0]] = damage->changes[i][1];
		mend_ipv4_checksum();
		assert_int_equal(parse_exactly(damage->family, sample.size), damage->reason);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(a_good_packet_gives_its_tuple_and_length_without_padding,
					  no_buffer_is_lost),
		cmocka_unit_test_teardown(a_packet_shorter_than_it_claims_is_malformed,
					  no_buffer_is_lost),
		cmocka_unit_test_teardown(a_packet_that_ends_inside_its_headers_is_malformed,
					  no_buffer_is_lost),
		cmocka_unit_test_teardown(whatever_passes_after_damage_is_safe_to_use,
					  no_buffer_is_lost),
		cmocka_unit_test_teardown(each_bad_header_has_its_own_reason, no_buffer_is_lost),
	};

	return cmocka_run_group_tests(tests, start_samples, NULL);
}
