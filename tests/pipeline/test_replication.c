/* What a standby has of the master's sessions, and what they do when it takes over. */
#include "pipeline/pair.h"
#include "pipeline/rule_file.h"
#include "pipeline/sweep.h"

#define LOGGED "'policies': [{'name': 'all', 'action': 'permit', 'log': ['open', 'close']}]"
#define NOT_TO_53 \
	"'policies': [{'name': 'no', 'service': ['udp/53'], 'action': 'deny'}," \
	"             {'name': 'all', 'action': 'permit'}]"

static struct packet from_port(unsigned port, unsigned to_port)
{
	return udp(end_at(clients[TP_IPV4].address, port),
		   end_at(servers[TP_IPV4].address, to_port));
}

static void open_many(struct firewall *firewall, unsigned first_port, unsigned count)
{
	for (unsigned i = 0; i < count; i++)
		assert_fate(send_packet(firewall, from_port(first_port + i, 80)), TP_PASS);
}

static void clear_port(struct firewall *firewall, unsigned port)
{
	struct tp_session_filter filter = {.has_source_port = true, .source_port = port};

	assert_int_equal(tp_sweep(firewall->pipeline, &filter, firewall_patience(firewall)), 1);
}

/* With a ping's identifier as its port. */
static struct end sender_of(const struct datagram *datagram)
{
	const uint8_t *icmp = datagram->bytes + layout_of(datagram).transport;
	struct end end = source_of(datagram);

	end.port = end.port ?: icmp[4] << 8 | icmp[5];
	return end;
}

static void nat_to_an_interface_takes_a_shared_address(UNUSED void **state)
{
	struct pair *pair =
		pair_start(MASQUERADE ", 'cluster': {'members': {'a': {'interfaces': {'outside': "
				      "{'addresses': ['198.51.100.2/25']}}}}}");
	const struct tp_interface *outside =
		tp_snapshot_interface(pair->a.firewall->pipeline->snapshot, OUTSIDE);
	struct tp_translation translation = {0};

	assert_true(tp_address_parse("198.51.100.7", &translation.endpoints.destination));
	assert_true(tp_nat_to_interface(outside, IPPROTO_UDP, &translation));
	assert_string_equal(tp_address_text(translation.endpoints.source).text, "203.0.113.1");
}

static void sessions_go_on_through_nat_and_are_express_at_once(UNUSED void **state)
{
	struct pair *pair = pair_start(MASQUERADE);
	struct packet asked[4], answers[4];
	struct talk talks[TP_FAMILIES];

	for (unsigned i = 0; i < 4; i++) {
		/* Two clients on one port, so that one has to be given another. */
		asked[i] = (i < 2 ? udp : ping)(
			end_at(i % 2 ? "2001:db8:11::11" : "10.1.0.11", 40000), servers[i % 2]);
		send_packet(pair->a.firewall,
			    readdressed(asked[i], clients[i % 2], servers[i % 2]));
		assert_fate(send_packet(pair->a.firewall, asked[i]), TP_PASS);
		answers[i] = answer_to(readdressed(
			asked[i], sender_of(only_output(pair->a.firewall)), asked[i].to));
	}
	for (enum tp_family family = 0; family < TP_FAMILIES; family++)
		talks[family] = talk_open(pair->a.firewall, clients[family], servers[family]);

	struct firewall *b = take_over(pair, &pair->b);

	for (unsigned i = 0; i < 4; i++)
		assert_true(passes_as(b, answers[i], asked[i].to, asked[i].from));
	for (enum tp_family family = 0; family < TP_FAMILIES; family++) {
		talks[family].firewall = b;
		assert_fate(talk_say(&talks[family], TP_TO_CLIENT, "still here"), TP_PASS);
		assert_true(talk_is_express(&talks[family]));
	}
	assert_int_equal(totals_of(b).slow, 0);
}

static void a_member_that_joins_gets_every_session_idle_ones_too(UNUSED void **state)
{
	struct pair *pair =
		pair_start_with((struct setup){.slow_cores = 3}, NO_CHANGES, NO_CHANGES);

	open_many(pair->a.firewall, 1000, 3000);
	firewall_wait(pair->a.firewall, 20000);
	pair_connect(pair, true);
	for (unsigned i = 0; !side_is_in_step(&pair->b); i++) {
		assert_in_range(i, 0, 200);
		open_many(pair->a.firewall, 5000 + i, 1);
		clear_port(pair->a.firewall, 1000 + 13 * i);
		pair_run(pair, 1);
	}
	pair_run(pair, 3);
	assert_int_equal(session_count(pair->b.firewall), 3000);
	assert_string_equal(pair_verify(pair, &pair->a), "3000 compared");
}

static void only_the_master_decides_when_a_session_ends_and_logs_it(UNUSED void **state)
{
	struct pair *pair = pair_start(LOGGED);
	struct firewall *a = pair->a.firewall, *b = pair->b.firewall;

	firewall_forget(b);
	open_many(a, 1000, 2);

	uint64_t flow_id = a->events[0].flow_id;

	pair_run(pair, 3);
	firewall_wait(b, 3600000);
	assert_int_equal(session_count(b), 2);
	clear_port(a, 1000);
	pair_run(pair, 3);
	assert_int_equal(session_count(b), 1);
	assert_int_equal(b->event_count, 0);

	take_over(pair, &pair->b);
	firewall_forget(b);
	firewall_wait(b, b->config->flow.timeouts_s[TP_TIMEOUT_UDP] * 1000 - 1000);
	assert_int_equal(session_count(b), 1);
	firewall_wait(b, 2000);
	assert_int_equal(b->event_count, 1);
	assert_int_equal(b->events[0].flow_id, flow_id);
	assert_int_equal(b->events[0].packets[TP_TO_SERVER], 1);
}

static uint64_t standby_sessions_after_a_reset(const char *changes)
{
	struct pair *pair = pair_start(changes);
	struct talk talk = talk_open(pair->a.firewall, clients[TP_IPV4], servers[TP_IPV4]);
	struct packet reset = talk_next(&talk, TP_TO_SERVER, NULL, 0);

	pair_run(pair, 3);
	assert_int_equal(session_count(pair->b.firewall), 1);
	reset.flags = RST;
	assert_fate(send_packet(pair->a.firewall, reset), TP_PASS);
	pair_run(pair, 3);
	assert_int_equal(session_count(pair->a.firewall), 1);
	assert_null(strchr(pair_verify(pair, &pair->a), ':'));
	return session_count(pair->b.firewall);
}

static void a_connection_that_has_closed_leaves_the_standby(UNUSED void **state)
{
	assert_int_equal(standby_sessions_after_a_reset(NO_CHANGES), 0);
}

static void a_closed_connection_stays_while_its_event_is_owed(UNUSED void **state)
{
	assert_int_equal(standby_sessions_after_a_reset(LOGGED), 1);
}

static void what_was_lost_with_a_connection_is_repaired(UNUSED void **state)
{
	struct pair *pair = pair_start(NO_CHANGES);

	open_many(pair->a.firewall, 1000, 10);
	pair_run(pair, 3);
	pair_connect(pair, false);
	assert_false(side_is_in_step(&pair->b));
	clear_port(pair->a.firewall, 1003);
	open_many(pair->a.firewall, 2000, 2);
	pair_connect(pair, true);
	pair_run(pair, 100);
	assert_true(side_is_in_step(&pair->b));
	assert_string_equal(pair_verify(pair, &pair->b), "11 compared");
	assert_int_equal(session_count(pair->b.firewall), 11);
}

static void a_standby_that_lags_behind_a_commit_catches_up(UNUSED void **state)
{
	struct pair *pair = pair_start_with((struct setup){0}, NO_CHANGES, NOT_TO_53);

	pair_connect(pair, true);
	assert_true(passes(pair->a.firewall, from_port(1000, 53)));
	assert_true(passes(pair->a.firewall, from_port(1001, 80)));
	pair_run(pair, 100);
	assert_string_equal(pair_verify(pair, &pair->a), "2 compared: missing 1000");
	assert_true(pair->b.counters.records_refused > 0);
	assert_int_equal(tp_replication_table(pair->b.replication, pair->b.firewall->now_ms),
			 TP_TABLE_PARTIAL);
	firewall_commit(pair->b.firewall, NO_CHANGES);
	pair_run(pair, 250);
	assert_int_equal(session_count(pair->b.firewall), 2);
	clear_port(pair->b.firewall, 1001);
	pair_run(pair, 250);
	assert_int_equal(session_count(pair->b.firewall), 2);
}

/* The marks are taken from under the feeder, as a fault in the code would lose them. */
static void verify_finds_what_differs_and_mends_it(UNUSED void **state)
{
	struct pair *pair = pair_start(NO_CHANGES);
	struct firewall *a = pair->a.firewall;
	struct packet opening = syn(end_at(clients[TP_IPV4].address, 3000), servers[TP_IPV4]);
	uint32_t lost[8];

	assert_true(passes(a, opening));
	open_many(a, 1000, 1);
	pair_run(pair, 3);
	assert_true(passes(a, answer_to(opening)));
	open_many(a, 2000, 1);
	clear_port(a, 1000);
	assert_int_equal(tp_changes_take(a->pipeline->table.changes, lost, 8), 3);
	assert_string_equal(pair_verify(pair, &pair->a),
			    "2 compared: different 3000: missing 2000: extra 1000");
	assert_string_equal(pair_verify(pair, &pair->a), "2 compared");
}

static void verify_under_churn_finds_nothing(UNUSED void **state)
{
	struct pair *pair =
		pair_start_with((struct setup){.slow_cores = 2}, MASQUERADE, MASQUERADE);
	json_t *verdict = NULL;

	pair_connect(pair, true);
	open_many(pair->a.firewall, 1000, 3500);
	pair_run(pair, 150);
	tp_replication_verify(pair->b.replication);
	for (unsigned i = 0; !verdict; i++) {
		assert_in_range(i, 0, 200);
		clear_port(pair->a.firewall, 4400 - 17 * i);
		open_many(pair->a.firewall, 4400 - 17 * i, i % 2);
		open_many(pair->a.firewall, 5000 + i, 1);
		pair_run(pair, 1);
		verdict = tp_replication_take_verdict(pair->b.replication);
	}
	assert_int_equal(json_integer_value(json_object_get(verdict, "different")), 0);
	assert_true(json_integer_value(json_object_get(verdict, "compared")) > 3400);
	json_decref(verdict);
}

static void after_a_split_the_sessions_merge(UNUSED void **state)
{
	struct pair *pair = pair_start(NO_CHANGES);

	open_many(pair->a.firewall, 1000, 2);
	pair_run(pair, 50);
	take_over(pair, &pair->b);
	open_many(pair->a.firewall, 2000, 3);
	open_many(pair->b.firewall, 3000, 4);
	clear_port(pair->b.firewall, 1000);
	side_become(&pair->a, TP_STANCE_STANDBY);
	pair_connect(pair, true);
	pair_run(pair, 100);
	assert_true(side_is_in_step(&pair->a));
	assert_string_equal(pair_verify(pair, &pair->b), "8 compared");
}

static void a_master_that_yields_gives_what_is_in_use_or_was_never_sent(UNUSED void **state)
{
	struct pair *pair = pair_start(NO_CHANGES);
	struct firewall *a = pair->a.firewall;

	open_many(a, 1000, 1);
	pair_run(pair, 50);
	take_over(pair, &pair->b);
	firewall_wait(pair->b.firewall, 600000);
	firewall_wait(a, 5000);
	open_many(a, 1000, 1);
	side_become(&pair->a, TP_STANCE_STANDBY);
	pair_connect(pair, true);
	pair_run(pair, 100);
	assert_string_equal(pair_verify(pair, &pair->b), "1 compared");

	/* The other way round, in the middle of a transfer. */
	open_many(pair->b.firewall, 2000, 3000);
	pair_run(pair, 50);
	pair_connect(pair, false);
	tp_sweep(a->pipeline, &(struct tp_session_filter){0}, firewall_patience(a));
	pair_connect(pair, true);
	pair_run(pair, 3);
	side_become(&pair->a, TP_STANCE_MASTER);
	side_become(&pair->b, TP_STANCE_STANDBY);
	pair_run(pair, 150);
	assert_string_equal(pair_verify(pair, &pair->b), "3001 compared");
}

static void a_crowded_table_is_not_aged_just_after_a_takeover(UNUSED void **state)
{
	struct pair *pair = pair_start(NO_CHANGES);

	open_many(pair->a.firewall, 1000, 4096);
	pair_run(pair, 30);
	firewall_wait(pair->b.firewall, 15000);
	firewall_wait(take_over(pair, &pair->b), 10000);
	assert_int_equal(session_count(pair->b.firewall), 4096);
	firewall_wait(pair->b.firewall, 15000);
	assert_true(session_count(pair->b.firewall) < 4096);
}

static void a_session_that_opens_during_a_handover_is_kept(UNUSED void **state)
{
	struct pair *pair = pair_start(NO_CHANGES);

	side_become(&pair->a, TP_STANCE_LEAVING);
	side_become(&pair->b, TP_STANCE_MASTER);
	open_many(pair->a.firewall, 1000, 1);
	pair_run(pair, 3);
	assert_true(passes(pair->b.firewall, answer_to(from_port(1000, 80))));
	side_become(&pair->a, TP_STANCE_STANDBY);
	pair_run(pair, 100);
	assert_string_equal(pair_verify(pair, &pair->a), "1 compared");
}

static void a_stalled_standby_costs_the_master_no_packet(UNUSED void **state)
{
	struct pair *pair = pair_start(NO_CHANGES);

	open_many(pair->a.firewall, 1000, 4000);
	assert_int_equal(totals_of(pair->a.firewall).dropped, 0);
	firewall_wait(pair->b.firewall, 1000);
	assert_false(side_is_in_step(&pair->b));
	pair_run(pair, 50);
	assert_true(side_is_in_step(&pair->b));
	assert_int_equal(session_count(pair->b.firewall), 4000);
}

static void ftp_keeps_its_offsets_its_expectation_and_its_data_connection(UNUSED void **state)
{
	struct pair *pair = pair_start(GATEWAYS "," MASQUERADE);
	struct end server = end_at(servers[TP_IPV4].address, 21), data = end_at(server.address, 20);
	struct talk control = talk_open(pair->a.firewall, clients[TP_IPV4], server);

	assert_fate(talk_say(&control, TP_TO_CLIENT, "220 hello\r\n"), TP_PASS);
	assert_fate(talk_say(&control, TP_TO_SERVER, "PORT 10,1,0,10,200,1\r\n"), TP_PASS);
	assert_string_equal(output_text(control.firewall), "PORT 203,0,113,1,200,1\r\n");
	assert_fate(talk_say(&control, TP_TO_CLIENT, "200 fine\r\n"), TP_PASS);

	uint32_t expected_by_server = control.heard[TP_TO_SERVER];

	control.firewall = take_over(pair, &pair->b);
	assert_fate(talk_say(&control, TP_TO_SERVER, "RETR a\r\n"), TP_PASS);
	assert_int_equal(segment_of(only_output(control.firewall)).sequence, expected_by_server);

	struct talk transfer =
		talk_open(control.firewall, data, end_at("203.0.113.1", 200 * 256 + 1));

	side_become(&pair->a, TP_STANCE_STANDBY);
	pair_connect(pair, true);
	pair_run(pair, 100);
	assert_string_equal(pair_verify(pair, &pair->a), "2 compared");
	control.firewall = transfer.firewall = take_over(pair, &pair->a);
	assert_fate(talk_say(&transfer, TP_TO_SERVER, "contents"), TP_PASS);
	expected_by_server = control.heard[TP_TO_SERVER];
	assert_fate(talk_say(&control, TP_TO_SERVER, "PORT 10,1,0,10,200,2\r\n"), TP_PASS);
	assert_string_equal(output_text(control.firewall), "PORT 203,0,113,1,200,2\r\n");
	assert_int_equal(segment_of(only_output(control.firewall)).sequence, expected_by_server);
}

static void inspection_goes_on_where_it_had_not_seen_enough(UNUSED void **state)
{
	struct pair *pair = pair_start(
		text(IPS("'mode': 'block', 'depth': 10"),
		     rule_file("drop tcp any any -> any any (content:\"evil\"; sid:1;)\n")));
	struct talk young = talk_to_port(pair->a.firewall, TP_IPV4, 4000);
	struct talk old = talk_to_port(pair->a.firewall, TP_IPV4, 4000);
	struct talk condemned = talk_to_port(pair->a.firewall, TP_IPV4, 4000);

	assert_fate(talk_say(&young, TP_TO_SERVER, "hi"), TP_PASS);
	assert_fate(talk_say(&old, TP_TO_SERVER, "more than enough"), TP_PASS);
	pair_run(pair, 3);
	assert_fate(talk_say(&condemned, TP_TO_SERVER, "evil"), TP_DROP_IPS);
	young.firewall = old.firewall = condemned.firewall = take_over(pair, &pair->b);
	assert_true(talk_is_express(&old));
	assert_fate(talk_say(&young, TP_TO_SERVER, "evil"), TP_DROP_IPS);
	assert_fate(talk_say(&condemned, TP_TO_SERVER, "more"), TP_DROP_TCP_NO_SESSION);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		PAIR_TEST(sessions_go_on_through_nat_and_are_express_at_once),
		PAIR_TEST(nat_to_an_interface_takes_a_shared_address),
		PAIR_TEST(a_member_that_joins_gets_every_session_idle_ones_too),
		PAIR_TEST(only_the_master_decides_when_a_session_ends_and_logs_it),
		PAIR_TEST(a_connection_that_has_closed_leaves_the_standby),
		PAIR_TEST(a_closed_connection_stays_while_its_event_is_owed),
		PAIR_TEST(what_was_lost_with_a_connection_is_repaired),
		PAIR_TEST(a_standby_that_lags_behind_a_commit_catches_up),
		PAIR_TEST(verify_finds_what_differs_and_mends_it),
		PAIR_TEST(verify_under_churn_finds_nothing),
		PAIR_TEST(after_a_split_the_sessions_merge),
		PAIR_TEST(a_master_that_yields_gives_what_is_in_use_or_was_never_sent),
		PAIR_TEST(a_crowded_table_is_not_aged_just_after_a_takeover),
		PAIR_TEST(a_session_that_opens_during_a_handover_is_kept),
		PAIR_TEST(a_stalled_standby_costs_the_master_no_packet),
		PAIR_TEST(ftp_keeps_its_offsets_its_expectation_and_its_data_connection),
		PAIR_TEST(inspection_goes_on_where_it_had_not_seen_enough),
	};

	return cmocka_run_group_tests(tests, start_eal, NULL);
}
