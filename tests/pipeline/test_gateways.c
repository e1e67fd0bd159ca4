/* FTP and TFTP through the pipeline, and the life of an expected connection. */
#include "pipeline/gateway_scene.h"
#include "pipeline/rule_file.h"

#include <stdlib.h>

#define PUBLIC "203.0.113.1"
#define PORT_COMMAND "PORT 10,1,0,10,156,65\r\n"
#define PUBLIC_COMMAND "PORT 203,0,113,1,156,65\r\n"

enum form {
	PORT,
	EPRT,
	PASV,
	EPSV,
	FORMS,
};

enum {
	FTP = 21,
	TFTP = 69,
	LISTENER = 40001, /* 156,65 */
	FTP_PATIENCE_MS = 60000,
};

static const char read_request[] = "\0\1file\0octet", first_block[] = "\0\3\0\1data";

static const char *announcement(enum form form, const char *address, unsigned port)
{
	char commas[INET6_ADDRSTRLEN];

	snprintf(commas, sizeof(commas), "%s", address);
	for (char *dot = commas; (dot = strchr(dot, '.'));)
		*dot = ',';
	switch (form) {
	case PORT:
		return text("PORT %s,%u,%u\r\n", commas, port / 256, port % 256);
	case EPRT:
		return text("EPRT |%d|%s|%u|\r\n", strchr(address, ':') ? 2 : 1, address, port);
	case PASV:
		return text("227 Entering Passive Mode (%s,%u,%u).\r\n", commas, port / 256,
			    port % 256);
	default:
		return text("229 Entering Extended Passive Mode (|||%u|)\r\n", port);
	}
}

static void say(struct talk *talk, enum tp_direction direction, const char *said, const char *heard)
{
	uint32_t sequence = talk->heard[direction];

	assert_fate(talk_say(talk, direction, said), TP_PASS);
	assert_string_equal(output_text(talk->firewall), heard);
	assert_int_equal(segment_of(only_output(talk->firewall)).sequence, sequence);
	assert_int_equal(segment_of(only_output(talk->firewall)).acknowledged,
			 talk->next[!direction]);
}

static void say_unchanged(struct talk *talk, enum tp_direction direction, const char *said)
{
	say(talk, direction, said, said);
}

static struct talk log_in(struct talk talk)
{
	say_unchanged(&talk, TP_TO_CLIENT, "220 Ready\r\n");
	say_unchanged(&talk, TP_TO_SERVER, "USER anonymous\r\n");
	say_unchanged(&talk, TP_TO_CLIENT, "230 Welcome\r\n");
	return talk;
}

static struct talk control_of(struct firewall *firewall)
{
	return log_in(talk_open(firewall, clients[TP_IPV4], end_at(servers[TP_IPV4].address, FTP)));
}

/* Returns the data connection's SYN. */
static struct packet announce(struct talk *talk, enum form form, unsigned port)
{
	enum tp_direction direction = form < PASV ? TP_TO_SERVER : TP_TO_CLIENT;
	struct end seen = end_at(talk->to[!direction].address, port);

	if (form >= PASV)
		say_unchanged(talk, TP_TO_SERVER, form == PASV ? "PASV\r\n" : "EPSV\r\n");
	say(talk, direction, announcement(form, talk->from[direction].address, port),
	    announcement(form, seen.address, port));
	return syn(end_at(talk->from[!direction].address, port + 1000), seen);
}

static struct talk open_data(struct firewall *firewall, struct packet first)
{
	return talk_open(firewall, first.from, first.to);
}

static void assert_barred(struct firewall *firewall, struct packet packet)
{
	assert_int_not_equal(send_packet(firewall, packet), TP_PASS);
}

static void transfer(struct talk *control, enum form form, unsigned port)
{
	struct firewall *firewall = control->firewall;
	enum tp_direction announcer = form < PASV ? TP_TO_SERVER : TP_TO_CLIENT;
	struct packet first = announce(control, form, port), other = first;

	other.to.port++;
	assert_barred(firewall, other);

	struct talk data = open_data(firewall, first);

	assert_true(
		same_end(data.from[TP_TO_CLIENT], end_at(control->from[announcer].address, port)));
	assert_string_equal(data.to[TP_TO_CLIENT].address, control->to[announcer].address);
	say_unchanged(&data, TP_TO_CLIENT, PORT_COMMAND);
	assert_true(talk_is_express(&data));
	first.from.port++;
	assert_barred(firewall, first);
	say_unchanged(control, TP_TO_CLIENT, "226 Done\r\n");
}

static void ftp_opens_one_express_connection_in_every_mode_behind_any_nat(void **state)
{
	static const struct setup setups[] = {{0}, {.shared_cores = 1}, {.slow_cores = 3}};

	for (unsigned i = 0; i < SCENES * TP_COUNT(setups); i++) {
		struct scene scene = scene_start(i % SCENES, setups[i / SCENES], FTP);
		struct talk control = log_in(talk_open(scene.firewall, scene.client, scene.server));
		unsigned count = 0;

		for (enum form form = 0; form < FORMS; form++)
			if (scene.family == TP_IPV4 || form == EPRT || form == EPSV)
				transfer(&control, form, LISTENER + 10 * count++);
		assert_int_equal(tally_of(scene.firewall, TP_TALLY_EXPECTED), count);
		assert_int_equal(tally_of(scene.firewall, TP_TALLY_ARRIVED), count);
		assert_int_equal(scene.firewall->pipeline->inspection.expecting_until_ms, 0);
		stop_firewalls(state);
	}
}

static void segmenting_and_retransmitting_change_nothing(void **state)
{
	for (uint64_t round = 0; round < 5 * SCENES; round++) {
		struct scene scene = scene_start(round % SCENES, (struct setup){0}, FTP);
		struct talk talk = log_in(talk_open(scene.firewall, scene.client, scene.server));
		enum form active = scene.family == TP_IPV4 ? PORT : EPRT;
		uint64_t seed = round;

		for (unsigned port = LISTENER; port < LISTENER + 24; port++) {
			enum tp_direction direction = port % 2;
			enum form form = direction == TP_TO_SERVER ? active : active + PASV;
			const char *own = talk.from[direction].address,
				   *seen = talk.to[!direction].address;

			if (direction == TP_TO_CLIENT)
				say_unchanged(&talk, TP_TO_SERVER, "PASV\r\n");
			talk_badly(&talk, direction,
				   text("200 a\r\n%s200 b\r\n", announcement(form, own, port)),
				   text("200 a\r\n%s200 b\r\n", announcement(form, seen, port)),
				   &seed);
			open_data(scene.firewall,
				  syn(end_at(talk.from[!direction].address, port - 9000),
				      end_at(seen, port)));
		}
		assert_int_equal(tally_of(scene.firewall, TP_TALLY_EXPECTED), 24);
		stop_firewalls(state);
	}
}

static void sacks_and_icmp_errors_reach_the_sender_in_its_own_numbers(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(GATEWAYS ", " MASQUERADE);
	struct talk talk = control_of(firewall);

	say(&talk, TP_TO_SERVER, PORT_COMMAND, PUBLIC_COMMAND);

	uint32_t own = talk.next[TP_TO_SERVER], moved = talk.heard[TP_TO_SERVER];

	say_unchanged(&talk, TP_TO_SERVER, "LIST\r\n");

	struct datagram error = build_error("203.0.113.254", TOO_BIG, only_output(firewall));
	struct packet ack = talk_next(&talk, TP_TO_CLIENT, NULL, 0);

	ack.acknowledged = moved;
	ack.sack[0] = moved + 2;
	ack.sack[1] = moved + 6;
	assert_fate(send_packet(firewall, ack), TP_PASS);
	assert_true(checksums_hold(only_output(firewall)));
	assert_int_equal(segment_of(only_output(firewall)).sack[0], own + 2);
	assert_int_equal(segment_of(only_output(firewall)).sack[1], own + 6);
	assert_fate(send_datagram(firewall, &error), TP_PASS);
	assert_true(checksums_hold(only_output(firewall)));
	own = htonl(own);
	assert_memory_equal(only_output(firewall)->bytes + 20 + 8 + 20 + 4, &own, sizeof(own));
}

static void only_the_peer_may_connect_and_only_from_its_zone(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(GATEWAYS ", " MASQUERADE);
	struct talk talk = control_of(firewall);
	struct packet first = announce(&talk, PORT, LISTENER), stray = first;
	struct datagram forged = build(first);

	assert_barred(firewall, syn(end_at("198.51.100.8", 20), first.to));
	assert_barred(firewall, udp(first.from, first.to));
	assert_int_not_equal(send_on(firewall, DMZ, &forged), TP_PASS);
	stray.flags = ACK;
	assert_barred(firewall, stray);
	open_data(firewall, first);
}

static void a_third_host_or_a_low_port_is_never_opened(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(GATEWAYS ", " MASQUERADE);
	struct talk talk = control_of(firewall);

	say_unchanged(&talk, TP_TO_SERVER, "PORT 10,1,0,11,156,65\r\n");
	say_unchanged(&talk, TP_TO_SERVER, "PORT 10,1,0,10,0,22\r\n");
	say_unchanged(&talk, TP_TO_SERVER, "PASV\r\n");
	say_unchanged(&talk, TP_TO_CLIENT, "227 Ok (10,2,0,80,156,65)\r\n");
	assert_int_equal(expected_count(firewall), 0);
	assert_int_equal(tally_of(firewall, TP_TALLY_REFUSED), 3);
}

static void an_expectation_expires_is_replaced_and_ends_with_its_session(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(GATEWAYS ", " MASQUERADE);
	struct talk talk = control_of(firewall);
	struct packet first = announce(&talk, PORT, LISTENER);

	firewall_wait(firewall, FTP_PATIENCE_MS - 1);
	assert_int_equal(expected_count(firewall), 1);
	firewall_wait(firewall, 1);
	assert_barred(firewall, first);
	announce(&talk, PORT, LISTENER);

	struct packet second = announce(&talk, PASV, LISTENER + 1);
	struct packet reset = talk_next(&talk, TP_TO_SERVER, NULL, 0);

	assert_barred(firewall, first);
	reset.flags = RST | ACK;
	assert_fate(send_packet(firewall, reset), TP_PASS);
	assert_int_equal(segment_of(only_output(firewall)).sequence, talk.heard[TP_TO_SERVER]);
	firewall_wait(firewall, 11000);
	assert_barred(firewall, second);
	assert_int_equal(firewall->pipeline->slow[0]->budget.used, 0);
}

static void two_clients_with_one_port_get_different_public_ones(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(GATEWAYS ", " MASQUERADE);
	struct talk one = control_of(firewall);
	struct talk two =
		log_in(talk_open(firewall, end_at("10.1.0.11", 40000), one.to[TP_TO_SERVER]));
	struct packet first = announce(&one, EPRT, LISTENER), second = first;

	assert_fate(talk_say(&two, TP_TO_SERVER, "EPRT |1|10.1.0.11|40001|\r\n"), TP_PASS);
	second.to.port = strtoul(output_text(firewall) + strlen("EPRT |1|" PUBLIC "|"), NULL, 10);
	assert_int_not_equal(second.to.port, LISTENER);
	assert_true(passes_as(firewall, second, second.from, end_at("10.1.0.11", LISTENER)));
	assert_true(passes_as(firewall, first, first.from, end_at("10.1.0.10", LISTENER)));
}

static void a_gateway_that_is_off_touches_nothing(void **state)
{
	static const char *const switches[] = {
		"'gateways': {'ftp': false, 'tftp': false}",
		"'services': {'ftp': {'match': ['tcp/21']}, 'tftp': {'match': ['udp/69'], "
		"'gateway': 'off'}}",
	};

	for (size_t i = 0; i < TP_COUNT(switches); i++) {
		struct firewall *firewall =
			firewall_start(GATEWAYS ", " MASQUERADE ", %s", switches[i]);
		struct talk talk = control_of(firewall);
		struct end server = end_at(servers[TP_IPV4].address, TFTP);

		say_unchanged(&talk, TP_TO_SERVER, PORT_COMMAND);
		assert_true(talk_is_express(&talk));
		assert_true(passes_as(
			firewall,
			udp_with(clients[TP_IPV4], server, read_request, sizeof(read_request)),
			end_at(PUBLIC, clients[TP_IPV4].port), server));
		assert_int_equal(expected_count(firewall), 0);
		assert_int_equal(tally_of(firewall, TP_TALLY_SESSIONS), 0);
		stop_firewalls(state);
	}
}

static void a_service_brings_its_gateway_to_any_port_and_any_place_in_a_list(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(
		"'services': {'odd': {'match': ['tcp/2121'], 'gateway': 'ftp'}}, " MASQUERADE ","
		"'policies': [{'name': 'out', 'service': ['tcp/1-9999', 'odd'], 'action': "
		"'permit'}]");
	struct talk odd =
		talk_open(firewall, clients[TP_IPV4], end_at(servers[TP_IPV4].address, 2121));
	struct talk usual = control_of(firewall);

	transfer(&odd, PORT, LISTENER);
	say_unchanged(&usual, TP_TO_SERVER, PORT_COMMAND);
}

static void encrypted_ftp_goes_express_with_the_numbers_that_it_had(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(GATEWAYS ", " MASQUERADE);
	struct talk talk = control_of(firewall);

	transfer(&talk, PORT, LISTENER);
	say_unchanged(&talk, TP_TO_SERVER, "AUTH TLS\r\n");
	say_unchanged(&talk, TP_TO_CLIENT, "234 Go on\r\n");
	say_unchanged(&talk, TP_TO_SERVER, PORT_COMMAND);
	assert_true(talk_is_express(&talk));
	say_unchanged(&talk, TP_TO_SERVER, "more");
	say_unchanged(&talk, TP_TO_CLIENT, "more");
}

static void commits_keep_a_transfer_just_while_they_would_permit_its_parent(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(GATEWAYS ", " MASQUERADE);
	struct talk talk = control_of(firewall);
	struct talk active = open_data(firewall, announce(&talk, PORT, LISTENER));
	struct talk passive = open_data(firewall, announce(&talk, EPSV, LISTENER + 1));
	struct packet third = announce(&talk, PORT, LISTENER + 2);

	assert_int_equal(
		firewall_commit(firewall, GATEWAYS_WITH(", 'log': ['close']") ", " MASQUERADE), 0);
	assert_true(talk_is_express(&active));
	assert_true(talk_is_express(&passive));
	open_data(firewall, third);
	third = announce(&talk, PORT, LISTENER + 3);

	assert_int_equal(
		firewall_commit(firewall, GATEWAYS ", " MASQUERADE ", 'gateways': {'ftp': false}"),
		3);
	assert_barred(firewall, third);
	assert_true(talk_is_express(&talk));
	say_unchanged(&talk, TP_TO_SERVER, PORT_COMMAND);

	/* It joins in mid-stream, so it trusts nothing before a line's end. */
	assert_int_equal(firewall_commit(firewall, GATEWAYS ", " MASQUERADE), 0);
	say_unchanged(&talk, TP_TO_SERVER, PORT_COMMAND);
	say_unchanged(&talk, TP_TO_CLIENT, "500 No\r\n");
	transfer(&talk, PORT, LISTENER + 4);
	assert_int_equal(firewall_commit(firewall, "'policies': [], " MASQUERADE), 2);
}

static void a_transfer_outlives_its_control_connection(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(GATEWAYS ", " MASQUERADE);
	struct talk talk = control_of(firewall);
	struct talk data = open_data(firewall, announce(&talk, PORT, LISTENER));
	struct packet reset = talk_next(&talk, TP_TO_CLIENT, NULL, 0);

	reset.flags = RST | ACK;
	assert_fate(send_packet(firewall, reset), TP_PASS);
	firewall_wait(firewall, 2 * (uint64_t)FTP_PATIENCE_MS);
	assert_int_equal(session_count(firewall), 1);
	assert_int_equal(firewall_commit(firewall, GATEWAYS ", " MASQUERADE), 0);
	assert_true(talk_is_express(&data));
}

static struct talk open_by_cookie(struct firewall *firewall, struct end client, struct end server)
{
	struct talk talk = {firewall, {client}, {server}, .next = {1000, 5000}};
	struct packet packet = talk_next(&talk, TP_TO_SERVER, NULL, 0);

	packet.flags = SYN;
	assert_fate(send_packet(firewall, packet), TP_PASS);
	assert_int_equal(segment_of(only_output(firewall)).flags, SYN | ACK);
	talk.heard[TP_TO_CLIENT] = segment_of(only_output(firewall)).sequence + 1;
	talk.heard[TP_TO_SERVER] = ++talk.next[TP_TO_SERVER];
	assert_fate(send_packet(firewall, talk_next(&talk, TP_TO_SERVER, NULL, 0)), TP_PASS);
	talk.from[TP_TO_CLIENT] = destination_of(only_output(firewall));
	talk.to[TP_TO_CLIENT] = source_of(only_output(firewall));
	packet = talk_next(&talk, TP_TO_CLIENT, NULL, 0);
	packet.flags = SYN | ACK;
	assert_fate(send_packet(firewall, packet), TP_PASS);
	talk.next[TP_TO_CLIENT]++;
	return talk;
}

static void edits_add_to_the_splice_of_a_syn_cookie(UNUSED void **state)
{
	struct scene scene = scene_start(SCENES - TP_FAMILIES, (struct setup){0}, FTP);
	struct firewall *firewall = scene.firewall;
	const char *flooded = GATEWAYS ", " NAT_AT_BOTH_ENDS ", 'zones': {"
				       "'inside': {'screens': {'syn-flood': {'threshold': 0}}},"
				       "'dmz': {'screens': {'syn-flood': {'threshold': 0}}}}";

	firewall_commit(firewall, flooded);

	struct talk talk = log_in(open_by_cookie(firewall, scene.client, scene.server));

	for (enum form form = 0; form < FORMS; form++) {
		struct packet first = announce(&talk, form, LISTENER + form);
		struct talk data = open_by_cookie(firewall, first.from, first.to);

		say_unchanged(&data, TP_TO_CLIENT, "data");
		assert_true(talk_is_express(&data));
	}
	firewall_commit(firewall, text("%s, 'gateways': {'ftp': false}", flooded));
	assert_true(talk_is_express(&talk));
	say_unchanged(&talk, TP_TO_SERVER, "QUIT\r\n");
	say_unchanged(&talk, TP_TO_CLIENT, "221 Bye\r\n");
}

static void rules_read_both_connections_and_see_what_the_sender_wrote(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(
		GATEWAYS_WITH(", 'ips': {'mode': 'block'}") ", " MASQUERADE
							    ", 'ips': {'rules': ['%s']}",
		rule_file("alert tcp any any -> any any (content:\"PORT 10,1\"; sid:1;)\n"
			  "drop tcp any any -> any any (content:\"evil\"; sid:2;)\n"
			  "reject tcp any any -> any any (content:\"SITE\"; sid:3;)\n"));
	struct talk talk = control_of(firewall);
	struct packet first = announce(&talk, PORT, LISTENER);

	assert_string_equal(alerts_of(firewall), "1");

	struct talk data = open_data(firewall, first);

	assert_int_not_equal(talk_say(&data, TP_TO_SERVER, "an evil file"), TP_PASS);
	assert_string_equal(alerts_of(firewall), "2");
	say_unchanged(&talk, TP_TO_CLIENT, "426 Aborted\r\n");

	/* Each host obeys a reset only at the number that it expects. */
	assert_int_not_equal(talk_say(&talk, TP_TO_SERVER, "SITE EXEC\r\n"), TP_PASS);
	assert_int_equal(firewall->frame_count, 2);
	for (size_t i = 0; i < firewall->frame_count; i++)
		assert_int_equal(segment_of(&firewall->frames[i].datagram).sequence,
				 talk.heard[firewall->frames[i].link == OUTSIDE ? TP_TO_SERVER
										: TP_TO_CLIENT]);
}

static void answer_from_a_new_port(struct scene scene)
{
	struct firewall *firewall = scene.firewall;

	assert_fate(send_packet(firewall, udp_with(scene.client, scene.server, read_request,
						   sizeof(read_request))),
		    TP_PASS);

	struct end client = source_of(only_output(firewall));
	struct end server = end_at(destination_of(only_output(firewall)).address, 50000);
	struct end seen = end_at(scene.server.address, server.port);
	struct packet block = udp_with(server, client, first_block, sizeof(first_block));
	struct packet ack = udp_with(scene.client, seen, "\0\4\0\1", 4);

	for (unsigned i = 0; i < 8; i++) {
		assert_true(passes_as(firewall, block, seen, scene.client));
		assert_true(passes_as(firewall, ack, client, server));
	}

	uint64_t express = totals_of(firewall).express;

	assert_true(passes_as(firewall, block, seen, scene.client));
	assert_int_equal(totals_of(firewall).express, express + 1);
	block.from.port++;
	assert_barred(firewall, block);
}

static void a_tftp_server_answers_from_one_new_port_behind_any_nat(void **state)
{
	for (unsigned i = 0; i < SCENES; i++) {
		answer_from_a_new_port(scene_start(i, (struct setup){.slow_cores = 2}, TFTP));
		stop_firewalls(state);
	}
}

static void data_is_of_the_application_that_announced_it(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(
		GATEWAYS_WITH(", 'application': ['ftp_control', 'tftp']") ", " MASQUERADE);
	struct talk talk = control_of(firewall);

	say_unchanged(&talk, TP_TO_SERVER, "PASS guest\r\n");
	say_unchanged(&talk, TP_TO_CLIENT, "230 Welcome\r\n");
	transfer(&talk, PORT, LISTENER);
	transfer(&talk, EPSV, LISTENER + 10);
	answer_from_a_new_port((struct scene){firewall, TP_IPV4, clients[TP_IPV4],
					      end_at(servers[TP_IPV4].address, TFTP)});
}

static void a_full_table_of_expectations_refuses_and_recovers(UNUSED void **state)
{
	struct firewall *firewall =
		firewall_start(GATEWAYS ", " MASQUERADE ", 'dataplane': {'max-sessions': 1024}");
	struct packet request = udp_with(clients[TP_IPV4], end_at(servers[TP_IPV4].address, TFTP),
					 read_request, sizeof(read_request));
	struct talk talk = control_of(firewall);

	for (request.from.port = 2000; request.from.port <= 2000 + 1024 / 4; request.from.port++)
		assert_fate(send_packet(firewall, request), TP_PASS);
	assert_int_equal(expected_count(firewall), 1024 / 4);
	assert_int_equal(tally_of(firewall, TP_TALLY_REFUSED), 1);

	/* A private address must not leave, so both hosts are reset. */
	assert_fate(talk_say(&talk, TP_TO_SERVER, PORT_COMMAND), TP_DROP_GATEWAY);
	assert_int_equal(firewall->frame_count, 2);
	firewall_wait(firewall, FTP_PATIENCE_MS);
	talk = control_of(firewall);
	transfer(&talk, PORT, LISTENER);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIREWALL_TEST(ftp_opens_one_express_connection_in_every_mode_behind_any_nat),
		FIREWALL_TEST(segmenting_and_retransmitting_change_nothing),
		FIREWALL_TEST(sacks_and_icmp_errors_reach_the_sender_in_its_own_numbers),
		FIREWALL_TEST(only_the_peer_may_connect_and_only_from_its_zone),
		FIREWALL_TEST(a_third_host_or_a_low_port_is_never_opened),
		FIREWALL_TEST(an_expectation_expires_is_replaced_and_ends_with_its_session),
		FIREWALL_TEST(two_clients_with_one_port_get_different_public_ones),
		FIREWALL_TEST(a_gateway_that_is_off_touches_nothing),
		FIREWALL_TEST(a_service_brings_its_gateway_to_any_port_and_any_place_in_a_list),
		FIREWALL_TEST(encrypted_ftp_goes_express_with_the_numbers_that_it_had),
		FIREWALL_TEST(commits_keep_a_transfer_just_while_they_would_permit_its_parent),
		FIREWALL_TEST(a_transfer_outlives_its_control_connection),
		FIREWALL_TEST(edits_add_to_the_splice_of_a_syn_cookie),
		FIREWALL_TEST(rules_read_both_connections_and_see_what_the_sender_wrote),
		FIREWALL_TEST(a_tftp_server_answers_from_one_new_port_behind_any_nat),
		FIREWALL_TEST(data_is_of_the_application_that_announced_it),
		FIREWALL_TEST(a_full_table_of_expectations_refuses_and_recovers),
	};

	return cmocka_run_group_tests(tests, start_eal, NULL);
}
