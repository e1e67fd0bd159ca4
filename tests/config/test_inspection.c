/* What the configuration says of policies that look for intrusions, and of mirrors. */
#include "config/warnings.h"
#include "fixture.h"

#include <string.h>

#define RULES "'ips': {'rules': ['a.rules']}"
#define DEFAULT_ROUTE "'routes': [{'prefix': '0.0.0.0/0', 'via': '203.0.113.2'}]"
#define POLICY(keys) "'policies': [{'name': 'web', 'action': 'permit', " keys "}]"
#define MIRROR(keys) \
	"'ports': {'p0': {'device': 'net_null0'}, 'p1': {'device': 'net_null1', 'mirror': true}}," \
	"'interfaces': {'lan': {'port': 'p0', 'zone': 'trust', 'addresses': ['10.0.0.1/24']}," \
	"               'tap': {'port': 'p1', " keys "}}"

static void assert_refused(const char *keys, const char *place, const char *words)
{
	assert_only_problem(problems_of(document_with(keys)), place, words);
}

static void blocking_fails_closed_unless_told_otherwise(UNUSED void **state)
{
	static const struct {
		const char *keys;
		bool fails_closed;
	} cases[] = {
		{RULES "," POLICY("'ips': {'mode': 'block'}"), true},
		{RULES "," POLICY("'ips': {'mode': 'alert'}"), false},
		{RULES "," POLICY("'ips': {'mode': 'block', 'fail': 'open'}"), false},
		{RULES "," POLICY("'ips': {'mode': 'alert', 'fail': 'closed'}"), true},
	};

	for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++) {
		struct tp_config *config = load_document(document_with(cases[i].keys));

		assert_int_equal(config->policies[0].ips.fails_closed, cases[i].fails_closed);
		assert_int_equal(config->policies[0].ips.depth, 1 << 20);
		tp_config_free(config);
	}
}

static void inspection_needs_rules_and_traffic(UNUSED void **state)
{
	assert_refused(POLICY("'ips': {'mode': 'block'}"), "policies[0].ips", "no rules");
	assert_refused(RULES ", 'policies': [{'name': 'web', 'action': 'deny', "
			     "'ips': {'mode': 'alert'}}]",
		       "policies[0].ips", "permits");
}

static void a_mirror_is_kept_apart_from_forwarding(UNUSED void **state)
{
	tp_config_free(load_document(document_with(MIRROR("'zone': 'dmz'"))));
	assert_refused(MIRROR("'zone': 'trust'"), "interfaces.tap", "share its zone with \"lan\"");
	assert_refused(MIRROR("'zone': 'dmz', 'addresses': ['10.9.0.1/24']"), "interfaces.tap",
		       "no addresses");
}

static bool warns(const char *keys)
{
	json_t *document = document_with(keys);
	json_t *warnings = tp_config_warnings(document, "/nonexistent", false);
	bool has_any = warnings != NULL;

	if (has_any)
		assert_non_null(strstr(json_string_value(json_array_get(warnings, 0)),
				       "policy web admits traffic from outside"));
	json_decref(warnings);
	json_decref(document);
	return has_any;
}

static void a_depth_is_warned_of_for_traffic_from_outside(UNUSED void **state)
{
#define WITH(keys) RULES "," DEFAULT_ROUTE "," POLICY(keys)
	assert_true(warns(WITH("'from': ['untrust'], 'ips': {'mode': 'block'}")));
	assert_true(warns(WITH("'ips': {'mode': 'alert'}")));
	assert_false(warns(WITH("'from': ['trust'], 'ips': {'mode': 'block'}")));
	assert_false(warns(WITH("'ips': {'mode': 'block', 'depth': 'unlimited'}")));
	assert_false(warns(WITH("'ips': {'mode': 'block'}, 'disabled': true")));
#undef WITH
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(blocking_fails_closed_unless_told_otherwise),
		cmocka_unit_test(inspection_needs_rules_and_traffic),
		cmocka_unit_test(a_mirror_is_kept_apart_from_forwarding),
		cmocka_unit_test(a_depth_is_warned_of_for_traffic_from_outside),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
