/* What a policy makes of a flow: whether it opens, which path it takes, and when it ends. */
#include "pipeline/fixture.h"

static void shake_hands(struct firewall *firewall, struct packet opening)
{
	assert_true(passes(firewall, opening));
	assert_true(passes(firewall, answer_to(opening)));
	assert_true(passes(firewall, answer_to(answer_to(opening))));
}

static bool goes_express(struct firewall *firewall, struct packet packet)
{
	uint64_t before = totals_of(firewall).express;

	assert_true(passes(firewall, packet));
	return totals_of(firewall).express > before;
}

static void the_express_mode_chooses_the_directions(UNUSED void **state)
{
	static const struct {
		const char *mode;
		bool to_server, to_client;
	} cases[] = {
		{"both", true, true},
		{"to-server", true, false},
		{"to-client", false, true},
		{"off", false, false},
	};

	for (size_t i = 0; i < TP_COUNT(cases); i++) {
		struct firewall *firewall = firewall_start(
			"'policies': [{'name': 'p', 'action': 'permit', 'express': '%s'}]",
			cases[i].mode);

		for (enum tp_family family = TP_IPV4; family < TP_FAMILIES; family++) {
			struct packet opening = syn(clients[family], dmz_hosts[family]);
			struct packet ack = answer_to(answer_to(opening));

			shake_hands(firewall, opening);
			assert_int_equal(goes_express(firewall, ack), cases[i].to_server);
			assert_int_equal(goes_express(firewall, answer_to(ack)),
					 cases[i].to_client);
		}
	}
}

static void one_way_udp_goes_express_from_its_second_packet(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(NO_CHANGES);

	for (enum tp_family family = TP_IPV4; family < TP_FAMILIES; family++) {
		struct packet packet = udp(clients[family], servers[family]);

		assert_false(goes_express(firewall, packet));
		assert_true(goes_express(firewall, packet));
	}
}

static void only_packets_with_options_leave_the_express_path(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(NO_CHANGES);

	for (enum tp_family family = TP_IPV4; family < TP_FAMILIES; family++) {
		struct packet plain = udp(clients[family], servers[family]), unusual = plain;

		unusual.has_options = true;
		assert_true(passes(firewall, plain));
		assert_false(goes_express(firewall, unusual));
		assert_true(goes_express(firewall, plain));
	}
}

static void express_traffic_keeps_its_session_alive_and_is_counted(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(
		"'policies': [{'name': 'logged', 'action': 'permit', 'log': ['close']}]");
	struct packet packet = udp(clients[TP_IPV4], servers[TP_IPV4]);

	assert_true(passes(firewall, packet));
	for (unsigned i = 0; i < 3; i++) {
		firewall_wait(firewall, 119000);
		assert_true(goes_express(firewall, answer_to(packet)));
	}
	firewall_wait(firewall, 121000);
	assert_int_equal(firewall->event_count, 1);
	assert_string_equal(firewall->events[0].policy, "logged");
	assert_int_equal(firewall->events[0].end_reason, TP_END_TIMEOUT);
	assert_int_equal(firewall->events[0].packets[TP_TO_SERVER], 1);
	assert_int_equal(firewall->events[0].packets[TP_TO_CLIENT], 3);
	assert_int_equal(firewall->events[0].bytes[TP_TO_CLIENT], 3 * build(packet).size);
}

static void a_session_admits_replies_until_its_timeout(UNUSED void **state)
{
	static const struct {
		uint8_t protocol;
		uint16_t port;
		unsigned timeout_s;
	} cases[] = {
		{IPPROTO_UDP, 80, 120},
		{IPPROTO_UDP, 53, 5},
		{IPPROTO_ICMP, 0, 30},
		{IPPROTO_GRE, 0, 120},
	};
	struct firewall *firewall = firewall_start(
		"'services': {'brief': {'match': ['udp/53'], 'timeout': 5}},"
		"'policies': [{'name': 'out', 'from': ['inside'], 'service': ['brief', 'any'],"
		"              'action': 'permit'}]");

	for (size_t i = 0; i < TP_COUNT(cases); i++) {
		struct packet packet =
			udp(clients[TP_IPV4], end_at(servers[TP_IPV4].address, cases[i].port));

		packet.protocol = cases[i].protocol;
		assert_true(passes(firewall, packet));
		firewall_wait(firewall, cases[i].timeout_s * 1000 - 1);
		assert_true(passes(firewall, answer_to(packet)));
		firewall_wait(firewall, cases[i].timeout_s * 1000 + 1000);
		assert_int_not_equal(send_packet(firewall, answer_to(packet)), TP_PASS);
	}
}

static void a_reply_forged_in_another_zone_finds_no_session(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(NO_CHANGES);
	struct packet packet = udp(clients[TP_IPV4], servers[TP_IPV4]);
	struct datagram reply = build(answer_to(packet));

	assert_true(passes(firewall, packet));
	assert_fate(send_on(firewall, DMZ, &reply), TP_DROP_NO_RETURN_ROUTE);
}

static void a_syn_on_closed_ports_meets_the_policy_again(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(
		"'policies': [{'name': 'out', 'from': ['inside'], 'action': 'permit'}]");
	struct packet opening = syn(clients[TP_IPV4], servers[TP_IPV4]);
	struct packet reset = answer_to(answer_to(opening));

	shake_hands(firewall, opening);
	reset.flags = RST;
	assert_true(passes(firewall, reset));
	assert_fate(send_packet(firewall, syn(opening.to, opening.from)), TP_DROP_POLICY_DENY);
}

static void a_rejection_answers_and_opens_no_session(UNUSED void **state)
{
	struct firewall *firewall =
		firewall_start("'policies': [{'name': 'no', 'action': 'reject', 'log': ['deny']}]");

	for (enum tp_family family = TP_IPV4; family < TP_FAMILIES; family++) {
		struct datagram query = build(udp(clients[family], servers[family]));

		assert_fate(send_datagram(firewall, &query), TP_DROP_POLICY_REJECT);
		assert_true(is_error_about(only_output(firewall), PORT_UNREACHABLE, 0, &query));
		assert_fate(send_packet(firewall, syn(clients[family], servers[family])),
			    TP_DROP_POLICY_REJECT);

		const struct datagram *reset = only_output(firewall);
		const uint8_t *tcp = reset->bytes + layout_of(reset).transport;

		assert_true(same_end(source_of(reset), servers[family]) && checksums_hold(reset));
		assert_memory_equal(tcp + 8, "\0\0\0\1", 4);
		assert_int_equal(tcp[13], RST | ACK);
		assert_int_equal(firewall->event_count, 1);
		assert_int_equal(firewall->events[0].kind, TP_EVENT_REJECT);
	}
	assert_int_equal(totals_of(firewall).opened, 0);
}

static void mss_is_clamped_to_both_links_and_the_ceiling(UNUSED void **state)
{
	static const struct {
		enum tp_family family;
		const struct end *hosts;
		uint16_t offered, clamped;
	} cases[] = {
		{TP_IPV4, dmz_hosts, 1460, DMZ_MTU - 40}, {TP_IPV6, dmz_hosts, 1440, DMZ_MTU - 60},
		{TP_IPV4, dmz_hosts, 536, 536},           {TP_IPV4, servers, 8960, 1450},
		{TP_IPV6, servers, 8940, 1440},
	};
	struct firewall *firewall = firewall_start("'flow': {'tcp-mss': 1450}");

	for (size_t i = 0; i < TP_COUNT(cases); i++) {
		struct packet segment = syn(end_at(clients[cases[i].family].address, 5000 + i),
					    cases[i].hosts[cases[i].family]);

		for (unsigned side = 0; side < 2; side++, segment = answer_to(segment)) {
			segment.mss = cases[i].offered;
			assert_fate(send_packet(firewall, segment), TP_PASS);
			segment.mss = cases[i].clamped;
			assert_true(has_sent_only(firewall, one_hop_on(segment)));
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIREWALL_TEST(the_express_mode_chooses_the_directions),
		FIREWALL_TEST(one_way_udp_goes_express_from_its_second_packet),
		FIREWALL_TEST(only_packets_with_options_leave_the_express_path),
		FIREWALL_TEST(express_traffic_keeps_its_session_alive_and_is_counted),
		FIREWALL_TEST(a_session_admits_replies_until_its_timeout),
		FIREWALL_TEST(a_reply_forged_in_another_zone_finds_no_session),
		FIREWALL_TEST(a_syn_on_closed_ports_meets_the_policy_again),
		FIREWALL_TEST(a_rejection_answers_and_opens_no_session),
		FIREWALL_TEST(mss_is_clamped_to_both_links_and_the_ceiling),
	};

	return cmocka_run_group_tests(tests, start_eal, NULL);
}
