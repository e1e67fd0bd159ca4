/* The screens of the inside zone, dropping and alarming. test_syn_cookies.c has the SYN flood. */
#include "pipeline/fixture.h"
#include "pipeline/screen/alarm.h"

#define SCREENS(members) "'zones': {'inside': {'screens': {" members "}}}"
#define MASQUERADE "'nat': {'source': [{'name': 'out', 'translate': 'interface'}]}"

static struct end numbered(const char *prefix, unsigned number, unsigned port)
{
	struct end end = {.port = (uint16_t)port};

	snprintf(end.address, sizeof(end.address), "%s%x:%x", prefix, 1 + number / 0x8000,
		 number % 0x8000);
	return end;
}

static struct end client_number(unsigned number)
{
	return numbered("2001:db8:11::", number, 40000);
}

static struct end server_number(unsigned number)
{
	return numbered("2001:db8:ff::", number, 80);
}

/* An IPv6 datagram with this many extension headers of one kind, all zero. */
static struct datagram with_headers(uint8_t kind, unsigned count)
{
	struct datagram datagram = build(udp(clients[TP_IPV6], servers[TP_IPV6]));
	uint8_t *headers = datagram.bytes + 40;

	memmove(headers + 8 * count, headers, datagram.size - 40);
	memset(headers, 0, 8 * count);
	for (unsigned i = 0; i < count; i++)
		headers[8 * i] = i + 1 < count ? kind : IPPROTO_UDP;
	datagram.bytes[6] = kind;
	datagram.bytes[5] += 8 * count;
	datagram.size += 8 * count;
	return datagram;
}

/* The attacks. Each gives its `n`th packet. */

static struct datagram syns(unsigned n)
{
	return build(syn(client_number(n), servers[TP_IPV6]));
}

static struct datagram datagrams(UNUSED unsigned n)
{
	return build(udp(clients[TP_IPV4], servers[TP_IPV4]));
}

static struct datagram datagrams_from_many(unsigned n)
{
	return build(udp(client_number(n), servers[TP_IPV6]));
}

static struct datagram pings(unsigned n)
{
	return build(ping(client_number(n), servers[TP_IPV6]));
}

static struct datagram ports(unsigned n)
{
	return build(syn(clients[TP_IPV4], end_at(servers[TP_IPV4].address, 1 + n)));
}

static struct datagram hosts(unsigned n)
{
	return build(ping(clients[TP_IPV6], server_number(n)));
}

static struct datagram chains(unsigned n)
{
	return with_headers(IPPROTO_DSTOPTS, 1 + n);
}

static struct datagram spent_routing_header(UNUSED unsigned n)
{
	return with_headers(IPPROTO_ROUTING, 1);
}

static struct datagram land(unsigned n)
{
	return build(syn(clients[TP_IPV4], end_at(clients[TP_IPV4].address, 80 + n)));
}

static struct datagram options(UNUSED unsigned n)
{
	struct packet packet = udp(clients[TP_IPV4], servers[TP_IPV4]);

	packet.has_options = true;
	return build(packet);
}

static const struct attack {
	enum tp_screen screen;
	struct datagram (*packet)(unsigned n);
	unsigned let_be; /* With a threshold of 3. */
	enum tp_drop reason;
} attacks[] = {
	{TP_SCREEN_SYN_FLOOD, syns, 3, TP_PASS},
	{TP_SCREEN_UDP_FLOOD, datagrams, 1 + 3, TP_DROP_UDP_FLOOD}, /* The first has no session. */
	{TP_SCREEN_UDP_FLOOD, datagrams_from_many, 3, TP_DROP_UDP_FLOOD},
	{TP_SCREEN_ICMP_FLOOD, pings, 3, TP_DROP_ICMP_FLOOD},
	{TP_SCREEN_PORT_SCAN, ports, 3, TP_DROP_PORT_SCAN},
	{TP_SCREEN_ADDRESS_SWEEP, hosts, 3, TP_DROP_ADDRESS_SWEEP},
	{TP_SCREEN_SOURCE_SESSIONS, ports, 3, TP_DROP_SOURCE_SESSIONS},
	{TP_SCREEN_DESTINATION_SESSIONS, syns, 3, TP_DROP_DESTINATION_SESSIONS},
	{TP_SCREEN_HEADER_CHAIN, chains, 3, TP_DROP_HEADER_CHAIN},
	{TP_SCREEN_LAND, land, 0, TP_DROP_LAND},
	{TP_SCREEN_SOURCE_ROUTE, spent_routing_header, 0, TP_DROP_SOURCE_ROUTE},
	{TP_SCREEN_IP_OPTIONS, options, 0, TP_DROP_IP_OPTIONS},
};

static void assert_one_alarm(struct firewall *firewall, enum tp_screen screen, unsigned packets,
			     unsigned dropped)
{
	assert_int_equal(firewall->event_count, 1);
	assert_int_equal(firewall->events->kind, TP_EVENT_ALARM);
	assert_string_equal(tp_screen_name(firewall->events->alarm.screen), tp_screen_name(screen));
	assert_string_equal(firewall->events->from_zone, "inside");
	assert_int_equal(firewall->events->alarm.packets, packets);
	assert_int_equal(firewall->events->alarm.dropped, dropped);
}

static void try_attack(const struct attack *attack, const char *action, const char *express)
{
	enum {
		PACKETS = 8
	};
	bool counts = tp_screen_counts(attack->screen);
	struct firewall *firewall = firewall_start(
		SCREENS("'%s': %s'%s'%s") ", 'policies': [{'name': 'all', 'action': 'permit', "
					  "'express': '%s'}]",
		tp_screen_name(attack->screen), counts ? "{'threshold': 3, 'action': " : "", action,
		counts ? "}" : "", express);
	enum tp_drop reason = strcmp(action, "drop") == 0 ? attack->reason : TP_PASS;
	unsigned excess = PACKETS - attack->let_be;

	firewall_settle(firewall); /* Alarms are told when time passes. */
	for (unsigned n = 0; n < PACKETS; n++) {
		struct datagram datagram = attack->packet(n);

		assert_fate(send_datagram(firewall, &datagram),
			    n < attack->let_be ? TP_PASS : reason);
	}
	if (strcmp(action, "alarm") == 0)
		assert_int_equal(totals_of(firewall).express + totals_of(firewall).slow, PACKETS);
	firewall_wait(firewall, 100);
	assert_one_alarm(firewall, attack->screen, excess, reason != TP_PASS ? excess : 0);
	assert_true(passes(firewall, udp(dmz_hosts[TP_IPV4], servers[TP_IPV4])));
}

static void each_screen_drops_or_only_alarms_on_either_path(UNUSED void **state)
{
	for (size_t i = 0; i < 4 * TP_COUNT(attacks); i++) {
		try_attack(&attacks[i / 4], i & 1 ? "alarm" : "drop", i & 2 ? "off" : "both");
		stop_firewalls(state);
	}
}

static void what_is_always_dropped_raises_its_alarm(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(
		SCREENS("'tcp-flags': 'alarm', 'bad-fragments': 'drop', 'header-chain': 'alarm'"));
	struct packet impossible = syn(clients[TP_IPV6], servers[TP_IPV6]);
	struct datagram whole = datagrams(0), chain = chains(TP_MAX_EXTENSION_HEADERS);
	struct datagram pieces[] = {build_fragment(&whole, 0, 24, 1),
				    build_fragment(&whole, 16, 24, 1)};

	impossible.flags |= FIN;
	assert_fate(send_packet(firewall, impossible), TP_DROP_TCP_FLAGS);
	firewall_wait(firewall, 100);
	assert_one_alarm(firewall, TP_SCREEN_TCP_FLAGS, 1, 1);
	assert_string_equal(tp_address_text(firewall->events->original.source).text,
			    impossible.from.address);
	assert_int_equal(firewall->events->original.destination_port, impossible.to.port);

	send_datagram(firewall, &pieces[0]);
	assert_fate(send_datagram(firewall, &pieces[1]), TP_DROP_FRAGMENT_INVALID);
	firewall_wait(firewall, 100);
	assert_one_alarm(firewall, TP_SCREEN_BAD_FRAGMENTS, 2, 2);

	assert_fate(send_datagram(firewall, &chain), TP_DROP_HEADER_CHAIN);
	firewall_wait(firewall, 100);
	assert_one_alarm(firewall, TP_SCREEN_HEADER_CHAIN, 1, 1);
}

static void a_flood_is_one_alarm_in_each_period_and_all_of_it_is_told(UNUSED void **state)
{
	struct firewall *firewall =
		firewall_start_with((struct setup){.express_cores = 2}, SCREENS("'land': 'drop'"));
	struct datagram datagram = land(0);
	uint64_t told = 0;

	for (unsigned i = 0; i < 2500; i++) {
		firewall_receive(firewall, i % 2, &datagram);
		firewall->now_ms += 10;
		firewall_settle(firewall);
	}
	firewall_wait(firewall, TP_ALARM_PERIOD_MS);
	assert_int_equal(firewall->event_count, 4);
	for (size_t i = 0; i < firewall->event_count; i++)
		told += firewall->events[i].alarm.packets;
	assert_int_equal(told, 2500);
}

static void a_source_on_the_wrong_interface_of_its_zone_is_spoofed(UNUSED void **state)
{
	for (unsigned i = 0; i < 2 * TP_FAMILIES; i++) {
		struct firewall *firewall = firewall_start(
			SCREENS("'spoofing': '%s'") ", 'interfaces': {'dmz': {'zone': 'inside'}}",
			i / 2 ? "alarm" : "drop");
		struct datagram datagram = build(udp(clients[i % 2], servers[i % 2]));
		enum tp_drop fate = i / 2 ? TP_PASS : TP_DROP_SPOOFED;

		assert_fate(send_on(firewall, DMZ, &datagram), fate);
		assert_fate(send_on(firewall, INSIDE, &datagram), TP_PASS);
		assert_fate(send_on(firewall, INSIDE, &datagram), TP_PASS);
		assert_true(totals_of(firewall).express > 0);
		assert_fate(send_on(firewall, DMZ, &datagram), fate);
		firewall_wait(firewall, 100);
		assert_one_alarm(firewall, TP_SCREEN_SPOOFING, 2, i / 2 ? 0 : 2);
	}
}

static void the_sender_of_an_icmp_error_can_be_spoofed_too(UNUSED void **state)
{
	struct firewall *firewall =
		firewall_start("'zones': {'outside': {'screens': {'spoofing': 'drop'}}}");

	assert_true(passes(firewall, udp(clients[TP_IPV4], servers[TP_IPV4])));

	struct datagram forged = build_error("10.2.0.1", NO_ROUTE, only_output(firewall));
	struct datagram honest = build_error("198.51.100.1", NO_ROUTE, only_output(firewall));

	assert_fate(send_on(firewall, OUTSIDE, &forged), TP_DROP_SPOOFED);
	assert_fate(send_on(firewall, OUTSIDE, &honest), TP_PASS);
}

static void a_flood_is_held_to_its_rate_and_harms_no_other_host(UNUSED void **state)
{
	enum {
		THRESHOLD = 2000,
		OTHERS = 2000,
	};
	struct firewall *firewall = firewall_start(SCREENS("'udp-flood': {'threshold': 2000}"));
	struct packet flood = udp(clients[TP_IPV6], servers[TP_IPV6]);

	for (unsigned second = 0; second < 2; second++) {
		unsigned passed = 0;

		for (unsigned i = 0; i < 4 * THRESHOLD; i++) {
			passed += send_packet(firewall, flood) == TP_PASS;
			assert_fate(send_packet(firewall,
						udp(clients[TP_IPV6], server_number(i % OTHERS))),
				    TP_PASS);
		}
		assert_in_range(passed, THRESHOLD * 9 / 10, THRESHOLD * 11 / 10);
		firewall_wait(firewall, 1000);
	}
}

static void a_flood_at_a_nat_address_leaves_the_hosts_behind_it_alone(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(
		"'zones': {'outside': {'screens': {'udp-flood': {'threshold': 3}}}}, " MASQUERADE);

	for (unsigned i = 0; i < 10; i++)
		send_packet(firewall, udp(servers[TP_IPV4], end_at("203.0.113.1", 7)));
	assert_int_equal(totals_of(firewall).drops[TP_DROP_UDP_FLOOD], 7);
	for (unsigned host = 0; host < 5; host++) {
		struct end client = {.port = (uint16_t)(5000 + host)};
		struct packet answer = udp(servers[TP_IPV4], end_at("203.0.113.1", client.port));

		snprintf(client.address, sizeof(client.address), "10.1.0.%u", 1 + host);
		send_packet(firewall, udp(client, servers[TP_IPV4]));
		for (unsigned i = 0; i < 4; i++)
			assert_fate(send_packet(firewall, answer),
				    i < 3 ? TP_PASS : TP_DROP_UDP_FLOOD);
	}
}

static void a_datagram_in_fragments_counts_once_towards_a_flood(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(SCREENS("'icmp-flood': {'threshold': 2}"));

	for (unsigned i = 0; i < 3; i++) {
		struct datagram whole = pings(i);
		struct datagram pieces[] = {build_fragment(&whole, 0, 16, 1),
					    build_fragment(&whole, 16, 1000, 1)};

		assert_fate(send_datagram(firewall, &pieces[0]), TP_PASS);
		assert_fate(send_datagram(firewall, &pieces[1]),
			    i < 2 ? TP_PASS : TP_DROP_ICMP_FLOOD);
	}
}

static void forged_sources_neither_hide_a_scan_nor_get_others_blamed(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(
		SCREENS("'port-scan': {'threshold': 20}, 'address-sweep': {'threshold': "
			"20}") ", 'policies': [{'name': 'no', 'action': 'deny'}]");
	unsigned tried = 0;

	for (enum tp_drop fate = TP_DROP_POLICY_DENY; fate != TP_DROP_PORT_SCAN; tried++) {
		struct datagram probe = ports(tried);

		assert_true(tried < 30);
		for (unsigned i = 0; i < 3000; i++) {
			struct datagram forged = syns(tried * 3000 + i);

			assert_fate(send_datagram(firewall, &forged), TP_DROP_POLICY_DENY);
		}
		for (unsigned i = 0; i < 10; i++)
			assert_fate(
				send_packet(firewall, syn(end_at("10.1.7.7", 1024 + tried * 10 + i),
							  servers[TP_IPV4])),
				TP_DROP_POLICY_DENY);
		fate = send_datagram(firewall, &probe);
	}
	assert_true(tried > 20);
	firewall_wait(firewall, TP_SPREAD_PERIOD_MS);

	struct datagram later = ports(99);

	assert_fate(send_datagram(firewall, &later), TP_DROP_POLICY_DENY);
}

static void a_large_sweep_is_estimated(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(SCREENS("'address-sweep': {'threshold': 1000}"));
	unsigned tried = 0;

	for (enum tp_drop fate = TP_PASS; fate == TP_PASS; tried++) {
		struct datagram probe = hosts(tried);

		fate = send_datagram(firewall, &probe);
	}
	assert_in_range(tried, 600, 1600);
	assert_only_drops(firewall, TP_DROP_ADDRESS_SWEEP, 1);
}

static void a_limit_counts_earlier_sessions_and_frees_those_that_end(UNUSED void **state)
{
	struct firewall *firewall =
		firewall_start_with((struct setup){.slow_cores = 3}, NO_CHANGES);

	for (unsigned round = 0; round < 3; round++) {
		for (unsigned n = 0; n < 11; n++) {
			struct datagram first = ports(n);

			if (round == 0 && n == 6)
				assert_int_equal(
					firewall_commit(firewall, SCREENS("'source-sessions': "
									  "{'threshold': 10}")),
					0);
			assert_fate(send_datagram(firewall, &first),
				    n < 10 ? TP_PASS : TP_DROP_SOURCE_SESSIONS);
		}
		assert_true(passes(firewall, udp(end_at("10.1.0.11", 5), servers[TP_IPV4])));
		if (round == 1)
			firewall_commit(firewall, NO_CHANGES);
		firewall_wait(firewall, 121000);
		firewall_commit(firewall, SCREENS("'source-sessions': {'threshold': 10}"));
	}
}

static void a_commit_ends_a_land_session(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(NO_CHANGES);
	struct datagram datagram = land(0);

	assert_fate(send_datagram(firewall, &datagram), TP_PASS);
	assert_int_equal(firewall_commit(firewall, SCREENS("'land': 'alarm'")), 0);
	assert_int_equal(firewall_commit(firewall, SCREENS("'land': 'drop'")), 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIREWALL_TEST(each_screen_drops_or_only_alarms_on_either_path),
		FIREWALL_TEST(what_is_always_dropped_raises_its_alarm),
		FIREWALL_TEST(a_flood_is_one_alarm_in_each_period_and_all_of_it_is_told),
		FIREWALL_TEST(a_source_on_the_wrong_interface_of_its_zone_is_spoofed),
		FIREWALL_TEST(the_sender_of_an_icmp_error_can_be_spoofed_too),
		FIREWALL_TEST(a_flood_is_held_to_its_rate_and_harms_no_other_host),
		FIREWALL_TEST(a_flood_at_a_nat_address_leaves_the_hosts_behind_it_alone),
		FIREWALL_TEST(a_datagram_in_fragments_counts_once_towards_a_flood),
		FIREWALL_TEST(forged_sources_neither_hide_a_scan_nor_get_others_blamed),
		FIREWALL_TEST(a_large_sweep_is_estimated),
		FIREWALL_TEST(a_limit_counts_earlier_sessions_and_frees_those_that_end),
		FIREWALL_TEST(a_commit_ends_a_land_session),
	};

	return cmocka_run_group_tests(tests, start_eal, NULL);
}
