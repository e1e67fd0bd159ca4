/* Datagrams that come in fragments, or that have to leave in them. */
#include "pipeline/fixture.h"

static struct packet udp_of_size(struct end from, struct end to, unsigned size)
{
	struct packet packet = udp(from, to);

	packet.size = size - 8;
	packet.may_fragment = true;
	return packet;
}

/* In random order, and all by one random queue, as a port delivers them. */
static void send_in_pieces(struct firewall *firewall, struct packet packet, unsigned size,
			   uint64_t seed)
{
	struct datagram whole = build(packet);
	unsigned core = random_below(&seed, firewall->plan.express_count);
	unsigned count = (packet.size + 8 + size - 1) / size, order[TP_REASSEMBLY_PIECES + 1] = {0};

	for (unsigned i = 0; i < count; i++) {
		unsigned place = random_below(&seed, i + 1);

		order[i] = order[place];
		order[place] = i;
	}
	firewall_forget(firewall);
	for (unsigned i = 0; i < count; i++) {
		struct datagram piece = build_fragment(&whole, order[i] * size, size, 7);

		firewall_receive(firewall, core, &piece);
	}
	firewall_settle(firewall);
}

/* That the output adds up to the packet, in pieces of at most `largest` bytes. */
static void assert_output_makes(const struct firewall *firewall, struct packet packet,
				unsigned largest)
{
	struct datagram whole = build(packet);
	unsigned headers = layout_of(&whole).transport, done = 0;

	for (size_t i = 0; i < firewall->frame_count; i++) {
		const struct datagram *piece = &firewall->frames[i].datagram;
		struct layout layout = layout_of(piece);

		assert_in_range(piece->size, layout.transport + 1, largest);
		assert_true(checksums_hold(piece));
		assert_string_equal(source_of(piece).address, packet.from.address);
		assert_string_equal(destination_of(piece).address, packet.to.address);
		assert_int_equal(layout.start, done);
		assert_int_equal(layout.has_more, i + 1 < firewall->frame_count);
		assert_memory_equal(piece->bytes + layout.transport, whole.bytes + headers + done,
				    piece->size - layout.transport);
		done += piece->size - layout.transport;
	}
	assert_int_equal(headers + done, whole.size);
}

static enum tp_drop send_piece(struct firewall *firewall, enum tp_family family, unsigned start,
			       unsigned size, uint16_t identifier)
{
	struct datagram whole = build(udp_of_size(clients[family], servers[family], 96));
	struct datagram piece = build_fragment(&whole, start, size, identifier);

	return send_datagram(firewall, &piece);
}

static void a_datagram_passes_nat_in_fragments_of_any_order_and_size(UNUSED void **state)
{
	static const unsigned sizes[] = {8, 16, 200, 1232, 1448};
	static const struct end public[] = {{"203.0.113.1", 40000}, {"2001:db8:f::1", 40000}};
	struct firewall *firewall = firewall_start_with(
		(struct setup){.express_cores = 2, .slow_cores = 2},
		"'nat': {'source': [{'name': 'out', 'translate': 'interface'}]}");

	for (enum tp_family family = TP_IPV4; family < TP_FAMILIES; family++) {
		struct packet packet = udp_of_size(clients[family], servers[family], 2001);
		struct packet translated = readdressed(packet, public[family], packet.to);

		for (unsigned seed = 0; seed < 4 * TP_COUNT(sizes); seed++) {
			send_in_pieces(firewall, packet, sizes[seed % TP_COUNT(sizes)], seed);
			assert_output_makes(firewall, translated, 1500);
			send_in_pieces(firewall, answer_to(translated),
				       sizes[seed % TP_COUNT(sizes)], seed);
			assert_output_makes(firewall, answer_to(packet), 1500);
		}
	}
}

static void every_fragment_of_a_denied_datagram_is_counted(UNUSED void **state)
{
	struct firewall *firewall =
		firewall_start("'policies': [{'name': 'no', 'action': 'deny'}]");

	send_in_pieces(firewall, udp_of_size(clients[TP_IPV4], servers[TP_IPV4], 3000), 1000, 1);
	assert_int_equal(firewall->frame_count, 0);
	assert_only_drops(firewall, TP_DROP_POLICY_DENY, 3);
}

static void ipv4_is_split_for_a_smaller_link(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(NO_CHANGES);
	struct packet packet = udp_of_size(clients[TP_IPV4], dmz_hosts[TP_IPV4], 1480);

	for (unsigned round = 0; round < 2; round++) {
		assert_fate(send_packet(firewall, packet), TP_PASS);
		assert_output_makes(firewall, packet, DMZ_MTU);
	}
	packet.size = 5000;
	send_in_pieces(firewall, packet, 1480, 1);
	assert_output_makes(firewall, packet, DMZ_MTU);
}

static void ipv6_is_split_no_further_than_its_sender_split_it(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(NO_CHANGES);
	struct packet packet = udp_of_size(clients[TP_IPV6], dmz_hosts[TP_IPV6], 3 * 1304);
	static const uint8_t too_big[] = {2, 0}, mtu[] = {0, 0, DMZ_MTU >> 8, DMZ_MTU & 0xff};

	send_in_pieces(firewall, packet, 1304, 1);
	assert_output_makes(firewall, packet, 48 + 1304);
	assert_int_equal(firewall->frame_count, 3);

	send_in_pieces(firewall, packet, 1448, 1);
	assert_only_drops(firewall, TP_DROP_TOO_BIG, 3);
	assert_true(checksums_hold(only_output(firewall)));
	assert_memory_equal(only_output(firewall)->bytes + 40, too_big, sizeof(too_big));
	assert_memory_equal(only_output(firewall)->bytes + 44, mtu, sizeof(mtu));
}

static void an_overlap_drops_the_datagram_but_a_duplicate_does_not(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(NO_CHANGES);

	for (enum tp_family family = TP_IPV4; family < TP_FAMILIES; family++) {
		assert_fate(send_piece(firewall, family, 0, 48, 1), TP_PASS);
		assert_fate(send_piece(firewall, family, 40, 56, 1), TP_DROP_FRAGMENT_INVALID);
		assert_fate(send_piece(firewall, family, 48, 48, 1), TP_PASS);
		assert_int_equal(firewall->frame_count, 0);

		assert_fate(send_piece(firewall, family, 0, 48, 2), TP_PASS);
		assert_fate(send_piece(firewall, family, 0, 48, 2), TP_DROP_FRAGMENT_INVALID);
		assert_fate(send_piece(firewall, family, 48, 48, 2), TP_PASS);
		assert_output_makes(firewall, udp_of_size(clients[family], servers[family], 96),
				    1500);
	}
}

static void a_lone_fragment_is_dropped_after_five_seconds(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(NO_CHANGES);

	send_piece(firewall, TP_IPV4, 0, 48, 1);
	firewall_wait(firewall, 4999);
	assert_int_equal(totals_of(firewall).dropped, 0);
	firewall_wait(firewall, 1);
	assert_only_drops(firewall, TP_DROP_FRAGMENT_TIMEOUT, 1);
}

static void the_oldest_datagram_gives_way_when_reassembly_is_full(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(NO_CHANGES);

	for (unsigned i = 0; i <= TP_REASSEMBLY_DATAGRAMS; i++)
		send_piece(firewall, TP_IPV4, 0, 48, i);
	assert_only_drops(firewall, TP_DROP_FRAGMENT_EVICTED, 1);
	send_piece(firewall, TP_IPV4, 48, 48, 1);
	assert_output_makes(firewall, udp_of_size(clients[TP_IPV4], servers[TP_IPV4], 96), 1500);
}

static void the_oldest_datagram_gives_way_when_there_are_too_many_fragments(UNUSED void **state)
{
	struct firewall *firewall =
		firewall_start_with((struct setup){.has_all_buffers = true}, NO_CHANGES);

	for (unsigned i = 0; i <= TP_REASSEMBLY_BUFFERS; i++)
		send_piece(firewall, TP_IPV4, i % 4 * 8, 8, i / 4);
	assert_only_drops(firewall, TP_DROP_FRAGMENT_EVICTED, 4);
}

static void a_datagram_may_have_only_so_many_fragments(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(NO_CHANGES);
	struct packet packet =
		udp_of_size(clients[TP_IPV4], servers[TP_IPV4], 8 * TP_REASSEMBLY_PIECES);

	send_in_pieces(firewall, packet, 8, 1);
	assert_output_makes(firewall, packet, 1500);
	packet.size++;
	send_in_pieces(firewall, packet, 8, 1);
	assert_only_drops(firewall, TP_DROP_FRAGMENT_INVALID, TP_REASSEMBLY_PIECES + 1);
}

static void datagrams_for_a_silent_neighbor_do_not_hold_up_other_flows(UNUSED void **state)
{
	struct firewall *firewall = firewall_start_with(
		(struct setup){.has_all_buffers = true},
		"'policies': [{'name': 'all', 'action': 'permit', 'express': 'off'}]");
	struct packet open = udp(clients[TP_IPV4], servers[TP_IPV4]);
	struct packet stuck = udp_of_size(clients[TP_IPV4], end_at("203.0.113.9", 80), 1024);

	assert_true(passes(firewall, open));
	for (unsigned i = 0; i < TP_HOLD_PER_HOP; i++) {
		send_in_pieces(firewall, stuck, 8, 1);
		firewall_wait(firewall, 30);
	}
	assert_in_range(rte_mempool_in_use_count(firewall->buffers), 0, TP_AWAY_LIMIT);
	assert_true(passes(firewall, open));
	assert_true(passes(firewall, udp(clients[TP_IPV4], dmz_hosts[TP_IPV4])));
}

static void fragments_leave_while_a_flood_waits_to_be_transmitted(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(NO_CHANGES);
	struct packet packet = udp_of_size(clients[TP_IPV4], dmz_hosts[TP_IPV4], 1480);

	assert_fate(send_packet(firewall, packet), TP_PASS);
	for (unsigned i = 0; i < tp_common_part(TP_NEW_FLOW_LIMIT); i++)
		firewall_receive_packet(firewall, 0, udp(end_at("10.1.9.9", 1024 + i), packet.to));
	while (tp_slow_turn(firewall->pipeline->slow[0], firewall->now_ms, true))
		continue;
	firewall_receive_packet(firewall, 0, packet);
	firewall_forget(firewall);
	firewall_settle(firewall);
	assert_int_equal(firewall->frame_count, tp_common_part(TP_NEW_FLOW_LIMIT) + 2);
	assert_int_equal(totals_of(firewall).dropped, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIREWALL_TEST(a_datagram_passes_nat_in_fragments_of_any_order_and_size),
		FIREWALL_TEST(every_fragment_of_a_denied_datagram_is_counted),
		FIREWALL_TEST(ipv4_is_split_for_a_smaller_link),
		FIREWALL_TEST(ipv6_is_split_no_further_than_its_sender_split_it),
		FIREWALL_TEST(an_overlap_drops_the_datagram_but_a_duplicate_does_not),
		FIREWALL_TEST(a_lone_fragment_is_dropped_after_five_seconds),
		FIREWALL_TEST(the_oldest_datagram_gives_way_when_reassembly_is_full),
		FIREWALL_TEST(the_oldest_datagram_gives_way_when_there_are_too_many_fragments),
		FIREWALL_TEST(a_datagram_may_have_only_so_many_fragments),
		FIREWALL_TEST(datagrams_for_a_silent_neighbor_do_not_hold_up_other_flows),
		FIREWALL_TEST(fragments_leave_while_a_flood_waits_to_be_transmitted),
	};

	return cmocka_run_group_tests(tests, start_eal, NULL);
}
