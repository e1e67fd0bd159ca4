/* A flooded zone's connections, from the cookie to the express path. The clients are inside. */
#include "pipeline/fixture.h"

#define COOKIES_ABOVE "'zones': {'inside': {'screens': {'syn-flood': {'threshold': %u}}}}"
#define MASQUERADE "'nat': {'source': [{'name': 'out', 'translate': 'interface'}]}"

enum {
	CLIENT_INITIAL = 1000,
	PROMISED_SCALE = 7,
};

static const uint32_t server_initial = 0xfffffff0; /* Its numbers wrap. */

/* What each end would send next, as it sees the connection. */
struct connection {
	struct firewall *firewall;
	struct packet syn, client, server;
};

static struct packet output(const struct firewall *firewall, size_t index)
{
	assert_true(index < firewall->frame_count);
	assert_true(checksums_hold(&firewall->frames[index].datagram));
	return segment_of(&firewall->frames[index].datagram);
}

static struct packet exchange(struct firewall *firewall, struct packet segment)
{
	assert_fate(send_packet(firewall, segment), TP_PASS);
	assert_int_equal(firewall->frame_count, 1);
	return output(firewall, 0);
}

static struct packet reply_to(struct packet segment, uint32_t sequence, uint8_t flags)
{
	return (struct packet){segment.to,           segment.from,
			       IPPROTO_TCP,          .ttl = 64,
			       .flags = flags,       .window = 512,
			       .sequence = sequence, .acknowledged = segment.sequence + 1};
}

static struct packet offer(enum tp_family family, uint8_t scale)
{
	struct packet packet = syn(clients[family], servers[family]);

	packet.sequence = CLIENT_INITIAL;
	packet.mss = 1460;
	packet.scale = scale;
	packet.permits_sack = true;
	return packet;
}

static struct connection get_cookie(struct firewall *firewall, struct packet first)
{
	struct packet cookie = exchange(firewall, first);

	assert_int_equal(cookie.flags, SYN | ACK);
	assert_true(same_end(cookie.to, first.from));
	assert_true(same_end(cookie.from, first.to));
	assert_int_equal(cookie.acknowledged, first.sequence + 1);
	assert_int_equal(cookie.window, 0);
	assert_int_equal(cookie.scale, first.scale != 0 ? PROMISED_SCALE : 0);
	assert_int_equal(cookie.permits_sack, first.permits_sack);
	return (struct connection){firewall, .client = reply_to(cookie, first.sequence + 1, ACK)};
}

static struct connection reach_server(struct firewall *firewall, struct packet first)
{
	struct connection connection = get_cookie(firewall, first);

	connection.syn = exchange(firewall, connection.client);
	assert_int_equal(connection.syn.flags, SYN);
	assert_int_equal(connection.syn.sequence, first.sequence);
	assert_int_equal(connection.syn.scale, first.scale);
	assert_int_equal(connection.syn.permits_sack, first.permits_sack);
	connection.server = reply_to(connection.syn, server_initial + 1, ACK);
	return connection;
}

static struct packet acceptance(const struct connection *connection, uint8_t scale, bool sack)
{
	struct packet answer = reply_to(connection->syn, server_initial, SYN | ACK);

	answer.window = 64000;
	answer.scale = scale;
	answer.permits_sack = sack;
	return answer;
}

static struct connection establish(struct firewall *firewall, struct packet first, uint8_t scale,
				   bool sack)
{
	struct connection connection = reach_server(firewall, first);

	assert_fate(send_packet(firewall, acceptance(&connection, scale, sack)), TP_PASS);
	assert_int_equal(firewall->frame_count, 2);

	struct packet to_server = output(firewall, 0), to_client = output(firewall, 1);

	if (same_end(to_server.to, first.from)) {
		to_client = to_server;
		to_server = output(firewall, 1);
	}
	assert_int_equal(to_server.flags, ACK);
	assert_true(same_end(to_server.from, connection.syn.from));
	assert_int_equal(to_server.sequence, CLIENT_INITIAL + 1);
	assert_int_equal(to_server.acknowledged, server_initial + 1);
	assert_int_equal(to_client.flags, ACK);
	assert_true(same_end(to_client.to, first.from));
	assert_int_equal(to_client.sequence, connection.client.acknowledged);
	assert_int_equal(to_client.window, 64000 >> (first.scale != 0 ? PROMISED_SCALE : 0));
	return connection;
}

/* Data from the server, and its acknowledgement. */
static void converse(struct connection *connection)
{
	connection->server.size = 100;

	struct packet data = exchange(connection->firewall, connection->server);

	assert_int_equal(data.sequence, connection->client.acknowledged);
	assert_int_equal(data.acknowledged, connection->client.sequence);
	connection->server.sequence += data.size;
	connection->client.acknowledged += data.size;
	assert_int_equal(exchange(connection->firewall, connection->client).acknowledged,
			 connection->server.sequence);
}

static void cookies_begin_past_the_threshold_and_end_after_the_flood(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(COOKIES_ABOVE, 5);
	struct packet first = offer(TP_IPV4, 0);

	for (unsigned i = 0; i < 1000; i++, first.from.port++)
		assert_int_equal(exchange(firewall, first).flags, i < 5 ? SYN : SYN | ACK);
	assert_int_equal(session_count(firewall), 5);
	assert_int_equal(exchange(firewall, syn(dmz_hosts[TP_IPV4], servers[TP_IPV4])).flags, SYN);
	firewall_wait(firewall, 1000);
	get_cookie(firewall, first);
	firewall_wait(firewall, 1000);
	assert_int_equal(exchange(firewall, first).flags, SYN);
}

static void a_spliced_connection_goes_express_and_closes(UNUSED void **state)
{
	static const struct setup setups[] = {{0}, {.shared_cores = 1}, {.slow_cores = 3}};

	for (size_t i = 0; i < TP_FAMILIES * TP_COUNT(setups); i++) {
		struct firewall *firewall =
			firewall_start_with(setups[i / 2], COOKIES_ABOVE ", " MASQUERADE, 0);
		struct connection connection = establish(firewall, offer(i % 2, 8), 7, true);

		assert_int_equal(connection.syn.mss, i % 2 == TP_IPV4 ? 1360 : 1300); /* The DMZ. */
		for (unsigned round = 0; round < 5; round++)
			converse(&connection);
		assert_int_equal(totals_of(firewall).express, 10);
		connection.server.size = 0;
		connection.server.flags = connection.client.flags = FIN | ACK;
		assert_int_equal(exchange(firewall, connection.server).sequence,
				 connection.client.acknowledged++);
		assert_int_equal(exchange(firewall, connection.client).acknowledged,
				 ++connection.server.sequence);
		connection.server.flags = ACK;
		connection.server.acknowledged++;
		exchange(firewall, connection.server);
		firewall_wait(firewall, 11000);
		assert_int_equal(session_count(firewall), 0);
	}
}

static void windows_and_sacks_mean_the_same_at_both_ends_on_both_paths(UNUSED void **state)
{
	/* Both ends send a window of 512. A scale of 0 is no option. */
	static const struct {
		uint8_t client_scale, server_scale;
		bool server_sacks;
		uint16_t server_sees, client_sees;
	} cases[] = {
		{8, 7, true, 512, 512},    {8, 9, true, 512, 2048}, {8, 2, false, 512, 16},
		{8, 14, true, 512, 65535}, {3, 0, true, 4096, 4},   {9, 0, false, 65535, 4},
		{0, 0, true, 512, 512},    {0, 5, true, 512, 512},
	};

	for (size_t i = 0; i < 2 * TP_COUNT(cases); i++) {
		struct firewall *firewall = firewall_start(
			COOKIES_ABOVE
			", 'policies': [{'name': 'all', 'action': 'permit', 'express': '%s'}]",
			0, i % 2 ? "off" : "both");
		struct connection connection =
			establish(firewall, offer(TP_IPV4, cases[i / 2].client_scale),
				  cases[i / 2].server_scale, cases[i / 2].server_sacks);

		converse(&connection);
		assert_int_equal(exchange(firewall, connection.server).window,
				 cases[i / 2].client_sees);
		connection.client.sack[0] = connection.client.acknowledged + 50;
		connection.client.sack[1] = connection.client.acknowledged + 100;

		struct packet seen = exchange(firewall, connection.client);

		assert_int_equal(seen.window, cases[i / 2].server_sees);
		for (unsigned edge = 0; edge < 2; edge++)
			assert_int_equal(seen.sack[edge],
					 cases[i / 2].server_sacks
						 ? connection.server.sequence + 50 * (edge + 1)
						 : 0);
		connection.client.acknowledged = connection.server.sequence; /* Not its numbers. */
		assert_fate(send_packet(firewall, connection.client), TP_DROP_TCP_WINDOW);
	}
}

static void only_the_very_cookie_opens_a_session_and_only_for_a_while(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(COOKIES_ABOVE, 0);
	struct packet right = get_cookie(firewall, offer(TP_IPV6, 7)).client;
	struct packet wrong[] = {right, right, right, right};
	struct datagram damaged = build(right);

	wrong[0].sequence += 2;
	wrong[1].from.port++;
	wrong[2].to = end_at("2001:db8:ff::8", 80);
	wrong[3].flags = RST | ACK;
	for (size_t i = 0; i < TP_COUNT(wrong); i++)
		assert_fate(send_packet(firewall, wrong[i]), TP_DROP_TCP_NO_SESSION);
	for (unsigned bit = 0; bit < 32; bit++) {
		struct packet guess = right;

		guess.acknowledged = ((right.acknowledged - 1) ^ 1U << bit) + 1;
		assert_fate(send_packet(firewall, guess), TP_DROP_TCP_NO_SESSION);
	}
	damaged.bytes[damaged.size - 1] ^= 1;
	assert_fate(send_datagram(firewall, &damaged), TP_DROP_TCP_NO_SESSION);

	firewall_wait(firewall, 32000);
	right.sequence--; /* Its acknowledgement was lost, and it probes the window. */
	assert_int_equal(exchange(firewall, right).sequence, CLIENT_INITIAL);
	firewall_wait(firewall, 34000);
	get_cookie(firewall, offer(TP_IPV4, 7));
	assert_fate(send_packet(firewall, right), TP_DROP_TCP_NO_SESSION);
}

static void a_silent_server_is_asked_again_and_then_the_client_is_reset(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(COOKIES_ABOVE ", " MASQUERADE, 0);
	struct connection connection = reach_server(firewall, offer(TP_IPV4, 7));

	assert_int_equal(exchange(firewall, connection.client).flags, SYN);
	firewall_forget(firewall);
	firewall_wait(firewall, 21000);
	assert_in_range(firewall->frame_count, 4, 5);
	for (size_t i = 0; i < firewall->frame_count - 1; i++) {
		struct packet again = output(firewall, i);

		assert_true(same_end(again.from, connection.syn.from));
		assert_int_equal(again.sequence, CLIENT_INITIAL);
		assert_int_equal(again.scale, 7);
	}

	struct packet last = output(firewall, firewall->frame_count - 1);

	assert_int_equal(last.flags, RST);
	assert_true(same_end(last.to, connection.client.from));
	assert_int_equal(last.sequence, connection.client.acknowledged);
	assert_int_equal(session_count(firewall), 0);
}

static void a_lost_acknowledgement_is_made_good_by_the_client(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(COOKIES_ABOVE, 0);
	struct connection connection = establish(firewall, offer(TP_IPV4, 7), 7, true);

	assert_int_equal(exchange(firewall, acceptance(&connection, 7, true)).sequence + 1,
			 connection.client.acknowledged);
	assert_int_equal(exchange(firewall, connection.client).acknowledged, server_initial + 1);
}

static void a_refusal_reaches_the_client_at_the_number_that_it_expects(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(COOKIES_ABOVE, 0);
	struct connection connection = reach_server(firewall, offer(TP_IPV4, 7));
	struct packet reset = exchange(firewall, reply_to(connection.syn, 0, RST | ACK));

	assert_int_equal(reset.flags, RST | ACK);
	assert_int_equal(reset.sequence, connection.client.acknowledged);

	firewall = firewall_start(
		COOKIES_ABOVE ", 'policies': [{'name': 'no', 'action': 'reject'}]", 0);
	connection = get_cookie(firewall, offer(TP_IPV4, 7));
	assert_fate(send_packet(firewall, connection.client), TP_DROP_POLICY_REJECT);
	assert_int_equal(output(firewall, 0).sequence, connection.client.acknowledged);
	assert_int_equal(session_count(firewall), 0);
}

static void a_server_with_an_old_connection_is_told_to_forget_it(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(COOKIES_ABOVE, 0);
	struct connection connection = reach_server(firewall, offer(TP_IPV4, 7));
	struct packet challenge = reply_to(connection.syn, 77, ACK);

	challenge.acknowledged = 5555;
	assert_fate(send_packet(firewall, challenge), TP_DROP_TCP_STATE);
	assert_int_equal(output(firewall, 0).flags, RST);
	assert_int_equal(output(firewall, 0).sequence, 5555);
	assert_fate(send_packet(firewall, acceptance(&connection, 7, true)), TP_PASS);
	converse(&connection);
}

static void an_error_quotes_the_number_that_the_server_sent(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(COOKIES_ABOVE, 0);
	struct connection connection = establish(firewall, offer(TP_IPV4, 7), 7, true);

	connection.server.size = 1000;
	exchange(firewall, connection.server);

	struct datagram error = build_error("10.1.0.1", TOO_BIG, only_output(firewall));
	uint32_t quoted;

	assert_fate(send_datagram(firewall, &error), TP_PASS);
	assert_true(checksums_hold(only_output(firewall)));
	memcpy(&quoted, only_output(firewall)->bytes + 20 + 8 + 20 + 4, sizeof(quoted));
	assert_int_equal(ntohl(quoted), connection.server.sequence);
}

static void a_splice_outlasts_its_screen(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(NO_CHANGES);

	firewall_commit(firewall,
			"'zones': {'inside': {'screens': {'syn-flood': {'threshold': 0}}}}");

	struct connection connection = establish(firewall, offer(TP_IPV6, 7), 9, true);

	assert_int_equal(firewall_commit(firewall, NO_CHANGES), 0);
	converse(&connection);
	assert_int_equal(totals_of(firewall).express, 2);
}

static void a_syn_that_deserves_no_cookie_gets_none(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(COOKIES_ABOVE, 0);
	struct datagram whole = build(offer(TP_IPV4, 7)), damaged = whole;
	struct datagram pieces[] = {build_fragment(&whole, 0, 24, 1),
				    build_fragment(&whole, 24, 24, 1)};

	damaged.bytes[damaged.size - 1] ^= 1;
	assert_fate(send_datagram(firewall, &damaged), TP_DROP_BAD_CHECKSUM);
	assert_fate(send_packet(firewall, syn(clients[TP_IPV4], end_at("224.0.0.9", 80))),
		    TP_DROP_BAD_ADDRESS);
	send_datagram(firewall, &pieces[0]);
	assert_fate(send_datagram(firewall, &pieces[1]), TP_DROP_SYN_FLOOD);
	assert_int_equal(totals_of(firewall).host, 0);
}

static void one_tuple_cannot_carry_a_flood(UNUSED void **state)
{
	for (unsigned shared = 0; shared < 2; shared++) {
		struct firewall *firewall = firewall_start_with(
			(struct setup){.shared_cores = shared}, COOKIES_ABOVE, 5);
		struct packet first = offer(TP_IPV4, 0);

		for (unsigned i = 0; i < 100; i++, first.sequence += i % 2)
			assert_fate(send_packet(firewall, first),
				    i < 5 ? TP_PASS : TP_DROP_SYN_FLOOD);
		firewall_wait(firewall, 1000);
		assert_int_equal(exchange(firewall, first).flags, SYN);
	}
}

static void a_swamped_core_sheds_only_the_syns_of_a_flood(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(COOKIES_ABOVE, 0);
	struct connection connection = establish(firewall, offer(TP_IPV4, 7), 7, true);

	firewall->pipeline->express[0]->is_swamped = true;
	assert_fate(send_packet(firewall, offer(TP_IPV6, 7)), TP_DROP_SYN_FLOOD);
	assert_true(passes(firewall, udp(clients[TP_IPV4], servers[TP_IPV4])));
	assert_int_equal(exchange(firewall, syn(dmz_hosts[TP_IPV4], servers[TP_IPV4])).flags, SYN);
	converse(&connection);
}

static bool has_reset(const struct firewall *firewall, struct packet client)
{
	for (size_t i = 0; i < firewall->frame_count; i++) {
		const struct datagram *datagram = &firewall->frames[i].datagram;

		if (datagram->ethertype == RTE_ETHER_TYPE_IPV4 && output(firewall, i).flags & RST &&
		    same_end(destination_of(datagram), client.from) &&
		    output(firewall, i).sequence == client.acknowledged)
			return true;
	}
	return false;
}

static void a_waiting_client_is_reset_however_its_connection_fails(UNUSED void **state)
{
	struct firewall *firewall =
		firewall_start(COOKIES_ABOVE ", 'dataplane': {'max-sessions': 1}", 0);
	struct packet first = offer(TP_IPV4, 7);
	struct packet client = reach_server(firewall, first).client;

	first.from.port++;

	struct packet latecomer = get_cookie(firewall, first).client;

	assert_fate(send_packet(firewall, latecomer), TP_DROP_TABLE_FULL);
	assert_true(has_reset(firewall, latecomer));
	firewall_commit(firewall, "'policies': [{'name': 'no', 'action': 'deny'}]");
	firewall_settle(firewall);
	assert_true(has_reset(firewall, client));

	/* Neither host's MAC address is known, and only the client tells it. */
	struct datagram here =
		build_discovery(false, "10.0.1.9", (const uint8_t[]){2, 0, 0, 0, 1, 9}, "10.0.1.1");

	firewall = firewall_start(COOKIES_ABOVE, 0);
	client = get_cookie(firewall, syn(end_at("10.0.1.9", 7), end_at("203.0.113.9", 80))).client;
	send_packet(firewall, client);
	assert_true(is_discovery_of(&firewall->frames[0].datagram, true, "10.0.1.9"));
	send_on(firewall, INSIDE, &here);
	firewall_wait(firewall, 4000);
	assert_true(has_reset(firewall, client));
	assert_int_equal(session_count(firewall), 0);
}

static void a_syn_that_found_no_room_to_wait_is_made_good_by_the_timer(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(COOKIES_ABOVE, 0);
	struct datagram here = build_discovery(false, "203.0.113.9",
					       (const uint8_t[]){2, 0, 0, 0, 3, 9}, "203.0.113.1");
	struct packet first = offer(TP_IPV4, 7);

	first.to = end_at("203.0.113.9", 80);
	for (unsigned i = 0; i < TP_HOLD_PER_HOP; i++)
		send_packet(firewall, udp(end_at(first.from.address, 1 + i), first.to));

	struct connection connection = get_cookie(firewall, first);

	assert_fate(send_packet(firewall, connection.client), TP_DROP_NEIGHBOR_QUEUE_FULL);
	send_on(firewall, OUTSIDE, &here);
	firewall_forget(firewall);
	firewall_wait(firewall, 1500);
	connection.syn = output(firewall, 0);
	connection.server = reply_to(connection.syn, server_initial + 1, ACK);
	assert_fate(send_packet(firewall, acceptance(&connection, 7, true)), TP_PASS);
	converse(&connection);
}

static void a_cookie_holds_when_its_screen_turns_to_alarms(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(COOKIES_ABOVE, 0);
	struct packet client = get_cookie(firewall, offer(TP_IPV4, 7)).client;

	firewall_commit(firewall, "'zones': {'inside': {'screens': {'syn-flood': 'alarm'}}}");
	assert_int_equal(exchange(firewall, client).flags, SYN);
}

static void a_tiny_window_stays_open(UNUSED void **state)
{
	struct connection connection =
		establish(firewall_start(COOKIES_ABOVE, 0), offer(TP_IPV4, 7), 0, true);

	for (connection.server.window = 0; connection.server.window < 2; connection.server.window++)
		assert_int_equal(exchange(connection.firewall, connection.server).window,
				 connection.server.window);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIREWALL_TEST(cookies_begin_past_the_threshold_and_end_after_the_flood),
		FIREWALL_TEST(a_spliced_connection_goes_express_and_closes),
		FIREWALL_TEST(windows_and_sacks_mean_the_same_at_both_ends_on_both_paths),
		FIREWALL_TEST(only_the_very_cookie_opens_a_session_and_only_for_a_while),
		FIREWALL_TEST(a_silent_server_is_asked_again_and_then_the_client_is_reset),
		FIREWALL_TEST(a_lost_acknowledgement_is_made_good_by_the_client),
		FIREWALL_TEST(a_refusal_reaches_the_client_at_the_number_that_it_expects),
		FIREWALL_TEST(a_server_with_an_old_connection_is_told_to_forget_it),
		FIREWALL_TEST(an_error_quotes_the_number_that_the_server_sent),
		FIREWALL_TEST(a_splice_outlasts_its_screen),
		FIREWALL_TEST(a_syn_that_deserves_no_cookie_gets_none),
		FIREWALL_TEST(one_tuple_cannot_carry_a_flood),
		FIREWALL_TEST(a_waiting_client_is_reset_however_its_connection_fails),
		FIREWALL_TEST(a_syn_that_found_no_room_to_wait_is_made_good_by_the_timer),
		FIREWALL_TEST(a_cookie_holds_when_its_screen_turns_to_alarms),
		FIREWALL_TEST(a_swamped_core_sheds_only_the_syns_of_a_flood),
		FIREWALL_TEST(a_tiny_window_stays_open),
	};

	return cmocka_run_group_tests(tests, start_eal, NULL);
}
