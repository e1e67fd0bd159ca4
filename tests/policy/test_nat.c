#include "config/fixture.h"
#include "policy/nat.h"

enum {
	LAN,
	WAN
};

static struct tp_config *config;
static struct tp_nat nat;

static void compile(const char *keys)
{
	config = load_document(document_with(keys));
	tp_nat_build(&nat, &config->nat);
}

static int tear_down(void **state UNUSED)
{
	tp_nat_clear(&nat);
	tp_config_free(config);
	return 0;
}

/* Translates a TCP flow to port 80 that enters by `ingress` and leaves by the other interface. */
static bool translate(unsigned ingress, const char *source, uint16_t port, const char *destination,
		      struct tp_translation *out)
{
	struct tp_interface egress;
	struct tp_query query = {&out->endpoints, IPPROTO_TCP, config->interfaces[ingress].zone,
				 .to_zone = config->interfaces[!ingress].zone};

	*out = (struct tp_translation){.endpoints = {.source_port = port, .destination_port = 80}};
	assert_true(tp_address_parse(source, &out->endpoints.source));
	assert_true(tp_address_parse(destination, &out->endpoints.destination));
	tp_interface_init(&egress, config, !ingress, (struct tp_mac){0});
	tp_nat_destination(&nat, &query, out);
	return tp_nat_source(&nat, &query, &egress, out);
}

static void assert_becomes(unsigned ingress, const char *source, const char *destination,
			   const char *expected)
{
	struct tp_translation out;
	const struct tp_endpoints *ends = &out.endpoints;
	char text[160];

	assert_true(translate(ingress, source, 5000, destination, &out));
	snprintf(text, sizeof(text), "%s %u > %s %u", tp_address_text(ends->source).text,
		 ends->source_port, tp_address_text(ends->destination).text,
		 ends->destination_port);
	assert_string_equal(text, expected);
}

static void a_static_rule_maps_both_ways_and_wins_over_other_rules(void **state UNUSED)
{
	compile("'nat': {'static': [{'name': 's', 'from': ['untrust'],"
		"  'external': '203.0.113.16/28', 'internal': '10.0.0.64/28'}],"
		" 'destination': [{'name': 'd', 'from': ['untrust'],"
		"  'translate': {'address': '10.0.0.9', 'port': 8080}}],"
		" 'source': [{'name': 'o', 'to': ['untrust'], 'translate': 'interface'}]}");
	assert_becomes(WAN, "192.0.2.1", "203.0.113.31", "192.0.2.1 5000 > 10.0.0.79 80");
	assert_becomes(WAN, "192.0.2.1", "203.0.113.32", "192.0.2.1 5000 > 10.0.0.9 8080");
	assert_becomes(LAN, "10.0.0.79", "192.0.2.1", "203.0.113.31 5000 > 192.0.2.1 80");
	assert_becomes(LAN, "10.0.0.80", "192.0.2.1", "203.0.113.1 5000 > 192.0.2.1 80");
}

static void exempt_flows_disabled_rules_and_other_families_are_passed_over(void **state UNUSED)
{
	compile("'nat': {'source': [{'name': 'a', 'disabled': true, 'translate': 'interface'},"
		" {'name': 'b', 'destination': ['192.0.2.2'], 'translate': 'off'},"
		" {'name': 'c', 'translate': {'address': '203.0.113.7'}}]}");
	assert_becomes(LAN, "10.0.0.5", "192.0.2.1", "203.0.113.7 5000 > 192.0.2.1 80");
	assert_becomes(LAN, "10.0.0.5", "192.0.2.2", "10.0.0.5 5000 > 192.0.2.2 80");
	assert_becomes(LAN, "2001:db8::5", "2001:db9::1", "2001:db8::5 5000 > 2001:db9::1 80");
}

static void a_covered_flow_fails_if_the_interface_has_no_address_for_it(void **state UNUSED)
{
	struct tp_translation out;

	compile("'nat': {'source': [{'name': 'o', 'translate': 'interface'}]}");
	assert_false(translate(LAN, "2001:db8::5", 5000, "2001:db9::1", &out));
}

static void clients_spread_over_a_pool_and_each_keeps_its_address(void **state UNUSED)
{
	unsigned clients[256] = {0};

	compile("'nat': {'pools': {'p': {'addresses': ['203.0.113.8/31', '203.0.113.20'],"
		"  'port-range': '2000-2099'}},"
		" 'source': [{'name': 'o', 'translate': {'pool': 'p'}}]}");
	for (unsigned i = 0; i < 300; i++) {
		struct tp_address_text client =
			tp_address_text((struct tp_address){0xa000000 + i, 0});
		struct tp_translation inside, outside;

		assert_true(translate(LAN, client.text, 2099, "192.0.2.1", &inside));
		assert_true(
			translate(LAN, client.text, (uint16_t)(2100 + i), "192.0.2.2", &outside));
		assert_true(tp_address_equal(inside.endpoints.source, outside.endpoints.source));
		assert_int_equal(inside.endpoints.source_port, 2099);
		assert_in_range(outside.endpoints.source_port, 2000, 2099);
		clients[(uint8_t)inside.endpoints.source.value]++;
	}
	assert_int_equal(clients[8] + clients[9] + clients[20], 300);
	assert_true(clients[8] > 70 && clients[9] > 70 && clients[20] > 70);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(a_static_rule_maps_both_ways_and_wins_over_other_rules,
					  tear_down),
		cmocka_unit_test_teardown(
			exempt_flows_disabled_rules_and_other_families_are_passed_over, tear_down),
		cmocka_unit_test_teardown(
			a_covered_flow_fails_if_the_interface_has_no_address_for_it, tear_down),
		cmocka_unit_test_teardown(clients_spread_over_a_pool_and_each_keeps_its_address,
					  tear_down),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
