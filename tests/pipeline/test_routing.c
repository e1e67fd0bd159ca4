/* Where a packet goes next: routes, and the neighbours that they lead to. */
#include "pipeline/fixture.h"

static const struct end neighbors[] = {{"203.0.113.9", 80}, {"2001:db8:f::9", 80}};
static const char *const own[] = {"203.0.113.1", "2001:db8:f::1"};
static const uint8_t first_mac[] = {2, 0, 0, 0, 3, 9}, second_mac[] = {2, 0, 0, 0, 3, 10};

static void announce(struct firewall *firewall, const char *address, const uint8_t *mac)
{
	struct datagram answer =
		build_discovery(false, address, mac, own[strchr(address, ':') != NULL]);

	assert_fate(send_on(firewall, OUTSIDE, &answer), TP_PASS);
}

static unsigned questions_for(const struct firewall *firewall, const char *address)
{
	unsigned count = 0;

	for (size_t i = 0; i < firewall->frame_count; i++)
		count += is_discovery_of(&firewall->frames[i].datagram, true, address);
	return count;
}

static void assert_goes_to(struct firewall *firewall, struct packet packet, const uint8_t *mac)
{
	assert_true(passes(firewall, packet));
	assert_memory_equal(firewall->frames[0].destination, mac, 6);
}

/* Returns a packet of a session whose next hop has just answered. */
static struct packet open_to_neighbor(struct firewall *firewall, enum tp_family family)
{
	struct packet packet = udp(clients[family], neighbors[family]);

	assert_fate(send_packet(firewall, packet), TP_PASS);
	assert_true(is_discovery_of(only_output(firewall), true, packet.to.address));
	announce(firewall, packet.to.address, first_mac);
	return packet;
}

static void the_first_packet_is_held_until_the_neighbor_answers(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(NO_CHANGES);

	for (enum tp_family family = TP_IPV4; family < TP_FAMILIES; family++) {
		struct packet packet = open_to_neighbor(firewall, family);

		assert_true(has_sent_only(firewall, one_hop_on(packet)));
		assert_memory_equal(firewall->frames[0].destination, first_mac, 6);
	}
}

static void a_silent_neighbor_is_asked_three_times_and_reported(UNUSED void **state)
{
	for (enum tp_family family = TP_IPV4; family < TP_FAMILIES; family++) {
		struct firewall *firewall = firewall_start(NO_CHANGES);
		struct datagram sent = build(udp(clients[family], neighbors[family]));

		send_datagram(firewall, &sent);
		firewall_wait(firewall, 2999);
		assert_int_equal(questions_for(firewall, neighbors[family].address), 3);
		firewall_forget(firewall);
		firewall_wait(firewall, 1);
		assert_only_drops(firewall, TP_DROP_NEIGHBOR_UNREACHABLE, 1);
		assert_true(is_error_about(only_output(firewall), HOST_UNREACHABLE, 0, &sent));
		/* Or a slow scan would fill the table of next hops. */
		assert_int_equal(session_count(firewall), 0);
	}
}

static void traffic_stays_express_while_a_neighbor_is_asked_again(UNUSED void **state)
{
	for (enum tp_family family = TP_IPV4; family < TP_FAMILIES; family++) {
		struct firewall *firewall = firewall_start(NO_CHANGES);
		struct packet packet = open_to_neighbor(firewall, family);

		for (unsigned round = 1; round <= 3; round++) {
			firewall_wait(firewall, 29999);
			assert_int_equal(questions_for(firewall, packet.to.address), 0);
			firewall_wait(firewall, 500);
			assert_int_equal(questions_for(firewall, packet.to.address), 1);
			assert_goes_to(firewall, packet, first_mac);
			assert_int_equal(totals_of(firewall).express, round);
			announce(firewall, packet.to.address, first_mac);
		}
	}
}

static void a_session_outlasts_the_failure_of_its_neighbor(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(NO_CHANGES);
	struct packet packet = open_to_neighbor(firewall, TP_IPV4);

	firewall_wait(firewall, 35000);
	send_packet(firewall, packet);
	firewall_wait(firewall, 3000);
	assert_only_drops(firewall, TP_DROP_NEIGHBOR_UNREACHABLE, 1);
	announce(firewall, packet.to.address, second_mac);
	assert_goes_to(firewall, packet, second_mac);
	assert_int_equal(totals_of(firewall).opened, 1);
}

static void open_sessions_follow_a_neighbor_to_a_new_mac(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(NO_CHANGES);

	for (enum tp_family family = TP_IPV4; family < TP_FAMILIES; family++) {
		struct packet packet = open_to_neighbor(firewall, family);

		assert_goes_to(firewall, packet, first_mac);
		announce(firewall, packet.to.address, second_mac);
		assert_goes_to(firewall, packet, second_mac);
	}
}

static void nothing_from_the_wire_changes_a_static_neighbor(UNUSED void **state)
{
	static const uint8_t router_mac[] = {2, 0, 0, 0, 3, 0xfe};
	struct firewall *firewall = firewall_start(NO_CHANGES);

	announce(firewall, "203.0.113.254", second_mac);
	assert_goes_to(firewall, udp(clients[TP_IPV4], servers[TP_IPV4]), router_mac);
}

static void the_firewall_answers_for_its_own_and_its_nat_addresses(UNUSED void **state)
{
	static const struct {
		const char *address;
		bool is_answered;
	} cases[] = {
		{"203.0.113.1", true},   {"203.0.113.8", true},   {"203.0.113.7", false},
		{"2001:db8:f::1", true}, {"2001:db8:f::8", true}, {"2001:db8:f::7", false},
		{"10.0.1.1", false},
	};
	struct firewall *firewall = firewall_start(
		"'nat': {'pools': {'public': {'addresses': ['203.0.113.8', '2001:db8:f::8']}},"
		"        'source': [{'name': 'out', 'translate': {'pool': 'public'}}]}");

	for (size_t i = 0; i < TP_COUNT(cases); i++) {
		const char *address = cases[i].address;
		struct datagram question = build_discovery(
			true, neighbors[strchr(address, ':') != NULL].address, first_mac, address);

		assert_fate(send_on(firewall, OUTSIDE, &question), TP_PASS);
		assert_int_equal(firewall->frame_count, cases[i].is_answered);
		if (cases[i].is_answered)
			assert_true(is_discovery_of(only_output(firewall), false, address));
	}
}

static void equal_paths_share_the_flows_and_each_flow_keeps_its_own(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(
		"'routes': [{'prefix': '10.1.0.0/16', 'via': '10.0.1.254'},"
		"           {'prefix': '0.0.0.0/0', 'via': ['203.0.113.254', '203.0.113.9']}]");
	unsigned by_second = 0;

	announce(firewall, "203.0.113.9", first_mac);
	for (unsigned i = 0; i < 200; i++) {
		struct packet packet = udp(end_at("10.1.0.10", 5000 + i), servers[TP_IPV4]);
		uint8_t chosen[6];

		assert_true(passes(firewall, packet));
		memcpy(chosen, firewall->frames[0].destination, sizeof(chosen));
		by_second += memcmp(chosen, first_mac, sizeof(chosen)) == 0;
		assert_goes_to(firewall, packet, chosen);
	}
	assert_in_range(by_second, 70, 130);
}

static void a_discard_route_is_silent_and_a_missing_one_is_not(UNUSED void **state)
{
	struct firewall *firewall =
		firewall_start("'routes': [{'prefix': '10.1.0.0/16', 'via': '10.0.1.254'},"
			       "           {'prefix': '10.0.0.0/8', 'via': 'discard'}]");
	struct datagram lost = build(udp(clients[TP_IPV4], servers[TP_IPV4]));

	assert_fate(send_packet(firewall, udp(clients[TP_IPV4], dmz_hosts[TP_IPV4])),
		    TP_DROP_DISCARD_ROUTE);
	assert_int_equal(firewall->frame_count, 0);
	assert_fate(send_datagram(firewall, &lost), TP_DROP_NO_ROUTE);
	assert_true(is_error_about(only_output(firewall), NO_ROUTE, 0, &lost));
}

static void a_flow_must_come_from_the_zone_that_leads_back_to_it(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(NO_CHANGES);

	for (enum tp_family family = TP_IPV4; family < TP_FAMILIES; family++) {
		struct datagram datagram = build(udp(clients[family], dmz_hosts[family]));

		assert_fate(send_on(firewall, OUTSIDE, &datagram), TP_DROP_NO_RETURN_ROUTE);
		assert_int_equal(firewall->frame_count, 0);
		assert_fate(send_on(firewall, INSIDE, &datagram), TP_PASS);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIREWALL_TEST(the_first_packet_is_held_until_the_neighbor_answers),
		FIREWALL_TEST(a_silent_neighbor_is_asked_three_times_and_reported),
		FIREWALL_TEST(traffic_stays_express_while_a_neighbor_is_asked_again),
		FIREWALL_TEST(a_session_outlasts_the_failure_of_its_neighbor),
		FIREWALL_TEST(open_sessions_follow_a_neighbor_to_a_new_mac),
		FIREWALL_TEST(nothing_from_the_wire_changes_a_static_neighbor),
		FIREWALL_TEST(the_firewall_answers_for_its_own_and_its_nat_addresses),
		FIREWALL_TEST(equal_paths_share_the_flows_and_each_flow_keeps_its_own),
		FIREWALL_TEST(a_discard_route_is_silent_and_a_missing_one_is_not),
		FIREWALL_TEST(a_flow_must_come_from_the_zone_that_leads_back_to_it),
	};

	return cmocka_run_group_tests(tests, start_eal, NULL);
}
