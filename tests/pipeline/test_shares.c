/* A flood from the inside zone leaves room for others, with no screen configured. One from a single
 * host leaves it for that host's neighbours; one from forged sources, for the DMZ. */
#include "pipeline/fixture.h"

static const struct setup roomy = {.has_all_buffers = true};

enum flood {
	FROM_ONE_HOST,
	FORGED,
	FLOODS,
};

static struct end numbered(const char *prefix, unsigned number)
{
	struct end end = {.port = (uint16_t)(1024 + number % 60000)};

	snprintf(end.address, sizeof(end.address), "%s%x:%x", prefix, 1 + number / 256,
		 number % 256);
	return end;
}

static struct end attacker(enum flood flood, unsigned number)
{
	return flood == FORGED ? numbered("2001:db8:11::", number)
			       : end_at("2001:db8:11::bad", 1024 + number % 60000);
}

static struct end bystander(enum flood flood)
{
	return flood == FORGED ? dmz_hosts[TP_IPV6] : clients[TP_IPV6];
}

static unsigned sent_from(const struct firewall *firewall, struct end source)
{
	unsigned count = 0;

	for (size_t i = 0; i < firewall->frame_count; i++)
		count += strcmp(source_of(&firewall->frames[i].datagram).address, source.address) ==
			 0;
	return count;
}

static void for_new_flows(UNUSED void **state)
{
	for (enum flood flood = 0; flood < FLOODS; flood++) {
		struct firewall *firewall = firewall_start_with(roomy, NO_CHANGES);

		for (unsigned i = 0; i < 2 * TP_NEW_FLOW_LIMIT; i++)
			firewall_receive_packet(firewall, 0,
						udp(attacker(flood, i), servers[TP_IPV6]));
		firewall_receive_packet(firewall, 0, udp(bystander(flood), servers[TP_IPV6]));
		firewall_settle(firewall);
		assert_true(totals_of(firewall).drops[TP_DROP_NEW_FLOW_SHED] >= TP_NEW_FLOW_LIMIT);
		assert_int_equal(sent_from(firewall, bystander(flood)), 1);
	}
}

static void for_sessions_on_the_slow_path(UNUSED void **state)
{
	for (enum flood flood = 0; flood < FLOODS; flood++) {
		struct firewall *firewall = firewall_start_with(
			roomy,
			"'policies': [{'name': 'all', 'action': 'permit', 'express': 'off'}]");
		struct packet honest = udp(bystander(flood), servers[TP_IPV6]);

		for (unsigned i = 0; i < 2000; i++)
			send_packet(firewall, udp(attacker(flood, i % 1000), servers[TP_IPV6]));
		send_packet(firewall, honest);
		firewall_forget(firewall);
		for (unsigned i = 0; i < TP_KNOWN_LIMIT + 100; i++)
			firewall_receive_packet(firewall, 0,
						udp(attacker(flood, i % 1000), servers[TP_IPV6]));
		firewall_receive_packet(firewall, 0, honest);
		firewall_settle(firewall);
		assert_true(totals_of(firewall).drops[TP_DROP_QUEUE_FULL] > 100);
		assert_int_equal(sent_from(firewall, honest.from), 1);
	}
}

static void for_fragments(UNUSED void **state)
{
	for (enum flood flood = 0; flood < FLOODS; flood++) {
		struct firewall *firewall = firewall_start_with(roomy, NO_CHANGES);
		struct datagram honest = build(udp(bystander(flood), servers[TP_IPV6]));
		struct datagram head = build_fragment(&honest, 0, 16, 1),
				tail = build_fragment(&honest, 16, 1000, 1);

		send_datagram(firewall, &head);
		for (unsigned i = 0; i < 3 * TP_REASSEMBLY_DATAGRAMS; i++) {
			struct datagram whole = build(udp(attacker(flood, i), servers[TP_IPV6]));
			struct datagram orphan = build_fragment(&whole, 16, 8, (uint16_t)i);

			send_datagram(firewall, &orphan);
		}
		assert_int_equal(totals_of(firewall).dropped, 2 * TP_REASSEMBLY_DATAGRAMS + 1);
		assert_fate(send_datagram(firewall, &tail), TP_PASS);
		assert_true(sent_from(firewall, bystander(flood)) > 0);
	}
}

/* The scan fills both the queue of packets that wait and the table of next hops. */
static void for_neighbor_lookups(UNUSED void **state)
{
	for (enum flood flood = 0; flood < FLOODS; flood++) {
		struct firewall *firewall = firewall_start(NO_CHANGES);
		struct datagram answer =
			build_discovery(false, "2001:db8:f::9", (const uint8_t[]){2, 0, 0, 0, 3, 9},
					"2001:db8:f::1");

		for (unsigned i = 0; i < TP_MAX_HOPS; i++)
			send_packet(firewall, udp(attacker(flood, i), numbered("2001:db8:f::", i)));
		assert_true(totals_of(firewall).drops[TP_DROP_NEIGHBOR_QUEUE_FULL] > 0);
		assert_true(totals_of(firewall).drops[TP_DROP_NEIGHBOR_TABLE_FULL] > 0);
		assert_fate(
			send_packet(firewall, udp(bystander(flood), end_at("2001:db8:f::9", 80))),
			TP_PASS);
		send_on(firewall, OUTSIDE, &answer);
		assert_int_equal(sent_from(firewall, bystander(flood)), 1);
	}
}

static void for_arp(UNUSED void **state)
{
	for (enum flood flood = 0; flood < FLOODS; flood++) {
		struct firewall *firewall = firewall_start(NO_CHANGES);
		const uint8_t mac[] = {2, 0, 0, 0, 1, 9};
		struct datagram noise = build_discovery(true, "10.0.1.9", mac, "10.0.1.8");
		struct datagram question = build_discovery(true, "10.0.2.9", mac, "10.0.2.1");

		for (unsigned i = 0; i <= 2 * TP_DISCOVERY_LIMIT; i++) {
			bool is_honest = i == 2 * TP_DISCOVERY_LIMIT;
			struct rte_mbuf *mbuf = is_honest
							? firewall_frame(firewall, DMZ, &question)
							: firewall_frame(firewall, INSIDE, &noise);
			uint16_t *sender = rte_pktmbuf_mtod_offset(mbuf, uint16_t *, 10);

			*sender = flood == FORGED || is_honest ? (uint16_t)i : 0;
			tp_express_receive(firewall->pipeline->express[0], LAN, &mbuf, 1);
		}
		firewall_settle(firewall);
		assert_true(totals_of(firewall).drops[TP_DROP_QUEUE_FULL] >= TP_DISCOVERY_LIMIT);
		assert_true(is_discovery_of(only_output(firewall), false, "10.0.2.1"));
	}
}

/* Fills a table of 1,000 with one answered session and others that are half-open. */
static struct firewall *crowded(unsigned sessions, unsigned percent)
{
	struct firewall *firewall = firewall_start(
		"'dataplane': {'max-sessions': 1000}, 'flow': {'early-ageing': %u}", percent);
	struct packet answered = udp(clients[TP_IPV4], servers[TP_IPV4]);

	assert_true(passes(firewall, answered));
	assert_true(passes(firewall, answer_to(answered)));
	for (unsigned i = 1; i < sessions; i++)
		assert_fate(send_packet(firewall, syn(attacker(FORGED, i), servers[TP_IPV6])),
			    TP_PASS);
	return firewall;
}

static void in_the_table_by_ageing_half_open_sessions_first(UNUSED void **state)
{
	struct firewall *firewall = crowded(1000, 90);

	firewall_wait(firewall, 1900);
	assert_int_equal(session_count(firewall), 1000);
	firewall_wait(firewall, 1000);
	assert_in_range(session_count(firewall), 901, 999);
	assert_true(passes(firewall, udp(dmz_hosts[TP_IPV4], servers[TP_IPV4])));
	firewall_wait(firewall, 16000);
	assert_in_range(session_count(firewall), 900, 920);
	assert_true(passes(firewall, answer_to(udp(clients[TP_IPV4], servers[TP_IPV4]))));
}

static void in_the_table_by_ageing_idle_sessions_later(UNUSED void **state)
{
	struct firewall *firewall = firewall_start("'dataplane': {'max-sessions': 100}");

	for (unsigned i = 0; i < 100; i++) {
		assert_true(passes(firewall, udp(attacker(FORGED, i), servers[TP_IPV6])));
		assert_true(passes(firewall, udp(servers[TP_IPV6], attacker(FORGED, i))));
	}
	firewall_wait(firewall, 11900);
	assert_int_equal(session_count(firewall), 100);
	firewall_wait(firewall, 200);
	assert_true(session_count(firewall) < 100);
}

static void but_nothing_ages_early_up_to_the_mark(UNUSED void **state)
{
	static const unsigned cases[][2] = {{900, 90}, {950, 95}, {1000, 100}};

	for (size_t i = 0; i < TP_COUNT(cases); i++) {
		struct firewall *firewall = crowded(cases[i][0], cases[i][1]);

		firewall_wait(firewall, 19999);
		assert_int_equal(session_count(firewall), cases[i][0]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIREWALL_TEST(for_new_flows),
		FIREWALL_TEST(for_sessions_on_the_slow_path),
		FIREWALL_TEST(for_fragments),
		FIREWALL_TEST(for_neighbor_lookups),
		FIREWALL_TEST(for_arp),
		FIREWALL_TEST(in_the_table_by_ageing_half_open_sessions_first),
		FIREWALL_TEST(in_the_table_by_ageing_idle_sessions_later),
		FIREWALL_TEST(but_nothing_ages_early_up_to_the_mark),
	};

	return cmocka_run_group_tests(tests, start_eal, NULL);
}
