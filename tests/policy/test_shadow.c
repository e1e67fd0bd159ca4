/* Which rules an earlier one leaves nothing for. */
#include "base/heap.h"
#include "config/fixture.h"
#include "policy/shadow.h"

#include <stdlib.h>

static const struct pair {
	const char *first, *second;
	bool covers;
} pairs[] = {
	{"", "'source': ['10.0.0.0/8'],", true},
	{"'source': ['10.0.0.0/8'],", "'source': ['10.1.0.0/16', '10.9.9.9'],", true},
	{"'source': ['10.0.0.0/8'],", "'source': ['10.1.0.0/16', '11.0.0.1'],", false},
	{"'source': ['10.0.0.0/8'],", "'source': ['10.0.0.0/8', '2001:db8::1'],", false},
	{"'source': ['any-ipv4'],", "'destination': ['192.0.2.1'],", true},
	{"'source': ['any-ipv4'],", "", false},
	{"'source-except': ['10.0.0.5'],", "'source': ['10.0.0.0/24'],", false},
	{"'source-except': ['10.0.0.5'],", "'source': ['10.0.1.0/24'],", true},
	{"'from': ['trust'],", "'from': ['trust', 'dmz'],", false},
	{"'from': ['trust', 'dmz'],", "'from': ['dmz'], 'to': ['untrust'],", true},
	{"'service': ['tcp/80-90'],", "'service': ['http'],", true},
	{"'service': ['http'],", "'service': ['tcp/80-90'],", false},
	{"'service': ['from-low'],", "'service': ['tcp/80'],", false},
	{"'service': ['tcp/80'],", "'service': ['from-low'],", true},
	{"'service': ['from-low'],", "'service': ['from-twenty'],", true},
	{"'service': ['from-twenty'],", "'service': ['from-low'],", false},
	{"", "'application': ['ssh'],", true},
	{"'application': ['ssh'],", "", false},
	{"'application': ['any'],", "", true},
	{"'application': ['category/remoteaccess'],", "'application': ['ssh', 'rdp'],", true},
	{"'application': ['ssh'],", "'application': ['ssh', 'rdp'],", false},
	{"'application': ['tls'],", "'application': ['youtube'],", false},
	{"'disabled': true,", "", false},
	{"", "'disabled': true,", false},
};

static size_t cover_of_last(const char *policies)
{
	char *keys =
		tp_format("'services': {'from-low': {'match': ['tcp/80'], 'source-port': '0-1023'},"
			  "             'from-twenty': {'match': ['tcp/80'], 'source-port': 20}},"
			  "'policies': [%s]",
			  policies);
	struct tp_config *config = load_document(document_with(keys));
	struct tp_classifier_rule *rules = tp_allocate(config->policy_count, sizeof(*rules));
	struct tp_classifier classifier;

	for (size_t i = 0; i < config->policy_count; i++) {
		const struct tp_rule_config *rule = &config->policies[i].rule;

		rules[i] = (struct tp_classifier_rule){&rule->match,
						       rule->disabled ? 0 : TP_ALL_FAMILIES};
	}
	tp_classifier_build(&classifier, rules, config->policy_count);

	size_t cover = tp_find_covering_rule(&classifier, config->policy_count - 1);

	tp_classifier_clear(&classifier);
	tp_config_free(config);
	free(keys);
	return cover;
}

static void a_rule_is_covered_only_if_every_field_is(UNUSED void **state)
{
	for (const struct pair *pair = pairs; pair < pairs + TP_COUNT(pairs); pair++) {
		char *policies = tp_format(
			"{%s 'name': 'a', 'action': 'deny'}, {%s 'name': 'b', 'action': 'permit'}",
			pair->first, pair->second);

		if (cover_of_last(policies) != (pair->covers ? 0 : 2))
			fail_msg("wrong for %s", policies);
		free(policies);
	}
}

static void a_rule_that_only_overlaps_is_passed_over(UNUSED void **state)
{
	assert_int_equal(
		cover_of_last("{'name': 'a', 'source': ['10.0.0.0/24'], 'action': 'deny'},"
			      "{'name': 'b', 'source': ['10.0.0.0/8'], 'action': 'deny'},"
			      "{'name': 'c', 'source': ['10.0.0.0/16'], 'action': 'deny'}"),
		1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_rule_is_covered_only_if_every_field_is),
		cmocka_unit_test(a_rule_that_only_overlaps_is_passed_over),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
