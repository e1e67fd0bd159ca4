/* What tenants may not write, and how their parts of a document are addressed. */
#include "base/heap.h"
#include "config/bounds.h"
#include "config/diff.h"
#include "config/path.h"
#include "config/redact.h"
#include "config/tenant_part.h"
#include "config/warnings.h"
#include "fixture.h"

#include <stdlib.h>

#define ZONE "'zones': {'z': {}}"
#define ON(place) ZONE ", 'interfaces': {'i': {'zone': 'z', " place "}}"
#define POLICY(keys) "'policies': [{'name': 'p', 'action': 'permit', " keys "}]"

/* Tenant a has VLANs 10 to 19 of p0 and the link l. Tenant b has VLAN 20. */
static json_t *with_config(const char *own)
{
	char *keys = tp_format("'feeds': {'bad': {}}, 'addresses': {'office': ['10.9.0.0/16']},"
			       "'tenants': {'a': {'ports': {'p0': ['10-19']}, 'links': ['l'],"
			       "                  'quota': {'rules': 2}, 'config': {%s}},"
			       "            'b': {'ports': {'p0': [20]},"
			       "                  'config': {'zones': {'hidden': {}}}}}",
			       own);
	json_t *document = document_with(keys);

	free(keys);
	return document;
}

static struct tp_problems local_problems(json_t *document)
{
	struct tp_problems problems = problems_of(document);

	tp_tenant_localise(&problems, "a");
	return problems;
}

static void a_tenant_can_name_only_what_is_its_own(UNUSED void **state)
{
	static const char *const rows[][3] = {
		{ON("'port': 'p0', 'vlan': 20"), "interfaces.i", "not been given VLAN 20"},
		{ON("'port': 'p0', 'vlan': 21"), "interfaces.i", "not been given VLAN 21"},
		{ON("'port': 'p1'"), "interfaces.i", "not been given all of port"},
		{ON("'port': 'p9'"), "interfaces.i", "not been given all of port"},
		{ON("'link': 'm'"), "interfaces.i.link", "not been given the link"},
		{POLICY("'from': ['trust']"), "policies[0].from[0]", "trust"},
		{POLICY("'to': ['b/hidden']"), "policies[0].to[0]", "b/hidden"},
		{POLICY("'source': ['office']"), "policies[0].source[0]", "office"},
		{POLICY("'source': ['feed/bad']"), "policies[0].source[0]", "bad"},
		{"'routes': [{'prefix': '0.0.0.0/0', 'via': 'interface/lan'}]", "routes[0].via",
		 "lan"},
		{"'routes': [{'prefix': '0.0.0.0/0', 'via': 'router/b/default'}]", "routes[0].via",
		 "b/default"},
		{"'logging': {}", "logging", "logging"},
		{"'policies': [{'name': 'p', 'action': 'deny'}, {'name': 'p', 'action': 'deny'}]",
		 "policies[1].name", "used at policies[0].name"},
		{"'policies': [{'name': 'p', 'action': 'deny'}, {'name': 'q', 'action': 'deny'},"
		 "             {'name': 'r', 'action': 'deny'}]",
		 "", "the quota is 2"},
	};

	tp_config_free(load_document(with_config(ON("'port': 'p0', 'vlan': 19"))));
	for (size_t i = 0; i < TP_COUNT(rows); i++)
		assert_only_problem(local_problems(with_config(rows[i][0])), rows[i][1],
				    rows[i][2]);
}

static void nothing_is_given_twice(UNUSED void **state)
{
	static const char *const rows[][3] = {
		{"'a': {'ports': {'p0': ['5-9']}}, 'b': {'ports': {'p0': [9]}}",
		 "tenants.b.ports.p0[0]", "already has VLAN 9"},
		{"'a': {'ports': {'p0': ['9-5']}}", "tenants.a.ports.p0[0]", "not a range"},
		{"'a': {'ports': {'p7': [5]}}", "tenants.a.ports.p7", "p7"},
		{"'a': {'ports': {'p0': 'all'}}", "interfaces.lan", "given to tenant \"a\""},
		{"'a': {'links': ['l']}, 'b': {'links': ['l']}, 'c': {'links': ['l']}",
		 "tenants.c.links[0]", "two ends"},
		{"'a': {'event-log': 'x'}, 'b': {'event-log': 'x'}", "tenants.b.event-log",
		 "already used"},
		{"'a': {'event-log': 'events.jsonl'}", "tenants.a.event-log", "logging.file"},
		{"'a': {}, 'b': {'event-log': 'tenants/a/events.jsonl'}", "tenants.b.event-log",
		 "already used"},
		{"'..': {}", "tenants...", "name"},
		{"'a.config': {}", "tenants.a.config", "name"},
	};

	for (size_t i = 0; i < TP_COUNT(rows); i++) {
		char *keys = tp_format("'tenants': {%s}", rows[i][0]);

		assert_only_problem(problems_of(document_with(keys)), rows[i][1], rows[i][2]);
		free(keys);
	}
}

static json_t *with_many(const char *map, const char *value, unsigned count)
{
	json_t *document = with_config(ZONE), *entries = json_object();

	for (unsigned i = 0; i < count; i++) {
		char *name = tp_format("n%u", i);

		json_object_set_new(entries, name, parse_json(value));
		free(name);
	}
	json_object_set_new(tp_tenant_part_of(document, "a").config, map, entries);
	return document;
}

static void a_tenant_cannot_use_up_the_firewall(UNUSED void **state)
{
	static const char *const rows[][2] = {
		{"zones", "{}"},
		{"routers", "{}"},
		{"interfaces", "{'zone': 'z', 'loopback': true}"},
	};

	for (size_t i = 0; i < TP_COUNT(rows); i++) {
		tp_config_free(
			load_document(with_many(rows[i][0], rows[i][1], TP_MAX_TENANT_ZONES)));
		assert_only_problem(
			local_problems(with_many(rows[i][0], rows[i][1], TP_MAX_TENANT_ZONES + 1)),
			"", "a tenant's limit is 64");
	}
}

static void a_problem_elsewhere_tells_a_tenant_nothing(UNUSED void **state)
{
	json_t *document = document_with("'tenants': {'a': {}, 'ab': {'config': {'secret': 1}}}");

	assert_only_problem(local_problems(document), "", "a limit of the whole firewall");
}

static void paths_diffs_and_redaction_reach_into_tenants(UNUSED void **state)
{
	static const char path[] = "tenants/a/config/routers/red/routes/10.0.0.0/8";
	json_t *old = with_config("'routers': {'red': {'routes': []}}"), *new = json_copy(old);
	json_t *route = parse_json("{'via': 'discard'}");
	struct tp_problems problems = {0};

	assert_true(tp_path_set(new, path, route, &problems));
	assert_json(
		tp_path_get(new, "tenants/a/config/routers/red/routes/10.0.0.0/8/via", &problems),
		"'discard'");
	assert_json(tp_config_diff(old, new),
		    "[{'op': 'add', 'path': 'tenants/a/config/routers/red/routes/10.0.0.0/8',"
		    "  'new': {'prefix': '10.0.0.0/8', 'via': 'discard'}}]");
	assert_json(tp_tenant_diff(tp_tenant_part_of(new, "a").config,
				   tp_tenant_part_of(old, "a").config),
		    "[{'op': 'remove', 'path': 'routers/red/routes/10.0.0.0/8',"
		    "  'old': {'prefix': '10.0.0.0/8', 'via': 'discard'}}]");
	tp_config_free(load_document(tp_redact(new)));
	assert_true(tp_path_delete(new, path, &problems));
	assert_true(tp_path_delete(new, "tenants/a/ports/p0/10-19", &problems));
	assert_json(tp_path_get(new, "tenants/a/ports/p0", &problems), "[]");
	json_decref(route);
	json_decref(old);
	json_decref(new);
}

static void a_tenant_is_warned_of_its_own_policies(UNUSED void **state)
{
	json_t *document = with_config(
		"'zones': {'z': {}}, 'routes': [{'prefix': '0.0.0.0/0', 'via': '10.0.0.2'}],"
		"'interfaces': {'i': {'zone': 'z', 'link': 'l', 'addresses': ['10.0.0.1/24']}},"
		"'policies': [{'name': 'p', 'action': 'permit', 'ips': {'mode': 'block'}}]");

	json_object_set_new(document, "ips", parse_json("{'rules': ['x.rules']}"));
	tp_config_free(load_document(json_incref(document)));

	json_t *warnings = tp_tenant_warnings(document, "a");

	assert_int_equal(json_array_size(warnings), 1);
	assert_non_null(strstr(json_string_value(json_array_get(warnings, 0)), "policy p admits"));
	assert_null(tp_tenant_warnings(document, "b"));
	json_decref(warnings);
	json_decref(document);
}

#define WAITING(config) \
	"{'tenants': {'a': {'config': " config ", 'unconfirmed': {'until': 9, 'fallback': {}}}}}"
#define WAITING_AGAIN(config) \
	"{'tenants': {'a': {'config': " config \
	", 'unconfirmed': {'until': 20, 'fallback': {'x': 0}}}}}"
#define SETTLED(config) "{'tenants': {'a': {'config': " config "}}}"

static void a_deadline_undoes_only_what_is_still_unconfirmed(UNUSED void **state)
{
	static const struct {
		const char *old, *new, *result;
		bool is_rollback;
	} rows[] = {
		{WAITING("{'x': 1}"), WAITING("{'x': 1}"), WAITING("{'x': 1}"), false},
		{WAITING("{'x': 1}"), WAITING("{'x': 2}"), SETTLED("{'x': 2}"), false},
		{SETTLED("{'x': 1}"), WAITING("{'x': 1}"), SETTLED("{'x': 1}"), false},
		{SETTLED("{'x': 2}"), WAITING("{'x': 1}"), SETTLED("{'x': 1}"), false},
		{WAITING_AGAIN("{'x': 2}"), WAITING("{'x': 1}"), SETTLED("{'x': 1}"), false},
		{WAITING_AGAIN("{'x': 1}"), WAITING("{'x': 1}"), WAITING_AGAIN("{'x': 1}"), false},
		{WAITING("{'x': 1}"), WAITING("{'x': 1}"), WAITING("{'x': 1}"), true},
		{SETTLED("{'x': 1}"), WAITING("{'x': 1}"), SETTLED("{'x': 1}"), true},
		{SETTLED("{}"), WAITING("{'x': 1}"), WAITING("{'x': 1}"), true},
	};

	for (size_t i = 0; i < TP_COUNT(rows); i++) {
		json_t *old = parse_json(rows[i].old);

		assert_json(tp_tenant_end_waits(old, parse_json(rows[i].new), rows[i].is_rollback),
			    rows[i].result);
		json_decref(old);
	}
}

static json_t *with_vlans(const char *quota, unsigned count)
{
	char *keys = tp_format("'tenants': {'a': {'ports': {'p0': ['1-4094']}, 'quota': {%s},"
			       "                  'config': {" ZONE ", 'interfaces': {}}}}",
			       quota);
	json_t *document = document_with(keys);
	json_t *map = json_object_get(tp_tenant_part_of(document, "a").config, "interfaces");

	for (unsigned vlan = 1; vlan <= count; vlan++) {
		char *name = tp_format("v%u", vlan);

		json_object_set_new(
			map, name,
			json_pack("{ss ss si}", "zone", "z", "port", "p0", "vlan", vlan));
		free(name);
	}
	free(keys);
	return document;
}

static void interfaces_have_a_quota(UNUSED void **state)
{
	tp_config_free(load_document(with_vlans("", 256)));
	assert_only_problem(local_problems(with_vlans("", 257)), "", "the quota is 256");
	tp_config_free(load_document(with_vlans("'interfaces': 257", 257)));
}

#define MANAGED "'xdp': {'management': {'addresses': ['10.7.0.1']}}"
#define CLASH "'addresses': ['10.7.0.1/32']"
#define PORTS(keys) \
	"'ports': {'p0': {'device': 'net_af_xdp0,iface=eth0'" keys \
	"}, 'p1': {'device': 'net_null1'}," \
	"'p2': {'device': 'net_null2'}}"
#define BRIDGED(port) \
	"'zones': {'z': {}, 'y': {}}, 'bridges': {'b': {}}, 'interfaces': {" \
	"'g': {'zone': 'z', 'bridge': 'b', " CLASH "}," \
	"'m': {'zone': 'y', 'bridge': 'b', 'vlan': 5, 'port': 'p2'}," \
	"'n': {'zone': 'y', 'bridge': 'b', 'vlan': 5, 'port': '" port "'}}"

static json_t *with_xdp(const char *firewall, const char *own)
{
	char *keys = tp_format("%s, 'tenants': {'a': {'ports': {'p0': [5], 'p1': [5], 'p2': [5]}, "
			       "'config': {%s}}}",
			       firewall, own);
	json_t *document = document_with(keys);

	free(keys);
	return document;
}

static void xdp_shares_only_a_tenants_addresses_on_its_port(UNUSED void **state)
{
	static const char alone[] = PORTS("," MANAGED);
	static const char pair[] = PORTS(
		"") ", 'cluster': {'name': 'c', 'key': 'what only these two know', 'members': {"
		    "'a': {'id': 1, 'addresses': ['198.19.0.1']},"
		    "'b': {'id': 2, 'addresses': ['198.19.0.2'], 'ports': {'p0': {" MANAGED "}}}}}";
	static const char *const elsewhere[] = {ON("'port': 'p1', 'vlan': 5, " CLASH),
						ON("'loopback': true, " CLASH), BRIDGED("p1")};
	static const char *const here[] = {ON("'port': 'p0', 'vlan': 5, " CLASH), BRIDGED("p0")};

	for (size_t i = 0; i < TP_COUNT(elsewhere); i++) {
		tp_config_free(load_document(with_xdp(alone, elsewhere[i])));
		tp_config_free(load_document(with_xdp(pair, elsewhere[i])));
	}
	for (size_t i = 0; i < TP_COUNT(here); i++) {
		assert_only_problem(problems_of(with_xdp(alone, here[i])),
				    "ports.p0.xdp.management.addresses[0]", "must say");
		assert_only_problem(problems_of(with_xdp(pair, here[i])),
				    "cluster.members.b.ports.p0.xdp.management.addresses[0]",
				    "must say");
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_tenant_can_name_only_what_is_its_own),
		cmocka_unit_test(nothing_is_given_twice),
		cmocka_unit_test(a_tenant_cannot_use_up_the_firewall),
		cmocka_unit_test(a_problem_elsewhere_tells_a_tenant_nothing),
		cmocka_unit_test(paths_diffs_and_redaction_reach_into_tenants),
		cmocka_unit_test(a_tenant_is_warned_of_its_own_policies),
		cmocka_unit_test(a_deadline_undoes_only_what_is_still_unconfirmed),
		cmocka_unit_test(interfaces_have_a_quota),
		cmocka_unit_test(xdp_shares_only_a_tenants_addresses_on_its_port),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
