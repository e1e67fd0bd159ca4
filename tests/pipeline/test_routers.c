/* Virtual routers, learned routes, and how sessions follow them. */
#include "config/application/catalog.h"
#include "pipeline/decide.h"
#include "pipeline/pair.h"
#include "pipeline/routing/routing.h"
#include "pipeline/stations.h"

#define BY_ZONE "'policies': [{'name': 'out', 'from': ['inside'], 'action': 'permit'}]"
#define FAR "192.0.2.0/24"

static const struct end far = {"192.0.2.7", 80};
static const char *const routers[LINKS] = {"10.0.1.254", "10.0.2.254", "203.0.113.254"};

static struct tp_lesson lesson_of(const struct firewall *firewall, const char *prefix,
				  enum link link)
{
	struct tp_lesson lesson = {.origin = "bgp", .preference = 170, .via_count = link < LINKS};

	assert_true(tp_prefix_parse(prefix, &lesson.prefix));
	if (link == LINKS)
		return lesson;
	lesson.via->interface = tp_snapshot_interface(firewall->pipeline->snapshot, link)->id;
	lesson.via->has_gateway = tp_address_parse(routers[link], &lesson.via->gateway);
	return lesson;
}

/* LINKS is a discard route. */
static void learn(struct firewall *firewall, const char *prefix, enum link link)
{
	struct tp_lesson lesson = lesson_of(firewall, prefix, link);

	assert_true(tp_routing_learn(firewall->pipeline, firewall->pipeline->snapshot->routers,
				     &lesson, firewall_patience(firewall)));
	tp_routing_settle(firewall->pipeline, firewall_patience(firewall));
}

static void forget(struct firewall *firewall, const char *prefix)
{
	tp_routing_forget(firewall->pipeline, firewall->pipeline->snapshot->routers,
			  lesson_of(firewall, prefix, LINKS).prefix);
	tp_routing_settle(firewall->pipeline, firewall_patience(firewall));
}

static void set_down(struct firewall *firewall, uint64_t ports)
{
	tp_routing_set_down_ports(firewall->pipeline, ports);
	tp_routing_settle(firewall->pipeline, firewall_patience(firewall));
}

/* LINKS if it is dropped. */
static enum link way_on(struct firewall *firewall, enum link link, struct packet packet)
{
	struct datagram datagram = build(packet);

	return send_on(firewall, link, &datagram) == TP_PASS && firewall->frame_count == 1
		       ? firewall->frames->link
		       : LINKS;
}

static void a_session_follows_its_route_into_another_zone_and_stays_express(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(BY_ZONE);
	struct packet asked = udp(clients[TP_IPV4], far);

	assert_fate(send_packet(firewall, asked), TP_DROP_NO_ROUTE);
	learn(firewall, FAR, OUTSIDE);
	assert_int_equal(way_on(firewall, INSIDE, asked), OUTSIDE);
	learn(firewall, "192.0.2.0/25", DMZ);
	assert_int_equal(way_on(firewall, INSIDE, asked), DMZ);
	assert_int_equal(way_on(firewall, DMZ, answer_to(asked)), INSIDE);
	assert_int_equal(way_on(firewall, OUTSIDE, answer_to(asked)), LINKS);
	forget(firewall, "192.0.2.0/25");
	assert_int_equal(way_on(firewall, OUTSIDE, answer_to(asked)), INSIDE);
	assert_int_equal(totals_of(firewall).opened, 1);
	assert_int_equal(totals_of(firewall).slow, 1);
}

static void a_new_way_that_policy_or_nat_rules_out_ends_the_session(UNUSED void **state)
{
	const char *const changes[] = {
		"'policies': [{'name': 'out', 'to': ['outside'], 'action': 'permit', 'log': "
		"['close']}]",
		MASQUERADE ", 'policies': [{'name': 'all', 'action': 'permit', 'log': ['close']}]"};

	for (size_t i = 0; i < TP_COUNT(changes); i++) {
		struct firewall *firewall = firewall_start("%s", changes[i]);

		learn(firewall, FAR, OUTSIDE);
		assert_fate(send_packet(firewall, udp(clients[TP_IPV4], far)), TP_PASS);
		assert_fate(send_packet(firewall, udp(clients[TP_IPV4], servers[TP_IPV4])),
			    TP_PASS);
		learn(firewall, FAR, DMZ);
		assert_int_equal(session_count(firewall), 1);
		assert_int_equal(firewall->events->end_reason, TP_END_ROUTE);
	}
}

static void a_move_onto_another_sessions_replies_ends_only_the_mover(UNUSED void **state)
{
	struct firewall *firewall = firewall_start("'interfaces': {'dmz': {'zone': 'dmz'}}");
	struct packet asked = udp(clients[TP_IPV4], far);
	struct tp_lesson both = lesson_of(firewall, FAR, OUTSIDE);

	both.via[both.via_count++] = *lesson_of(firewall, FAR, DMZ).via;
	learn(firewall, FAR, OUTSIDE);
	assert_int_equal(way_on(firewall, INSIDE, asked), OUTSIDE);
	tp_routing_learn(firewall->pipeline, firewall->pipeline->snapshot->routers, &both,
			 firewall_patience(firewall));
	firewall_commit(
		firewall,
		"'nat': {'source': [{'name': 'n', 'from': ['dmz'], 'translate': 'interface'}]}");
	way_on(firewall, DMZ, answer_to(asked));
	assert_int_equal(session_count(firewall), 2);
	learn(firewall, FAR, DMZ);
	assert_int_equal(session_count(firewall), 1);
}

static void without_a_route_a_session_waits_and_passes_nothing(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(BY_ZONE);
	struct packet asked = udp(clients[TP_IPV4], far);

	learn(firewall, FAR, OUTSIDE);
	assert_true(passes(firewall, asked));
	forget(firewall, FAR);
	assert_fate(send_packet(firewall, asked), TP_DROP_NO_ROUTE);
	assert_int_equal(firewall->frame_count, 0);
	learn(firewall, FAR, LINKS);
	assert_fate(send_packet(firewall, answer_to(asked)), TP_DROP_NO_ROUTE);
	learn(firewall, FAR, OUTSIDE);
	assert_true(passes(firewall, answer_to(asked)));
	assert_int_equal(totals_of(firewall).opened, 1);
	forget(firewall, FAR);
	firewall_wait(firewall, 130000);
	assert_int_equal(session_count(firewall), 0);
}

static void a_client_that_moves_to_another_zone_is_checked_again(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(
		"'policies': [{'name': 'out', 'from': ['inside', 'dmz'], 'action': 'permit'}]");
	struct packet asked = udp(end_at(far.address, 4000), servers[TP_IPV4]);

	learn(firewall, "0.0.0.0/0", OUTSIDE);
	learn(firewall, FAR, INSIDE);
	assert_int_equal(way_on(firewall, INSIDE, asked), OUTSIDE);
	forget(firewall, FAR);
	assert_int_equal(way_on(firewall, OUTSIDE, answer_to(asked)), LINKS);
	learn(firewall, FAR, DMZ);
	assert_int_equal(way_on(firewall, OUTSIDE, answer_to(asked)), DMZ);
	assert_int_equal(way_on(firewall, DMZ, asked), OUTSIDE);
	assert_int_equal(way_on(firewall, INSIDE, asked), LINKS);
	assert_int_equal(totals_of(firewall).opened, 1);
}

static void the_longest_prefix_wins_and_then_the_lowest_preference(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(
		"'routes': [{'prefix': '10.1.0.0/16', 'via': '10.0.1.254'},"
		"  {'prefix': '192.0.2.0/24', 'via': '10.0.2.254', 'preference': 200},"
		"  {'prefix': '198.51.100.0/24', 'via': '10.0.2.254'}]");

	assert_int_equal(way_on(firewall, INSIDE, udp(clients[TP_IPV4], far)), DMZ);
	learn(firewall, FAR, OUTSIDE);
	learn(firewall, "198.51.100.0/24", OUTSIDE);
	learn(firewall, "10.0.1.1/32", OUTSIDE);
	assert_int_equal(way_on(firewall, INSIDE, udp(clients[TP_IPV4], far)), OUTSIDE);
	assert_int_equal(way_on(firewall, INSIDE, udp(clients[TP_IPV4], servers[TP_IPV4])), DMZ);
	assert_int_equal(way_on(firewall, INSIDE, ping(clients[TP_IPV4], end_at("10.0.1.1", 0))),
			 INSIDE);
	learn(firewall, "198.51.100.0/25", OUTSIDE);
	assert_int_equal(way_on(firewall, INSIDE, udp(clients[TP_IPV4], servers[TP_IPV4])),
			 OUTSIDE);
	set_down(firewall, 1 << WAN);
	assert_int_equal(way_on(firewall, INSIDE, udp(clients[TP_IPV4], far)), DMZ);
}

static void equal_paths_share_sessions_and_a_spare_waits_for_their_links(UNUSED void **state)
{
	struct firewall *firewall =
		firewall_start("'routes': [{'prefix': '10.1.0.0/16', 'via': '10.0.1.254'}, "
			       "{'prefix': '192.0.2.0/24',"
			       "  'via': ['203.0.113.253', {'next-hop': '10.0.2.254', "
			       "'preference': 9}, '203.0.113.254']}],"
			       "'neighbors': [{'interface': 'dmz', 'address': '10.0.2.254', 'mac': "
			       "'02:00:00:00:02:fe'},"
			       "  {'interface': 'outside', 'address': '203.0.113.253', 'mac': "
			       "'02:00:00:00:03:00'},"
			       "  {'interface': 'outside', 'address': '203.0.113.254', 'mac': "
			       "'02:00:00:00:03:01'}]");
	unsigned second = 0;

	for (unsigned round = 0; round < 3; round++) {
		set_down(firewall, round == 1 ? 1 << WAN : 0);
		for (unsigned port = 1; port <= 400; port++) {
			assert_int_equal(
				way_on(firewall, INSIDE, udp(end_at("10.1.0.10", port), far)),
				round == 1 ? DMZ : OUTSIDE);
			second += round == 0 && firewall->frames->destination[5] == 1;
		}
	}
	assert_in_range(second, 170, 230);
	assert_int_equal(totals_of(firewall).opened, 400);
}

static void a_policy_picks_the_next_hop_but_not_past_other_policies(UNUSED void **state)
{
	struct firewall *firewall =
		firewall_start("'policies': [{'name': 'no', 'to': ['outside'], 'service': "
			       "['udp/81'], 'action': 'deny'},"
			       "  {'name': 'proxy', 'service': ['udp/80-81'], 'action': 'permit', "
			       "'next-hop': '203.0.113.254'},"
			       "  {'name': 'all', 'action': 'permit'}]");
	struct packet asked = udp(clients[TP_IPV4], end_at("10.2.0.80", 80));

	assert_int_equal(way_on(firewall, INSIDE, asked), OUTSIDE);
	assert_int_equal(way_on(firewall, OUTSIDE, answer_to(asked)), INSIDE);
	assert_fate(send_packet(firewall, udp(clients[TP_IPV4], end_at("10.2.0.80", 81))),
		    TP_DROP_POLICY_DENY);
	assert_int_equal(way_on(firewall, INSIDE, udp(clients[TP_IPV4], dmz_hosts[TP_IPV4])), DMZ);
	set_down(firewall, 1 << WAN);
	assert_int_equal(way_on(firewall, INSIDE, asked), DMZ);
}

static void learned_routes_outlast_a_commit_but_not_their_interface(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(NO_CHANGES);
	struct packet asked = udp(clients[TP_IPV4], far);

	learn(firewall, FAR, DMZ);
	assert_int_equal(way_on(firewall, INSIDE, asked), DMZ);
	assert_int_equal(firewall_commit(firewall, BY_ZONE), 0);
	assert_int_equal(
		firewall_commit(firewall,
				"'interfaces': {'dmz': null}, 'neighbors': [],"
				"'routes': [{'prefix': '10.1.0.0/16', 'via': '10.0.1.254'}]"),
		1);
	assert_fate(send_packet(firewall, asked), TP_DROP_NO_ROUTE);
	assert_fate(send_packet(firewall, answer_to(asked)), TP_DROP_NO_RETURN_ROUTE);
}

static void a_session_is_adopted_ahead_of_its_route(UNUSED void **state)
{
	struct pair *pair = pair_start("'interfaces': {'outside': {'tap': true}}," BY_ZONE);
	struct packet asked = udp(clients[TP_IPV4], far);

	learn(pair->a.firewall, FAR, OUTSIDE);
	assert_true(passes(pair->a.firewall, asked));

	struct firewall *b = take_over(pair, &pair->b);

	assert_fate(send_packet(b, answer_to(asked)), TP_DROP_NO_ROUTE);
	learn(b, FAR, OUTSIDE);
	assert_true(passes(b, answer_to(asked)));
}

static void a_known_application_does_not_change_the_next_hop(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(
		"'policies': [{'name': 'ssh', 'application': ['ssh'], 'action': 'permit'},"
		"  {'name': 'rest', 'action': 'permit', 'next-hop': '203.0.113.254'}]");
	struct tp_precedent known = {.application = tp_application_parse("ssh")};
	struct tp_endpoints ends = {.source_port = 1, .destination_port = 22};
	struct tp_decision decision;
	struct tp_tuple tuple = {0};
	const struct tp_snapshot *snapshot = firewall->pipeline->snapshot;

	tp_address_parse(clients[TP_IPV4].address, &ends.source);
	tp_address_parse(dmz_hosts[TP_IPV4].address, &ends.destination);
	tp_tuple_from_endpoints(&tuple, &ends, IPPROTO_TCP, 0);
	tp_decide(snapshot, tp_snapshot_interface(snapshot, INSIDE), &tuple, &known.occasion,
		  &known, &decision);
	assert_string_equal(decision.policy->rule.name, "ssh");
	assert_string_equal(decision.egress->config->name, "outside");
}

static void a_refresh_replaces_the_table_as_a_whole(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(NO_CHANGES);
	const struct tp_router *router = firewall->pipeline->snapshot->routers;
	struct packet kept = udp(clients[TP_IPV4], far),
		      lost = udp(clients[TP_IPV4], end_at("8.0.0.1", 53));

	learn(firewall, FAR, OUTSIDE);
	learn(firewall, "8.0.0.0/8", OUTSIDE);
	tp_routing_begin_refresh(firewall->pipeline, router);
	assert_true(passes(firewall, kept) && passes(firewall, lost));
	learn(firewall, FAR, DMZ);
	assert_true(passes(firewall, kept));
	tp_routing_end_refresh(firewall->pipeline, router, firewall_patience(firewall));
	tp_routing_settle(firewall->pipeline, firewall_patience(firewall));
	assert_int_equal(way_on(firewall, INSIDE, kept), DMZ);
	assert_fate(send_packet(firewall, lost), TP_DROP_NO_ROUTE);
	assert_int_equal(tp_routing_facts(firewall->pipeline, router).learned, 1);
}

#define RED_ROUTER(routes) \
	MORE_PORTS \
	", 'zones': {'red': {'router': 'red'}}," \
	"'interfaces': {'red': {'port': 'left', 'zone': 'red', 'addresses': " \
	"['10.0.1.1/24']}}," \
	"'routers': {'red': {'routes': [{'prefix': '10.1.0.0/16', 'via': " \
	"'10.0.1.254'}" routes "]}}," \
	"'neighbors': [{'interface': 'red', 'address': '10.0.1.254', 'mac': " \
	"'02:00:00:00:0a:01'}," \
	"  {'interface': 'inside', 'address': '10.0.1.254', 'mac': '02:00:00:00:01:fe'}," \
	"  {'interface': 'outside', 'address': '203.0.113.254', 'mac': " \
	"'02:00:00:00:03:fe'}]," MASQUERADE

static void routers_keep_equal_addresses_apart_until_a_route_joins_them(UNUSED void **state)
{
	const struct station red = {LEFT, 0, {2, 0, 0, 0, 0xa, 1}};
	struct firewall *firewall =
		firewall_start_with((struct setup){.has_own_links = true}, RED_ROUTER(""));
	struct packet asked = udp(clients[TP_IPV4], servers[TP_IPV4]);

	assert_fate(send_packet(firewall, asked), TP_PASS);

	struct end first = source_of(only_output(firewall));

	assert_fate(station_routes(firewall, red, asked), TP_DROP_NO_ROUTE);
	firewall_commit(firewall, RED_ROUTER(", {'prefix': '0.0.0.0/0', 'via': 'router/default'}"));
	assert_fate(station_routes(firewall, red, asked), TP_PASS);
	send_packet(firewall, udp(asked.to, source_of(only_output(firewall))));
	assert_true(station_has_got(firewall, red, firewall->ports.macs[LEFT].bytes,
				    build(one_hop_on(udp(asked.to, asked.from)))));
	send_packet(firewall, udp(asked.to, first));
	assert_int_equal(ports_reached(firewall), 1 << LAN);
}

static void routers_that_lead_to_each_other_have_no_route(UNUSED void **state)
{
	struct firewall *firewall =
		firewall_start("'routes': [{'prefix': '10.1.0.0/16', 'via': '10.0.1.254'}, "
			       "{'prefix': '0.0.0.0/0', 'via': 'router/red'}],"
			       "'routers': {'red': {'routes': [{'prefix': '0.0.0.0/0', 'via': "
			       "'router/default'}]}}");

	assert_fate(send_packet(firewall, udp(clients[TP_IPV4], far)), TP_DROP_NO_ROUTE);
}

static void only_policies_that_name_self_narrow_what_reaches_the_firewall(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(
		"'interfaces': {'lo': {'loopback': true, 'zone': 'inside', 'addresses': "
		"['10.9.9.9/24']}},"
		"'policies': [{'name': 'nothing', 'action': 'deny'},"
		"  {'name': 'admins', 'to': ['self'], 'source': ['10.1.0.10'], 'action': 'permit'},"
		"  {'name': 'guests', 'to': ['self'], 'source': ['10.1.0.0/24'], 'action': 'deny', "
		"'log': ['deny']},"
		"  {'name': 'wider', 'to': ['self'], 'from': ['outside'], 'action': 'permit'}]");
	struct end loopback = end_at("10.9.9.9", 0);

	assert_int_equal(way_on(firewall, INSIDE, ping(clients[TP_IPV4], loopback)), INSIDE);
	assert_int_equal(way_on(firewall, INSIDE, ping(end_at("10.1.1.1", 1), loopback)), INSIDE);
	assert_fate(send_packet(firewall, ping(end_at("10.1.0.11", 1), loopback)),
		    TP_DROP_POLICY_DENY);
	assert_string_equal(firewall->events->to_zone, "self");
	assert_fate(send_packet(firewall, ping(servers[TP_IPV4], loopback)), TP_DROP_HOST_DENIED);
	assert_fate(send_packet(firewall, ping(clients[TP_IPV4], end_at("10.9.9.1", 0))),
		    TP_DROP_DISCARD_ROUTE);
}

static void a_zone_that_is_called_self_is_an_ordinary_one(UNUSED void **state)
{
	struct firewall *firewall =
		firewall_start("'zones': {'self': {}}, 'interfaces': {'outside': {'zone': 'self'}},"
			       "'policies': [{'name': 'out', 'to': ['self'], 'action': 'permit'}]");

	assert_true(passes(firewall, udp(clients[TP_IPV4], servers[TP_IPV4])));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIREWALL_TEST(a_session_follows_its_route_into_another_zone_and_stays_express),
		FIREWALL_TEST(a_new_way_that_policy_or_nat_rules_out_ends_the_session),
		FIREWALL_TEST(a_move_onto_another_sessions_replies_ends_only_the_mover),
		FIREWALL_TEST(without_a_route_a_session_waits_and_passes_nothing),
		FIREWALL_TEST(a_client_that_moves_to_another_zone_is_checked_again),
		FIREWALL_TEST(the_longest_prefix_wins_and_then_the_lowest_preference),
		FIREWALL_TEST(equal_paths_share_sessions_and_a_spare_waits_for_their_links),
		FIREWALL_TEST(a_policy_picks_the_next_hop_but_not_past_other_policies),
		FIREWALL_TEST(learned_routes_outlast_a_commit_but_not_their_interface),
		PAIR_TEST(a_session_is_adopted_ahead_of_its_route),
		FIREWALL_TEST(a_known_application_does_not_change_the_next_hop),
		FIREWALL_TEST(a_refresh_replaces_the_table_as_a_whole),
		FIREWALL_TEST(routers_keep_equal_addresses_apart_until_a_route_joins_them),
		FIREWALL_TEST(routers_that_lead_to_each_other_have_no_route),
		FIREWALL_TEST(only_policies_that_name_self_narrow_what_reaches_the_firewall),
		FIREWALL_TEST(a_zone_that_is_called_self_is_an_ordinary_one),
	};

	return cmocka_run_group_tests(tests, start_eal, NULL);
}
