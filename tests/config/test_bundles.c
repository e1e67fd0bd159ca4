/* The `bundle` key of a port. */
#include "base/heap.h"
#include "config/redact.h"
#include "fixture.h"

#include <stdlib.h>

#define TWO "'devices': ['3b:00.0', '3b:00.1']"

/* `port` is p1's keys, and `a` and `b` are what two members replace, if there are any. */
static json_t *document_of(const char *port, const char *a, const char *b)
{
	char *cluster = tp_format(
		",'cluster': {'name': 'edge', 'key': 'correct horse battery', 'members': {"
		" 'a': {'id': 1, 'addresses': ['198.19.255.1'], 'ports': {'p1': {%s}}},"
		" 'b': {'id': 2, 'addresses': ['198.19.255.2'], 'ports': {'p1': {%s}}}}}",
		a ?: "", b ?: "");
	char *keys = tp_format("'ports': {'p0': {'device': 'net_null0'}, 'p1': {%s}}%s", port,
			       a ? cluster : "");
	json_t *document = document_with(keys);

	free(cluster);
	free(keys);
	return document;
}

static void a_bundle_has_defaults(UNUSED void **state)
{
	struct tp_config *config = load_document(document_of("'bundle': {" TWO "}", NULL, NULL));
	const struct tp_port_config *port = &config->ports[1];

	assert_string_equal(port->device, "bundle of 3b:00.0, 3b:00.1");
	assert_int_equal(tp_port_link_count(port), 2);
	assert_true(port->bundle.mode == TP_BUNDLE_LACP && !port->bundle.is_fast);
	assert_int_equal(port->bundle.min_links, 1);
	tp_config_free(config);
}

static void mistakes_are_named(UNUSED void **state)
{
	static const char *const cases[][3] = {
		{"'bundle': {}", "ports.p1", "\"bundle/devices\" is required"},
		{"'device': 'net_null1', 'bundle': {" TWO "}", "ports.p1.device", "either"},
		{"'bundle': {'devices': ['net_null0']}", "ports.p1.bundle.devices[0]", "net_null0"},
		{"'bundle': {'devices': ['3b:00.0', '0000:3B:00.0']}", "ports.p1.bundle.devices[1]",
		 "0000:3b:00.0"},
		{"'bundle': {'min-links': 3, " TWO "}", "ports.p1.bundle.min-links", "only 2"},
		{"'bundle': {'mode': 'active-backup', 'lacp-rate': 'fast', " TWO "}",
		 "ports.p1.bundle.lacp-rate", "lacp"},
		{"'bundle': {'devices': ['net_af_xdp0,iface=eth0']}, 'xdp': {}", "ports.p1.xdp",
		 "af_xdp"},
	};

	for (size_t i = 0; i < TP_COUNT(cases); i++)
		assert_only_problem(problems_of(document_of(cases[i][0], NULL, NULL)), cases[i][1],
				    cases[i][2]);
}

static void links_count_against_the_number_of_ports(UNUSED void **state)
{
	json_t *document = document_of("'bundle': {" TWO "}", NULL, NULL);
	json_t *ports = json_object_get(document, "ports");

	while (json_object_size(ports) + 2 <= TP_MAX_PORTS) {
		char *name = tp_format("net_null%zu", json_object_size(ports));

		tp_config_free(load_document(json_deep_copy(document)));
		json_object_set_new(ports, name, json_pack("{ss}", "device", name));
		free(name);
	}
	assert_only_problem(problems_of(document), "ports", "33 ports and links");
}

static void a_member_replaces_keys_or_the_whole_bundle(UNUSED void **state)
{
	json_t *document = document_of("'bundle': {'min-links': 2}", "'bundle': {" TWO "}",
				       "'device': 'net_null1'");
	struct tp_problems problems = {0};
	struct tp_config *a = tp_config_for_member(document, "a", &problems);
	struct tp_config *b = tp_config_for_member(document, "b", &problems);

	assert_true(a->ports[1].bundle.count == 2 && a->ports[1].bundle.min_links == 2);
	assert_false(tp_port_is_bundle(&b->ports[1]));
	assert_string_equal(b->ports[1].device, "net_null1");
	tp_config_free(a);
	tp_config_free(b);
	tp_config_free(load_document(document));
	assert_only_problem(problems_of(document_of("'bundle': {}", "'bundle': {" TWO "}", "")),
			    "cluster.members.b.ports.p1", "\"bundle/devices\" is required");
}

static void secrets_of_links_are_hidden_and_missed(UNUSED void **state)
{
	json_t *document = document_of(
		"'bundle': {'devices': ['net_memif0,secret=hush', 'net_null1']}", NULL, NULL);

	assert_only_problem(problems_of(tp_redact(document)), "ports.p1.bundle.devices[0]",
			    "the secret was hidden");

	struct tp_config *config = load_document(document);
	json_t *phrase = json_string(config->ports[1].device);

	assert_json(json_pack("[o]", tp_redact(phrase)),
		    "['bundle of net_memif0," TP_REDACTED ", net_null1']");
	json_decref(phrase);
	tp_config_free(config);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_bundle_has_defaults),
		cmocka_unit_test(mistakes_are_named),
		cmocka_unit_test(links_count_against_the_number_of_ports),
		cmocka_unit_test(a_member_replaces_keys_or_the_whole_bundle),
		cmocka_unit_test(secrets_of_links_are_hidden_and_missed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
