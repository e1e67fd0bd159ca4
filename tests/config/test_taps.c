/* The names of taps and of their namespaces. */
#include "base/heap.h"
#include "fixture.h"

#include <stdlib.h>

#define LOOPBACK(zone, tap) \
	"{'loopback': true, 'zone': '" zone "', 'addresses': ['10.9.9.9/32'], 'tap': " tap "}"
#define IN_ROUTER(router) \
	"'routers': {'" router "': {}}, 'zones': {'z': {'router': '" router "'}}," \
	"'interfaces': {'self0': " LOOPBACK("z", "true") "}"
#define TENANT(name) \
	"'tenants': {'" name "': {'quota': {'taps': 1}, 'config': {'zones': {'z': {}}," \
	"'interfaces': {'self0': " LOOPBACK("z", "true") "}}}}"

static void assert_last_tap(const char *keys, const char *name, const char *namespace)
{
	struct tp_config *config = load_document(document_with(keys));
	const struct tp_tap_config *tap = &config->interfaces[config->interface_count - 1].tap;

	assert_string_equal(tap->name, name);
	assert_string_equal(tap->namespace, namespace);
	tp_config_free(config);
}

static void each_router_has_a_namespace_of_its_own(void **state UNUSED)
{
	assert_last_tap("'interfaces': {'a': " LOOPBACK("trust", "'fifteen-bytes.1'") "}",
			"fifteen-bytes.1", "turnpike");
	assert_last_tap(IN_ROUTER("acme"), "self0", "turnpike.acme");
	assert_last_tap(IN_ROUTER("acme") ", 'host': {'namespaces': 'fw'}, " TENANT("acme"),
			"self0", "fw.acme.default");
}

static void no_name_reaches_another_namespace_or_folder(void **state UNUSED)
{
	assert_only_problem(problems_of(document_with(IN_ROUTER("acme.default"))),
			    "interfaces.self0.tap", "the router \"acme.default\"");
	assert_only_problem(problems_of(document_with(TENANT("a.b"))), "tenants.a.b",
			    "letters and digits");
	assert_only_problem(
		problems_of(document_with("'tenants': {'t': {'config': {'zones': {'z': {}},"
					  "'interfaces': {'a': " LOOPBACK("z", "true") "}}}}")),
		"tenants.t.config.interfaces", "the quota is 0");
	assert_only_problem(problems_of(document_with("'host': {'namespaces': '../x'}")),
			    "host.namespaces", "letters and digits");
}

static void a_tap_has_a_name_that_linux_takes(void **state UNUSED)
{
	static const char *const cases[][2] = {
		{"sixteen-bytes.16", "at most 15 bytes"},
		{"tap%d", "letters and digits"},
		{"..", "letters and digits"},
		{"lo", "for itself"},
	};

	for (size_t i = 0; i < TP_COUNT(cases); i++) {
		char *keys = tp_format("'interfaces': {'a': " LOOPBACK("trust", "'%s'") "}",
				       cases[i][0]);

		assert_only_problem(problems_of(document_with(keys)), "interfaces.a.tap",
				    cases[i][1]);
		free(keys);
	}
	assert_only_problem(
		problems_of(document_with("'interfaces': {'a': " LOOPBACK(
			"trust", "true") ","
					 "'b': {'port': 'p0', 'zone': 'dmz', 'tap': 'a'}}")),
		"interfaces.b.tap", "the tap a");
}

static void members_of_bridges_and_mirrors_have_none(void **state UNUSED)
{
	assert_only_problem(
		problems_of(document_with(
			"'bridges': {'br': {}}, 'interfaces': {"
			"'a': {'port': 'p0', 'bridge': 'br', 'zone': 'trust', 'tap': true},"
			"'b': {'port': 'p1', 'bridge': 'br', 'zone': 'dmz'}}")),
		"interfaces.a.tap", "a member of a bridge");
	assert_only_problem(
		problems_of(document_with(
			"'ports': {'p0': {'device': 'net_null0', 'mirror': true}},"
			"'interfaces': {'a': {'port': 'p0', 'zone': 'dmz', 'tap': true}}")),
		"interfaces.a.tap", "a mirror");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_router_has_a_namespace_of_its_own),
		cmocka_unit_test(no_name_reaches_another_namespace_or_folder),
		cmocka_unit_test(a_tap_has_a_name_that_linux_takes),
		cmocka_unit_test(members_of_bridges_and_mirrors_have_none),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
