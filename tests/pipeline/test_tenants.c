/* Tenants in the packet path. Each has the same addresses, on a VLAN of its own on both ports. */
#include "pipeline/gateway_scene.h"
#include "pipeline/routing/routing.h"
#include "pipeline/stations.h"
#include "pipeline/tenants.h"

#define ANYTHING "{'name': 'all', 'action': 'permit', 'log': ['open']}"

enum {
	ACME = 100,
	ZETA = 200,
};

static const struct end client = {"10.0.1.9", 4000}, server = {"10.0.2.9", 80};

static struct station host_on(unsigned port, unsigned vlan)
{
	return (struct station){port, vlan, {2, 0, 0, 0, 9, port}};
}

static const char *tenant(const char *name, unsigned vlan, const char *quota, const char *policies,
			  bool has_uplink)
{
	return text("'%s': {'ports': {'left': [%u], 'right': [%u]}, 'links': ['%s'], 'quota': "
		    "{%s}, 'config': {"
		    "  'zones': {'in': {}, 'out': {}}, 'interfaces': {"
		    "    'in': {'port': 'left', 'vlan': %u, 'zone': 'in', 'addresses': "
		    "['10.0.1.1/24']},"
		    "    'out': {'port': 'right', 'vlan': %u, 'zone': 'out', 'addresses': "
		    "['10.0.2.1/24']}%s},"
		    "  'routes': [%s],"
		    "  'neighbors': [{'interface': 'in', 'address': '10.0.1.9', 'mac': "
		    "'02:00:00:00:09:02'},"
		    "                {'interface': 'out', 'address': '10.0.2.9', 'mac': "
		    "'02:00:00:00:09:03'}],"
		    "  'nat': {'source': [{'name': 'up', 'destination': ['198.51.100.0/24'], "
		    "'translate': 'interface'}]},"
		    "  'policies': [%s]}}",
		    name, vlan, vlan, name, quota, vlan, vlan,
		    has_uplink ? text(", 'up': {'link': '%s', 'zone': 'out', 'addresses': "
				      "['100.64.0.2/30']}",
				      name)
			       : "",
		    has_uplink ? "{'prefix': '0.0.0.0/0', 'via': '100.64.0.1'}" : "", policies);
}

static const char *with(const char *acme, const char *zeta, const char *more)
{
	return text(MORE_PORTS ", 'tenants': {%s, %s}%s", acme, zeta, more);
}

static struct firewall *start(const char *changes)
{
	return firewall_start_with((struct setup){.has_own_links = true}, "%s", changes);
}

static enum tp_drop ask(struct firewall *firewall, unsigned vlan, unsigned port)
{
	return station_routes(firewall, host_on(LEFT, vlan),
			      udp(end_at(client.address, port), server));
}

static void equal_addresses_share_no_session_policy_or_event(UNUSED void **state)
{
	struct firewall *firewall = start(
		with(tenant("acme", ACME, "",
			    "{'name': 'all', 'from': ['in'], 'action': 'permit', 'log': ['open']}",
			    false),
		     tenant("zeta", ZETA, "", "", false), ""));
	struct packet asked = udp(client, server);

	assert_fate(ask(firewall, ACME, client.port), TP_PASS);
	assert_true(station_has_got(firewall, host_on(RIGHT, ACME),
				    firewall->ports.macs[RIGHT].bytes, build(one_hop_on(asked))));
	assert_string_equal(firewall->events->tenant, "acme");
	assert_string_equal(firewall->events->from_zone, "in");
	/* Neither Acme's policy nor the firewall's own, which permits anything, is Zeta's. */
	assert_fate(ask(firewall, ZETA, client.port), TP_DROP_POLICY_DENY);
	assert_fate(station_routes(firewall, host_on(RIGHT, ZETA), answer_to(asked)),
		    TP_DROP_POLICY_DENY);
	assert_fate(station_routes(firewall, host_on(RIGHT, ACME), answer_to(asked)), TP_PASS);
	assert_fate(station_routes(firewall, host_on(LEFT, ACME), udp(client, servers[TP_IPV4])),
		    TP_DROP_NO_ROUTE);
	assert_int_equal(tp_tenant_facts(firewall->pipeline, 0).drops[TP_DROP_POLICY_DENY], 0);
	assert_int_equal(tp_tenant_facts(firewall->pipeline, 1).drops[TP_DROP_POLICY_DENY], 2);
}

static void quotas_hold_one_tenant_and_not_the_other(UNUSED void **state)
{
	struct firewall *firewall = start(
		with(tenant("acme", ACME, "'sessions': 3", ANYTHING, false),
		     tenant("zeta", ZETA, "'connections-per-second': 10", ANYTHING, false), ""));

	for (unsigned port = 1; port <= 12; port++) {
		assert_fate(ask(firewall, ACME, port),
			    port <= 3 ? TP_PASS : TP_DROP_TENANT_SESSIONS);
		assert_fate(ask(firewall, ZETA, port), port <= 10 ? TP_PASS : TP_DROP_TENANT_RATE);
	}
	assert_fate(ask(firewall, ACME, 1), TP_PASS);
	firewall_wait(firewall, 100);
	assert_fate(ask(firewall, ZETA, 11), TP_PASS);
	assert_fate(ask(firewall, ZETA, 12), TP_DROP_TENANT_RATE);
	assert_int_equal(tp_tenant_facts(firewall->pipeline, 1).sessions, 11);
	firewall_wait(firewall, 130000);
	assert_int_equal(tp_tenant_facts(firewall->pipeline, 0).sessions, 0);
	assert_fate(ask(firewall, ACME, 4), TP_PASS);
}

static void a_tenants_routers_learn_only_their_quota(UNUSED void **state)
{
	struct firewall *firewall =
		start(with(tenant("acme", ACME, "'learned-routes': 2", "", false),
			   tenant("zeta", ZETA, "", "", false), ""));
	struct tp_pipeline *pipeline = firewall->pipeline;
	const struct tp_router *router =
		&pipeline->snapshot->routers[firewall->config->tenants->router];
	const unsigned networks[] = {1, 2, 3, 2};

	for (size_t i = 0; i < TP_COUNT(networks); i++) {
		struct tp_lesson lesson = {.prefix = {{networks[i] << 24, TP_IPV4}, 8},
					   .origin = "bgp"};

		assert_int_equal(
			tp_routing_learn(pipeline, router, &lesson, firewall_patience(firewall)),
			i != 2);
	}
	assert_int_equal(tp_routing_facts(pipeline, router).refused, 1);
}

static void a_vlan_that_changes_hands_brings_no_session_along(UNUSED void **state)
{
	const char *acme = tenant("acme", ACME, "", ANYTHING, false);
	struct firewall *firewall =
		start(with(acme, tenant("zeta", ZETA, "", ANYTHING, false), ""));

	assert_fate(ask(firewall, ACME, 1), TP_PASS);
	assert_fate(ask(firewall, ZETA, 1), TP_PASS);
	assert_int_equal(firewall_commit(firewall, with(tenant("newco", ZETA, "", ANYTHING, false),
							acme, "")),
			 1);
	assert_int_equal(tp_tenant_facts(firewall->pipeline, 0).opened, 0);
	assert_int_equal(tp_tenant_facts(firewall->pipeline, 1).sessions, 1);
}

#define PROVIDER(policies) \
	", 'interfaces': {'acme': {'link': 'acme', 'zone': 'dmz', 'addresses': " \
	"['100.64.0.1/30']}}," \
	"'policies': [" policies "]"

static void traffic_over_a_link_must_pass_both_sides(UNUSED void **state)
{
	const char *open = tenant("acme", ACME, "", ANYTHING, true),
		   *zeta = tenant("zeta", ZETA, "", "", true);
	struct firewall *firewall = start(with(open, zeta, PROVIDER(ANYTHING)));
	struct packet asked = udp(client, servers[TP_IPV4]);
	struct packet outside = readdressed(asked, end_at("100.64.0.2", client.port), asked.to);

	for (unsigned i = 0; i < 2; i++) {
		assert_fate(station_routes(firewall, host_on(LEFT, ACME), asked), TP_PASS);
		assert_true(has_sent_only(firewall, one_hop_on(one_hop_on(outside))));
		assert_fate(send_packet(firewall, answer_to(outside)), TP_PASS);
		assert_true(station_has_got(firewall, host_on(LEFT, ACME),
					    firewall->ports.macs[LEFT].bytes,
					    build(one_hop_on(one_hop_on(answer_to(asked))))));
	}
	assert_in_range(totals_of(firewall).express, 4, 6);
	assert_int_equal(session_count(firewall), 2);
	assert_fate(station_routes(firewall, host_on(LEFT, ZETA), asked), TP_DROP_NO_ROUTE);

	assert_int_equal(firewall_commit(firewall, with(zeta, open, PROVIDER(""))), 1);
	assert_fate(station_routes(firewall, host_on(LEFT, ACME), asked), TP_DROP_POLICY_DENY);
	firewall_commit(firewall,
			with(tenant("acme", ACME, "", "", true), zeta, PROVIDER(ANYTHING)));
	assert_fate(station_routes(firewall, host_on(LEFT, ACME), asked), TP_DROP_POLICY_DENY);
	assert_int_equal(session_count(firewall), 0);
}

static void a_full_loop_drops_and_counts(UNUSED void **state)
{
	struct firewall *firewall = firewall_start_with(
		(struct setup){.has_own_links = true, .has_all_buffers = true}, "%s",
		with(tenant("acme", ACME, "", ANYTHING, true), tenant("zeta", ZETA, "", "", false),
		     PROVIDER(ANYTHING)));
	struct datagram datagram = build(udp(client, servers[TP_IPV4]));

	station_sends(firewall, host_on(LEFT, ACME), firewall->ports.macs[LEFT].bytes, datagram);
	for (unsigned i = 0; i <= TP_LOOP_ROOM; i++) {
		struct rte_mbuf *mbuf = station_frame(firewall, host_on(LEFT, ACME),
						      firewall->ports.macs[LEFT].bytes, &datagram);

		tp_express_receive(firewall->pipeline->express[0], LEFT, &mbuf, 1);
	}
	firewall_settle(firewall);
	assert_only_drops(firewall, TP_DROP_TRANSMIT_FULL, 1);
	assert_int_equal(firewall->frame_count, 1 + TP_LOOP_ROOM);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIREWALL_TEST(equal_addresses_share_no_session_policy_or_event),
		FIREWALL_TEST(quotas_hold_one_tenant_and_not_the_other),
		FIREWALL_TEST(a_tenants_routers_learn_only_their_quota),
		FIREWALL_TEST(a_vlan_that_changes_hands_brings_no_session_along),
		FIREWALL_TEST(traffic_over_a_link_must_pass_both_sides),
		FIREWALL_TEST(a_full_loop_drops_and_counts),
	};

	return cmocka_run_group_tests(tests, start_eal, NULL);
}
