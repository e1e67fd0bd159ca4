/* What a valid document becomes. */
#include "fixture.h"

static void defaults_are_filled_in(void **state UNUSED)
{
	static const uint32_t timeouts[TP_TIMEOUTS] = {20, 7440, 240, 10, 120, 30, 120};
	struct tp_config *config = load_document(parse_json("{'version': 1}"));

	assert_int_equal(config->dataplane.max_sessions, 262144);
	assert_int_equal(config->dataplane.express_cpus.count, 0);
	assert_false(config->dataplane.spin);
	assert_memory_equal(config->flow.timeouts_s, timeouts, sizeof(timeouts));
	assert_int_equal(config->flow.tcp_mss, 0);
	assert_int_equal(config->flow.icmp_errors_per_second, 1000);
	assert_string_equal(config->default_policy.rule.name, "default-policy");
	assert_int_equal(config->default_policy.action, TP_ACTION_DENY);
	assert_int_equal(config->default_policy.express, TP_EXPRESS_BOTH);
	tp_config_free(config);
}

static void settings_replace_defaults(void **state UNUSED)
{
	struct tp_config *config = load_document(document_with(
		"'dataplane': {'express-cpus': [3, 2], 'slow-cpus': [2], 'max-sessions': 1,"
		" 'idle': 'spin'},"
		"'flow': {'timeouts': {'udp': 5}, 'tcp-mss': 1360, 'icmp-errors-per-second': 0},"
		"'default-policy': {'action': 'reject', 'log': ['deny']}"));

	assert_int_equal(config->dataplane.express_cpus.count, 2);
	assert_int_equal(config->dataplane.express_cpus.cpus[0], 3);
	assert_int_equal(config->dataplane.slow_cpus.cpus[0], 2);
	assert_int_equal(config->dataplane.max_sessions, 1);
	assert_true(config->dataplane.spin);
	assert_int_equal(config->flow.timeouts_s[TP_TIMEOUT_UDP], 5);
	assert_int_equal(config->flow.timeouts_s[TP_TIMEOUT_ICMP], 30);
	assert_int_equal(config->flow.tcp_mss, 1360);
	assert_int_equal(config->flow.icmp_errors_per_second, 0);
	assert_int_equal(config->default_policy.action, TP_ACTION_REJECT);
	assert_int_equal(config->default_policy.log, TP_LOG_DENY);
	tp_config_free(config);
}

static void ports_have_link_settings(void **state UNUSED)
{
	struct tp_config *config = load_document(document_with(
		"'ports': {'p0': {'device': '01:00.0'},"
		" 'p1': {'device': '01:00.1', 'speed': '2.5g', 'fec': 'rs', 'flow-control': 'both',"
		"        'descriptors': 2048, 'disabled': true}}"));
	const struct tp_port_config *plain = &config->ports[0], *set = &config->ports[1];

	assert_true(plain->speed_mbps == 0 && plain->descriptors == 0 && !plain->disabled);
	assert_true(plain->fec == TP_FEC_AUTO && plain->flow_control == TP_PAUSE_OFF);
	assert_true(set->speed_mbps == 2500 && set->descriptors == 2048 && set->disabled);
	assert_true(set->fec == TP_FEC_RS && set->flow_control == TP_PAUSE_BOTH);
	tp_config_free(config);
}

static void interfaces_refer_to_ports_and_zones(void **state UNUSED)
{
	struct tp_config *config = load_document(
		document_with("'ports': {'a': {'device': '01:00.0'},"
			      " 'b': {'device': '01:00.1', 'mac': '02:00:00:00:00:0b'}},"
			      "'interfaces': {"
			      " 'plain': {'port': 'b', 'zone': 'trust', 'addresses': "
			      "['10.0.0.0/31', 'fe80::1/64']},"
			      " 'tagged': {'port': 'b', 'vlan': 7, 'zone': 'dmz', 'mtu': 9000, "
			      "'proxy-arp': false,"
			      "  'addresses': ['fe80::1/64']}}"));
	const struct tp_interface_config *plain = &config->interfaces[0], *tagged = plain + 1;

	assert_false(config->ports[0].has_mac);
	assert_true(config->ports[1].has_mac);
	assert_string_equal(tp_mac_text(config->ports[1].mac).text, "02:00:00:00:00:0b");
	assert_int_equal(config->zones[plain->zone].host_inbound, TP_HOST_PING);
	assert_string_equal(config->ports[plain->port].device, "01:00.1");
	assert_string_equal(tp_prefix_text(plain->addresses[1]).text, "fe80::1/64");
	assert_true(plain->vlan == 0 && plain->mtu == 1500 && plain->proxy_arp);
	assert_string_equal(config->zones[tagged->zone].name, "dmz");
	assert_true(tagged->vlan == 7 && tagged->mtu == 9000 && !tagged->proxy_arp);
	tp_config_free(config);
}

static void next_hops_find_their_interface(void **state UNUSED)
{
	struct tp_config *config = load_document(document_with(
		"'routes': [{'prefix': '0.0.0.0/0', 'via': ['203.0.113.2', '10.0.0.2']},"
		" {'prefix': '::/0', 'via': 'fe80::1%wan'},"
		" {'prefix': '10.0.0.0/8', 'via': 'discard'},"
		" {'prefix': '10.0.0.128/25', 'via': 'interface/wan'}],"
		"'neighbors': [{'interface': 'wan', 'address': 'fe80::1', 'mac': "
		"'02:00:00:00:00:09'}]"));
	const struct tp_route_config *routes = config->routes;

	assert_int_equal(routes[0].via_count, 2);
	assert_int_equal(routes[0].via[0].interface, 1);
	assert_int_equal(routes[0].via[1].interface, 0);
	assert_true(routes[1].via[0].has_gateway && routes[1].via[0].interface == 1);
	assert_string_equal(tp_address_text(routes[1].via[0].gateway).text, "fe80::1");
	assert_int_equal(routes[2].via_count, 0);
	assert_true(!routes[3].via[0].has_gateway && routes[3].via[0].interface == 1);
	assert_int_equal(config->neighbors[0].interface, 1);
	assert_int_equal(config->neighbors[0].mac.bytes[5], 9);
	tp_config_free(config);
}

static void policies_keep_their_order_and_options(void **state UNUSED)
{
	struct tp_config *config = load_document(document_with(
		"'policies': [{'name': 'first', 'from': ['dmz', 'trust'], 'to': ['dmz', 'any'],"
		" 'source': ['any'], 'service': ['any'], 'action': 'permit', 'express': "
		"'to-client',"
		" 'log': ['open', 'close'], 'relax': ['sequence'], 'description': ''},"
		" {'name': 'second', 'disabled': true, 'action': 'reject'}]"));
	const struct tp_policy_config *first = &config->policies[0], *second = first + 1;
	const struct tp_match_config *match = &first->rule.match;

	assert_true(tp_range_set_contains(match->from, 0) && tp_range_set_contains(match->from, 2));
	assert_false(tp_range_set_contains(match->from, 1));
	assert_true(!match->to && !match->source && !match->destination && !match->service);
	assert_int_equal(first->action, TP_ACTION_PERMIT);
	assert_int_equal(first->express, TP_EXPRESS_TO_CLIENT);
	assert_int_equal(first->log, TP_LOG_OPEN | TP_LOG_CLOSE);
	assert_int_equal(first->relax, TP_RELAX_SEQUENCE);
	assert_string_equal(second->rule.name, "second");
	assert_true(second->rule.disabled && !first->rule.disabled);
	assert_int_equal(second->express, TP_EXPRESS_BOTH);
	tp_config_free(config);
}

static void nat_has_every_form_of_translation(void **state UNUSED)
{
	struct tp_config *config = load_document(document_with(
		"'nat': {'pools': {'wide': {'addresses': ['100.64.0.0/16', '2001:db8:1::/112']},"
		"  'few': {'addresses': ['interface/wan'], 'port-range': '2000-2015'},"
		"  'whole': {'addresses': ['203.0.113.9'], 'port-translation': false}},"
		" 'static': [{'name': 'a', 'external': '203.0.113.16/28', 'internal': "
		"'10.0.0.32/28'}],"
		" 'destination': [{'name': 'a', 'translate': {'address': '10.0.0.8', 'port': 80}}],"
		" 'source': [{'name': 'a', 'translate': 'off'}, {'name': 'b', 'translate': "
		"'interface'},"
		"  {'name': 'c', 'translate': {'pool': 'few'}}]}"));
	const struct tp_nat_config *nat = &config->nat;

	assert_true(nat->pools[0].first_port == 1024 && nat->pools[0].last_port == 65535);
	assert_true(nat->pools[1].first_port == 2000 && nat->pools[1].last_port == 2015);
	assert_true(nat->pools[1].port_translation && !nat->pools[2].port_translation);
	assert_addresses(&nat->pools[1].addresses, "203.0.113.1-203.0.113.1");
	assert_string_equal(tp_prefix_text(nat->statics[0].internal).text, "10.0.0.32/28");
	assert_int_equal(nat->destinations[0].kind, TP_TRANSLATE_ADDRESS);
	assert_string_equal(tp_address_text(nat->destinations[0].address).text, "10.0.0.8");
	assert_int_equal(nat->destinations[0].port, 80);
	assert_int_equal(nat->sources[0].kind, TP_TRANSLATE_OFF);
	assert_int_equal(nat->sources[1].kind, TP_TRANSLATE_INTERFACE);
	assert_true(nat->sources[2].kind == TP_TRANSLATE_POOL && nat->sources[2].pool == 1);
	tp_config_free(config);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(defaults_are_filled_in),
		cmocka_unit_test(settings_replace_defaults),
		cmocka_unit_test(ports_have_link_settings),
		cmocka_unit_test(interfaces_refer_to_ports_and_zones),
		cmocka_unit_test(next_hops_find_their_interface),
		cmocka_unit_test(policies_keep_their_order_and_options),
		cmocka_unit_test(nat_has_every_form_of_translation),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
