/* A commit, as open sessions meet it. */
#include "pipeline/fixture.h"

#include "pipeline/recheck.h"

#define ALL "{'name': 'all', 'action': 'permit'}"
#define DENY_81 "'policies': [{'name': 'no', 'service': ['udp/81'], 'action': 'deny'}, " ALL "]"
#define POOL(addresses) \
	"'nat': {'pools': {'p': {'addresses': [" addresses "]}}," \
	"        'source': [{'name': 's', 'translate': {'pool': 'p'}}]}"

static struct packet flow(unsigned client, unsigned port)
{
	char address[INET6_ADDRSTRLEN];

	snprintf(address, sizeof(address), "10.1.%u.%u", client / 200, 1 + client % 200);
	return udp(end_at(address, 40000), end_at(servers[TP_IPV4].address, port));
}

static struct end seen_as(struct firewall *firewall, struct packet packet)
{
	assert_fate(send_packet(firewall, packet), TP_PASS);
	return source_of(only_output(firewall));
}

static void assert_goes_express(struct firewall *firewall, struct packet packet)
{
	uint64_t before = totals_of(firewall).express;

	assert_true(passes(firewall, packet));
	assert_int_equal(totals_of(firewall).express, before + 1);
}

static void it_ends_what_it_denies_and_leaves_the_rest(UNUSED void **state)
{
	struct firewall *firewall = firewall_start_with(
		(struct setup){.express_cores = 2, .slow_cores = 2}, NO_CHANGES);

	for (unsigned i = 0; i < 300; i++)
		assert_true(passes(firewall, flow(i, 80 + i % 3)));
	assert_int_equal(firewall_commit(firewall, DENY_81), 100);
	for (unsigned i = 0; i < 300; i++) {
		if (i % 3 == 1)
			assert_fate(send_packet(firewall, flow(i, 81)), TP_DROP_POLICY_DENY);
		else
			assert_goes_express(firewall, flow(i, 80 + i % 3));
	}
	assert_int_equal(totals_of(firewall).opened, 300);
}

struct traffic {
	struct firewall *firewall;
	unsigned turns;
};

/* One turn of each core, with a packet of a permitted session and one of a denied flow. */
static void turn_under_traffic(void *context)
{
	struct traffic *traffic = context;
	struct firewall *firewall = traffic->firewall;
	uint64_t express = totals_of(firewall).express;

	tp_express_turn(firewall->pipeline->express[0], firewall->now_ms);
	firewall_receive_packet(firewall, 0, flow(999, 80));
	assert_int_equal(totals_of(firewall).express, express + 1);
	firewall_receive_packet(firewall, 0, flow(traffic->turns++, 81));
	tp_slow_turn(firewall->pipeline->slow[0], firewall->now_ms, true);
}

static void sessions_stay_express_meanwhile_and_ended_ones_cannot_reopen(UNUSED void **state)
{
	struct traffic traffic = {firewall_start(NO_CHANGES), 0};
	struct firewall *firewall = traffic.firewall;

	for (unsigned i = 0; i < 999; i++)
		send_packet(firewall, flow(i, 81));
	assert_true(passes(firewall, flow(999, 80)) && passes(firewall, flow(999, 80)));
	assert_int_equal(firewall_commit_with(firewall,
					      (struct tp_patience){turn_under_traffic, &traffic},
					      DENY_81),
			 999);
	assert_in_range(traffic.turns, 10, 100); /* The work came in steps. */
	assert_int_equal(session_count(firewall), 1);
	assert_int_equal(totals_of(firewall).opened, 1000);
}

static void a_prepared_configuration_changes_nothing(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(NO_CHANGES),
			*other = firewall_start(DENY_81 ", 'neighbors': []");
	struct tp_pipeline *pipeline = firewall->pipeline;
	struct tp_recheck recheck;
	struct tp_error error;

	assert_true(passes(firewall, flow(0, 81)));

	struct tp_snapshot *candidate =
		tp_commit_prepare(pipeline, other->config, firewall_patience(firewall), &error);

	assert_string_equal(tp_recheck(pipeline, candidate, 1, &recheck), "policy-deny");
	tp_snapshot_free(candidate, pipeline->neighbors);
	assert_goes_express(firewall, flow(0, 81));
	assert_true(passes(firewall, flow(1, 81)));
}

static void a_nat_address_that_goes_takes_only_its_own_sessions(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(POOL("'203.0.113.8/31'"));
	struct end seen[40];
	unsigned on_nine = 0;

	for (unsigned i = 0; i < TP_COUNT(seen); i++) {
		seen[i] = seen_as(firewall, flow(i, 80));
		on_nine += strcmp(seen[i].address, "203.0.113.9") == 0;
	}
	assert_in_range(on_nine, 1, TP_COUNT(seen) - 1);
	assert_int_equal(firewall_commit(firewall, POOL("'203.0.113.8/29'")), 0);
	assert_int_equal(firewall_commit(firewall, POOL("'203.0.113.8', '203.0.113.20'")), on_nine);
	for (unsigned i = 0; i < TP_COUNT(seen); i++)
		assert_int_equal(same_end(seen_as(firewall, flow(i, 80)), seen[i]),
				 strcmp(seen[i].address, "203.0.113.8") == 0);
}

static void a_session_does_not_stay_untranslated_under_a_new_nat_rule(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(NO_CHANGES);

	assert_true(passes(firewall, flow(0, 80)));
	assert_int_equal(firewall_commit(firewall, POOL("'203.0.113.8'")), 1);
	assert_string_equal(seen_as(firewall, flow(0, 80)).address, "203.0.113.8");
}

#define SERVERS(addresses) \
	"'nat': {'pools': {'p': {'addresses': [" addresses "]}}," \
	"        'destination': [{'name': 'd', 'translate': {'pool': 'p'}}]}"

static void a_destination_pool_that_grows_moves_no_session(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(SERVERS("'10.2.0.80'"));

	for (unsigned i = 0; i < 20; i++)
		send_packet(firewall, flow(i, 80));
	assert_int_equal(firewall_commit(firewall, SERVERS("'10.2.0.80/29'")), 0);
	assert_int_equal(firewall_commit(firewall, SERVERS("'10.2.0.81'")), 20);
}

#define VIA(gateway) \
	"'routes': [{'prefix': '10.1.0.0/16', 'via': '10.0.1.254'}," \
	"           {'prefix': '198.51.100.0/24', 'via': " gateway "}]"
#define NEIGHBOR(address, mac) \
	"'neighbors': [{'interface': 'outside', 'address': '" address \
	"', 'mac': '02:00:00:00:03:" mac "'}]"

static void sessions_follow_routes_and_neighbors_on_the_express_path(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(NO_CHANGES);

	assert_true(passes(firewall, flow(0, 80)));
	assert_int_equal(firewall_commit(firewall, NEIGHBOR("203.0.113.254", "11")), 0);
	assert_goes_express(firewall, flow(0, 80));
	assert_int_equal(firewall->frames[0].destination[5], 0x11);

	assert_int_equal(
		firewall_commit(firewall, VIA("'203.0.113.7'") "," NEIGHBOR("203.0.113.7", "22")),
		0);
	assert_goes_express(firewall, flow(0, 80));
	assert_int_equal(firewall->frames[0].destination[5], 0x22);

	assert_int_equal(firewall_commit(firewall, VIA("'203.0.113.7'")), 0);
	send_packet(firewall, flow(0, 80));
	assert_true(is_discovery_of(only_output(firewall), true, "203.0.113.7"));

	assert_int_equal(firewall_commit(firewall, VIA("'discard'")), 1);
}

static void sessions_follow_a_route_to_another_interface_of_their_zone(UNUSED void **state)
{
#define DMZ_IS_OUTSIDE "'interfaces': {'dmz': {'zone': 'outside'}}"
	struct firewall *firewall = firewall_start(DMZ_IS_OUTSIDE);
	struct packet large = flow(0, 80);

	large.size = 1450;
	assert_true(passes(firewall, large));
	assert_int_equal(firewall_commit(firewall, DMZ_IS_OUTSIDE "," VIA("'10.0.2.254'")), 0);
	assert_fate(send_packet(firewall, flow(0, 80)), TP_PASS);
	assert_int_equal(firewall->frames[0].link, DMZ);
	assert_fate(send_packet(firewall, large), TP_DROP_TOO_BIG);
	/* In a zone of its own, it is a matter for the policies. */
	assert_int_equal(firewall_commit(firewall, VIA("'10.0.2.254'")), 0);
	assert_int_equal(
		firewall_commit(firewall,
				VIA("'203.0.113.254'") ", 'policies': [{'name': 'dmz', "
						       "'to': ['dmz'], 'action': 'permit'}]"),
		1);
}

static void renaming_and_reordering_end_nothing(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(NO_CHANGES);
	struct packet packet = flow(0, 80);

	assert_true(passes(firewall, packet) && passes(firewall, answer_to(packet)));
	assert_int_equal(
		firewall_commit(
			firewall,
			"'zones': {'inside': null, 'office': {}},"
			"'interfaces': {'inside': null, 'lan0': {'port': 'lan', 'zone': 'office',"
			"               'addresses': ['10.0.1.1/24']}}," VIA(
				"'203.0.113.254'") ","
						   "'neighbors': [{'interface': 'lan0', 'address': "
						   "'10.0.1.254', 'mac': '02:00:00:00:01:fe'},"
						   "  {'interface': 'outside', 'address': "
						   "'203.0.113.254', 'mac': '02:00:00:00:03:fe'}],"
						   "'policies': [{'name': 'new', 'from': "
						   "['office'], 'action': 'permit'}]"),
		0);
	assert_goes_express(firewall, packet);
	assert_goes_express(firewall, answer_to(packet));
}

static void a_removed_interface_ends_its_sessions_under_their_old_names(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(
		"'policies': [{'name': 'logged', 'action': 'permit', 'log': ['close']}]");

	assert_true(passes(firewall, udp(clients[TP_IPV4], dmz_hosts[TP_IPV4])));
	assert_int_equal(
		firewall_commit(
			firewall,
			"'interfaces': {'dmz': null}, 'zones': {'dmz': null}, 'neighbors': []," VIA(
				"'203.0.113.254'")),
		1);
	assert_int_equal(firewall->event_count, 1);
	assert_int_equal(firewall->events[0].end_reason, TP_END_COMMIT);
	assert_string_equal(firewall->events[0].policy, "logged");
	assert_string_equal(firewall->events[0].to_zone, "dmz");
}

static void sessions_take_on_their_policys_new_settings(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(NO_CHANGES);

	assert_true(passes(firewall, flow(0, 80)));
	firewall_commit(firewall,
			"'policies': [{'name': 'all', 'action': 'permit', 'express': 'off'}]");
	assert_true(passes(firewall, flow(0, 80)));
	assert_int_equal(totals_of(firewall).express, 0);

	firewall_commit(firewall, "'flow': {'timeouts': {'udp': 5}}");
	assert_goes_express(firewall, flow(0, 80));
	firewall_wait(firewall, 6000);
	assert_int_equal(session_count(firewall), 0);
}

static void a_shorter_timeout_counts_from_the_last_packet(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(NO_CHANGES);

	assert_true(passes(firewall, flow(0, 80)));
	firewall_wait(firewall, 60000);
	firewall_commit(firewall, "'flow': {'timeouts': {'udp': 30}}");
	firewall_wait(firewall, 1000);
	assert_int_equal(session_count(firewall), 0);
}

static void a_port_whose_device_changes_serves_until_the_restart(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(NO_CHANGES);

	assert_true(passes(firewall, flow(0, 80)));
	assert_int_equal(firewall_commit(firewall, "'ports': {'wan': {'device': 'net_null0'}}"), 0);
	assert_goes_express(firewall, flow(0, 80));
}

#define NEW_PORT \
	"'ports': {'new': {'device': 'net_null0'}}," \
	"'interfaces': {'new': {'port': 'new', 'zone': 'outside', 'addresses': " \
	"['192.0.2.1/24']}},"

static void no_flow_takes_a_path_whose_port_does_not_run_yet(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(NO_CHANGES);

	firewall_commit(firewall, NEW_PORT VIA("['192.0.2.2', '203.0.113.254']"));
	for (unsigned i = 0; i < 20; i++)
		assert_true(passes(firewall, flow(i, 80)));
	assert_int_equal(firewall_commit(firewall, NEW_PORT VIA("'192.0.2.2'")), 20);
}

#define UPLINKS \
	"'interfaces': {'dmz': {'zone': 'outside'}}," \
	"'nat': {'source': [{'name': 's', 'translate': 'interface'}]},"

static void sessions_keep_their_uplink_when_its_gateway_changes(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(UPLINKS VIA("'203.0.113.254'"));

	for (unsigned i = 0; i < 20; i++)
		assert_string_equal(seen_as(firewall, flow(i, 80)).address, "203.0.113.1");
	assert_int_equal(firewall_commit(firewall, UPLINKS VIA("['10.0.2.254', '203.0.113.7']")),
			 0);
}

static void a_packet_held_for_a_dead_gateway_leaves_by_the_repaired_route(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(VIA("'203.0.113.7'"));

	send_packet(firewall, flow(0, 80));
	firewall_commit(firewall, NO_CHANGES);
	firewall_wait(firewall, TP_NEIGHBOR_PATIENCE_MS);
	assert_int_equal(totals_of(firewall).slow, 1);
	assert_int_equal(totals_of(firewall).dropped, 0);
}

static void ipv6_can_be_added(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(
		"'interfaces': {'inside': {'addresses': ['10.0.1.1/24']}, 'dmz': null,"
		"               'outside': {'addresses': ['203.0.113.1/24']}}, 'neighbors': "
		"[]," VIA("'203.0.113.254'"));
	struct packet packet = udp(clients[TP_IPV6], servers[TP_IPV6]);

	assert_null(firewall->pipeline->table.wings6);
	assert_fate(send_packet(firewall, packet), TP_DROP_NO_RETURN_ROUTE);
	firewall_commit(firewall, NO_CHANGES);
	assert_true(passes(firewall, packet));
	assert_goes_express(firewall, packet);
}

static void a_session_outlives_more_commits_than_there_are_epochs(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(NO_CHANGES);

	assert_true(passes(firewall, flow(0, 80)));
	for (unsigned i = 0; i < 260; i++)
		assert_int_equal(firewall_commit(firewall, i % 2 ? DENY_81 : NO_CHANGES), 0);
	assert_goes_express(firewall, flow(0, 80));
}

static void clearing_ends_the_sessions_that_match(UNUSED void **state)
{
	struct firewall *firewall =
		firewall_start_with((struct setup){.slow_cores = 2}, NO_CHANGES);
	struct tp_session_filter filter = {
		.has_source = true, .has_destination_port = true, .destination_port = 81};

	for (unsigned i = 0; i < 400; i++)
		send_packet(firewall, flow(i, 80 + i % 2));
	assert_true(tp_prefix_parse("10.1.1.0/24", &filter.source));
	assert_int_equal(tp_sweep(firewall->pipeline, &filter, firewall_patience(firewall)), 100);
	assert_int_equal(session_count(firewall), 300);
	assert_goes_express(firewall, flow(1, 81));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIREWALL_TEST(it_ends_what_it_denies_and_leaves_the_rest),
		FIREWALL_TEST(sessions_stay_express_meanwhile_and_ended_ones_cannot_reopen),
		FIREWALL_TEST(a_prepared_configuration_changes_nothing),
		FIREWALL_TEST(a_nat_address_that_goes_takes_only_its_own_sessions),
		FIREWALL_TEST(a_session_does_not_stay_untranslated_under_a_new_nat_rule),
		FIREWALL_TEST(a_destination_pool_that_grows_moves_no_session),
		FIREWALL_TEST(sessions_follow_routes_and_neighbors_on_the_express_path),
		FIREWALL_TEST(sessions_follow_a_route_to_another_interface_of_their_zone),
		FIREWALL_TEST(renaming_and_reordering_end_nothing),
		FIREWALL_TEST(a_removed_interface_ends_its_sessions_under_their_old_names),
		FIREWALL_TEST(sessions_take_on_their_policys_new_settings),
		FIREWALL_TEST(a_shorter_timeout_counts_from_the_last_packet),
		FIREWALL_TEST(a_port_whose_device_changes_serves_until_the_restart),
		FIREWALL_TEST(no_flow_takes_a_path_whose_port_does_not_run_yet),
		FIREWALL_TEST(sessions_keep_their_uplink_when_its_gateway_changes),
		FIREWALL_TEST(a_packet_held_for_a_dead_gateway_leaves_by_the_repaired_route),
		FIREWALL_TEST(ipv6_can_be_added),
		FIREWALL_TEST(a_session_outlives_more_commits_than_there_are_epochs),
		FIREWALL_TEST(clearing_ends_the_sessions_that_match),
	};

	return cmocka_run_group_tests(tests, start_eal, NULL);
}
