/* Address translation. Output is compared byte for byte, so every test also checks checksums. */
#include "pipeline/fixture.h"

#define SOURCE_NAT \
	"'nat': {'pools': {'public': {'addresses': ['203.0.113.8', '2001:db8:f::8']}}," \
	"        'source': [{'name': 'out', 'to': ['outside'], 'translate': {'pool': 'public'}}]}"
#define EIGHT_PORTS \
	"'nat': {'pools': {'small': {'addresses': ['203.0.113.8/31'], 'port-range': " \
	"'2000-2003'}}," \
	"        'source': [{'name': 'a', 'from': ['inside'], 'translate': {'pool': 'small'}}," \
	"                   {'name': 'b', 'from': ['dmz'], 'translate': {'pool': 'small'}}]}"
#define FORWARDED_PORT \
	"'nat': {'destination': [{'name': 'web', 'destination': ['203.0.113.4']," \
	"                         'translate': {'address': '10.2.0.80', 'port': 8080}}]}"

static const struct end public[] = {{"203.0.113.8", 40000}, {"2001:db8:f::8", 40000}};
static const struct end forwarded = {"203.0.113.4", 80};
static const struct setup two_by_two = {.express_cores = 2, .slow_cores = 2};

/* There, back and there again, which takes both paths. */
static void assert_translated(struct firewall *firewall, struct packet packet, struct end from,
			      struct end to)
{
	struct packet reply = answer_to(readdressed(packet, from, to));

	assert_true(passes_as(firewall, packet, from, to));
	assert_true(passes_as(firewall, reply, packet.to, packet.from));
	if (packet.protocol == IPPROTO_TCP)
		packet = readdressed(answer_to(reply), packet.from, packet.to);
	assert_true(passes_as(firewall, packet, from, to));
	assert_true(passes_as(firewall, packet, from, to));
}

static struct end public_end_of(struct firewall *firewall, struct packet packet)
{
	assert_fate(send_packet(firewall, packet), TP_PASS);
	return source_of(only_output(firewall));
}

static struct packet flow_number(unsigned number)
{
	return udp(end_at(clients[TP_IPV4].address, 5000 + number), servers[TP_IPV4]);
}

static void source_nat_translates_every_protocol_and_keeps_a_free_port(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(SOURCE_NAT);

	for (enum tp_family family = TP_IPV4; family < TP_FAMILIES; family++) {
		struct end client = clients[family], server = servers[family];
		struct packet tunnel = udp(client, server);

		tunnel.protocol = IPPROTO_GRE;
		assert_translated(firewall, syn(client, server), public[family], server);
		assert_translated(firewall, udp(client, server), public[family], server);
		assert_translated(firewall, ping(client, server), public[family], server);
		assert_translated(firewall, tunnel, public[family], server);
	}
}

static void a_taken_port_is_changed_only_for_the_same_destination(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(SOURCE_NAT);
	struct end rival = {"10.1.0.11", 40000}, elsewhere = {"198.51.100.8", 80};
	struct packet clashing = udp(rival, servers[TP_IPV4]);

	assert_translated(firewall, udp(clients[TP_IPV4], clashing.to), public[TP_IPV4],
			  clashing.to);
	assert_translated(firewall, udp(rival, elsewhere), public[TP_IPV4], elsewhere);

	struct end changed = public_end_of(firewall, clashing);

	assert_int_not_equal(changed.port, rival.port);
	assert_translated(firewall, clashing, changed, clashing.to);
}

static void rules_translate_to_the_interface_or_exempt(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(
		"'nat': {'source': [{'name': 'exempt', 'from': ['dmz'], 'translate': 'off'},"
		"                   {'name': 'hide', 'translate': 'interface'}]}");
	struct end server = servers[TP_IPV4];

	assert_translated(firewall, udp(dmz_hosts[TP_IPV4], server), dmz_hosts[TP_IPV4], server);
	assert_translated(firewall, udp(clients[TP_IPV4], server), end_at("203.0.113.1", 40000),
			  server);
}

static void static_nat_maps_a_prefix_in_both_directions(UNUSED void **state)
{
	struct firewall *firewall =
		firewall_start("'nat': {'static': [{'name': 'map', 'from': ['outside'],"
			       "  'external': '192.0.2.0/24', 'internal': '10.2.0.0/24'}]}");
	struct end external = {"192.0.2.80", 8080}, server = servers[TP_IPV4];

	assert_translated(firewall, syn(server, external), server, dmz_hosts[TP_IPV4]);
	assert_translated(firewall, udp(dmz_hosts[TP_IPV4], server), external, server);
}

static void a_forwarded_address_works_from_every_side(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(FORWARDED_PORT);
	struct end host = dmz_hosts[TP_IPV4];

	assert_translated(firewall, syn(servers[TP_IPV4], forwarded), servers[TP_IPV4], host);
	assert_translated(firewall, syn(clients[TP_IPV4], forwarded), clients[TP_IPV4], host);
	/* The host would answer its neighbour directly, so the source changes too. */
	assert_translated(firewall, syn(end_at("10.2.0.9", 40000), forwarded),
			  end_at("10.0.2.1", 40000), host);
}

static void a_flow_whose_replies_would_be_anothers_is_refused(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(FORWARDED_PORT);
	struct packet direct = udp(clients[TP_IPV4], dmz_hosts[TP_IPV4]);

	assert_true(passes(firewall, direct));
	assert_fate(send_packet(firewall, udp(clients[TP_IPV4], forwarded)), TP_DROP_SESSION_CLASH);
	assert_true(passes(firewall, answer_to(direct)));
}

static void a_client_moves_to_the_next_address_when_its_own_is_full(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(EIGHT_PORTS);
	struct end first = public_end_of(firewall, flow_number(0));

	for (unsigned i = 1; i < 8; i++) {
		struct end end = public_end_of(firewall, flow_number(i));

		assert_int_equal(strcmp(end.address, first.address) == 0, i < 4);
		assert_in_range(end.port, 2000, 2003);
	}
}

static void a_full_pool_lets_nothing_out_until_expiry_returns_its_ports(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(EIGHT_PORTS);

	for (unsigned round = 0; round < 2; round++) {
		for (unsigned i = 0; i < 8; i++)
			assert_fate(send_packet(firewall, flow_number(10 * round + i)), TP_PASS);
		assert_fate(send_packet(firewall, flow_number(99)), TP_DROP_NAT_EXHAUSTED);
		assert_int_equal(firewall->frame_count, 0);
		assert_fate(send_packet(firewall, flow_number(10 * round)), TP_PASS);
		assert_fate(
			send_packet(firewall, udp(clients[TP_IPV4], end_at("198.51.100.8", 80))),
			TP_PASS);
		firewall_wait(firewall, 121000);
	}
}

static void no_two_flows_share_an_outside_tuple_across_rules_and_cores(UNUSED void **state)
{
	struct firewall *firewall = firewall_start_with(two_by_two, EIGHT_PORTS);

	for (unsigned i = 0; i < 12; i++)
		firewall_receive_packet(firewall, i / 2 % 2,
					udp(end_at(i % 2 ? "10.1.0.10" : "10.2.0.10", 2000 + i / 2),
					    servers[TP_IPV4]));
	firewall_settle(firewall);
	assert_only_drops(firewall, TP_DROP_NAT_EXHAUSTED, 4);
	assert_int_equal(firewall->frame_count, 8);
	for (unsigned i = 0; i < 8; i++)
		for (unsigned j = 0; j < i; j++)
			assert_false(same_end(source_of(&firewall->frames[i].datagram),
					      source_of(&firewall->frames[j].datagram)));
}

static void first_packets_that_arrive_together_make_one_session(UNUSED void **state)
{
	struct firewall *firewall = firewall_start_with(two_by_two, SOURCE_NAT);

	for (unsigned i = 0; i < 6; i++)
		firewall_receive_packet(firewall, i % 2, udp(clients[TP_IPV4], servers[TP_IPV4]));
	firewall_settle(firewall);
	assert_int_equal(totals_of(firewall).opened, 1);
	assert_int_equal(firewall->frame_count, 6);
	for (unsigned i = 0; i < 6; i++)
		assert_true(same_end(source_of(&firewall->frames[i].datagram), public[TP_IPV4]));
}

static void link_padding_is_not_payload(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(SOURCE_NAT);
	struct packet packet = udp(clients[TP_IPV4], servers[TP_IPV4]);

	packet.size = 1;

	struct datagram padded = build(packet);
	struct datagram expected =
		build(one_hop_on(readdressed(packet, public[TP_IPV4], packet.to)));

	memset(padded.bytes + padded.size, 0xa5, 17);
	padded.size += 17;
	for (unsigned path = 0; path < 2; path++) {
		assert_fate(send_datagram(firewall, &padded), TP_PASS);
		assert_memory_equal(only_output(firewall)->bytes, expected.bytes, expected.size);
	}
}

static void an_absent_udp_checksum_stays_absent(UNUSED void **state)
{
	struct packet packet = udp(clients[TP_IPV4], servers[TP_IPV4]);

	packet.lacks_checksum = true;
	assert_translated(firewall_start(SOURCE_NAT), packet, public[TP_IPV4], packet.to);
}

static void a_udp_checksum_that_comes_to_zero_is_sent_as_ones(UNUSED void **state)
{
	struct packet packet = udp(clients[TP_IPV4], servers[TP_IPV4]);
	struct datagram translated = build(readdressed(packet, public[TP_IPV4], packet.to));

	/* Adding a checksum to the data that it covers makes the next one zero. */
	packet.mark = translated.bytes[26] << 8 | translated.bytes[27];
	translated = build(readdressed(packet, public[TP_IPV4], packet.to));
	assert_memory_equal(translated.bytes + 26, "\xff\xff", 2);
	assert_translated(firewall_start(SOURCE_NAT), packet, public[TP_IPV4], packet.to);
}

static void a_client_on_the_link_of_the_servers_router_is_translated_too(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(FORWARDED_PORT);

	assert_true(passes_as(firewall, syn(end_at("10.0.2.9", 40000), forwarded),
			      end_at("10.0.2.1", 40000), dmz_hosts[TP_IPV4]));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIREWALL_TEST(source_nat_translates_every_protocol_and_keeps_a_free_port),
		FIREWALL_TEST(a_taken_port_is_changed_only_for_the_same_destination),
		FIREWALL_TEST(rules_translate_to_the_interface_or_exempt),
		FIREWALL_TEST(static_nat_maps_a_prefix_in_both_directions),
		FIREWALL_TEST(a_forwarded_address_works_from_every_side),
		FIREWALL_TEST(a_flow_whose_replies_would_be_anothers_is_refused),
		FIREWALL_TEST(a_client_moves_to_the_next_address_when_its_own_is_full),
		FIREWALL_TEST(a_full_pool_lets_nothing_out_until_expiry_returns_its_ports),
		FIREWALL_TEST(no_two_flows_share_an_outside_tuple_across_rules_and_cores),
		FIREWALL_TEST(first_packets_that_arrive_together_make_one_session),
		FIREWALL_TEST(link_padding_is_not_payload),
		FIREWALL_TEST(an_absent_udp_checksum_stays_absent),
		FIREWALL_TEST(a_udp_checksum_that_comes_to_zero_is_sent_as_ones),
		FIREWALL_TEST(a_client_on_the_link_of_the_servers_router_is_translated_too),
	};

	return cmocka_run_group_tests(tests, start_eal, NULL);
}
