#include "config/fixture.h"
#include "policy/nat_proxy.h"

enum {
	LAN,
	WAN
};

static void assert_proxied(unsigned interface, const char *keys, const char *expected)
{
	struct tp_config *config = load_document(document_with(keys));
	struct tp_address_set proxied = {0};

	tp_nat_proxied(config, &config->interfaces[interface], &proxied);
	tp_config_free(config);
	assert_addresses(&proxied, expected);
	for (unsigned family = 0; family < TP_FAMILIES; family++)
		tp_range_set_clear(&proxied.of[family]);
}

static void addresses_of_enabled_rules_are_answered_for_in_their_subnet(void **state UNUSED)
{
	const char *keys =
		"'nat': {'pools': {'p': {'addresses': ['203.0.113.8/31', '192.0.2.1']}},"
		" 'static': [{'name': 's', 'external': '203.0.113.20', 'internal': '10.0.0.20'}],"
		" 'destination': [{'name': 'd', 'destination': ['203.0.113.30'],"
		"  'translate': {'address': '10.0.0.30'}}],"
		" 'source': [{'name': 'a', 'disabled': true, 'translate': {'address': "
		"'203.0.113.40'}},"
		"  {'name': 'b', 'translate': {'pool': 'p'}}]}";

	assert_proxied(
		WAN, keys,
		"203.0.113.8-203.0.113.9 203.0.113.20-203.0.113.20 203.0.113.30-203.0.113.30");
	assert_proxied(LAN, keys, "");
}

static void a_rule_for_nearly_any_destination_claims_no_host(void **state UNUSED)
{
	assert_proxied(
		LAN,
		"'nat': {'destination': [{'name': 'd', 'from': ['trust'], 'service': ['dns'],"
		" 'destination-except': ['10.0.0.1', '10.0.0.53'],"
		" 'translate': {'address': '10.0.0.53'}}]}",
		"");
}

static void a_pool_that_leaves_the_subnet_is_answered_for_within_it(void **state UNUSED)
{
	assert_proxied(WAN,
		       "'nat': {'pools': {'p': {'addresses': ['203.0.113.250-203.0.114.9']}},"
		       " 'source': [{'name': 'o', 'translate': {'pool': 'p'}}]}",
		       "203.0.113.250-203.0.113.255");
}

static void addresses_written_beside_a_feed_are_answered_for(void **state UNUSED)
{
	assert_proxied(WAN,
		       "'feeds': {'a': {}}, 'nat': {'destination': ["
		       " {'name': 'd', 'destination': ['203.0.113.30', 'feed/a'],"
		       "  'translate': {'address': '10.0.0.30'}},"
		       " {'name': 'e', 'destination': ['203.0.113.40/31', 'feed/a'],"
		       "  'destination-except': ['203.0.113.41'],"
		       "  'translate': {'address': '10.0.0.40'}}]}",
		       "203.0.113.30-203.0.113.30 203.0.113.40-203.0.113.40");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(addresses_of_enabled_rules_are_answered_for_in_their_subnet),
		cmocka_unit_test(a_rule_for_nearly_any_destination_claims_no_host),
		cmocka_unit_test(a_pool_that_leaves_the_subnet_is_answered_for_within_it),
		cmocka_unit_test(addresses_written_beside_a_feed_are_answered_for),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
