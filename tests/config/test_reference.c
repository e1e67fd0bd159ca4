/* Holds the manual, the schema and the examples to the description. Runs at the top of the source
 * tree. */
#include "base/heap.h"
#include "config/bounds.h"
#include "config/predefined.h"
#include "config/redact.h"
#include "config/schema.h"
#include "config/shape.h"
#include "fixture.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>

/* The pages that have tables of keys. */
static char *read_manual(void)
{
	static const char *const pages[] = {
		"docs/configuration.md", "docs/routing.md",   "docs/bridges.md", "docs/bundles.md",
		"docs/host.md",          "docs/tenants.md",   "docs/ipsec.md",   "docs/ike.md",
		"docs/schedules.md",     "docs/bandwidth.md", "docs/users.md",   "docs/console.md"};
	char *manual = tp_allocate(1, 1);

	for (size_t i = 0; i < TP_COUNT(pages); i++) {
		FILE *file = fopen(pages[i], "r");
		char *text = NULL, *before = manual;
		size_t capacity = 0;

		assert_non_null(file);
		assert_true(getdelim(&text, &capacity, '\0', file) > 0);
		fclose(file);
		manual = tp_format("%s%s", before, text);
		free(before);
		free(text);
	}
	return manual;
}

static void assert_mentioned(const char *manual, const char *word)
{
	char *quoted = tp_format("`%s`", word);

	if (strstr(manual, quoted) == NULL)
		fail_msg("the manual does not mention %s", quoted);
	free(quoted);
}

static void assert_documented(const char *manual, const struct tp_shape *shape)
{
	for (const struct tp_field *field = shape->fields; field && field->key; field++) {
		assert_mentioned(manual, field->key);
		assert_true(strlen(field->help) > 0);
		assert_documented(manual, field->shape);
	}
	for (const struct tp_choice *choice = shape->choices; choice && choice->word; choice++)
		assert_mentioned(manual, choice->word);
	for (const struct tp_shape *const *each = shape->alternatives; each && *each; each++)
		assert_documented(manual, *each);
	if (shape->item != NULL)
		assert_documented(manual, shape->item);
}

static void the_manual_has_every_key_and_predefined_service(void **state UNUSED)
{
	char *manual = read_manual();
	json_t *services = tp_predefined_services(), *unused;
	const char *name;

	assert_documented(manual, &tp_config_shape);
	json_object_foreach (services, name, unused)
		assert_mentioned(manual, name);
	json_decref(services);
	free(manual);
}

static json_t *read_example(const char *path)
{
	struct tp_problems problems = {0};
	json_t *document = tp_config_read_file(path, &problems);

	assert_non_null(document);
	return document;
}

static void every_example_is_valid(void **state UNUSED)
{
	glob_t files;

	assert_int_equal(glob("conf/*.json", 0, NULL, &files), 0);
	for (size_t i = 0; i < files.gl_pathc; i++) {
		struct tp_problems problems = {0};

		tp_config_free(load_document(tp_config_read_file(files.gl_pathv[i], &problems)));
	}
	globfree(&files);
}

static json_t *property(json_t *schema, const char *key)
{
	return json_object_get(json_object_get(schema, "properties"), key);
}

static void the_schema_has_help_ranges_choices_and_defaults(void **state UNUSED)
{
	json_t *schema = tp_config_schema();
	json_t *logging = property(schema, "logging"), *syslog = property(logging, "syslog");

	assert_json(json_incref(json_object_get(schema, "required")), "['version']");
	assert_true(json_is_false(json_object_get(syslog, "additionalProperties")));
	assert_json(json_incref(property(syslog, "transport")),
		    "{'description': 'How messages travel.', 'type': 'string',"
		    " 'enum': ['udp', 'tcp'], 'default': 'udp'}");
	assert_json(json_incref(property(property(schema, "metrics"), "port")),
		    "{'description': 'The TCP port to listen on.', 'type': 'integer',"
		    " 'minimum': 1, 'maximum': 65535}");
	assert_json(json_incref(json_object_get(property(logging, "file"), "default")),
		    "'events.jsonl'");
	json_decref(schema);
}

static void the_keys_of_the_daemon_are_checked(void **state UNUSED)
{
	tp_config_free(load_document(document_with(
		"'$schema': 's.json', 'logging': {'file': false, 'syslog': {'address': '::1'}},"
		"'metrics': {'port': 9100}, 'management': {'admin-group': 'wheel'}")));
	assert_only_problem(problems_of(document_with("'logging': {'file': true}")), "logging.file",
			    "not true");
	assert_only_problem(problems_of(document_with("'logging': {'syslog': {'address': 'log'}}")),
			    "logging.syslog.address", "not an IP address");
	assert_only_problem(problems_of(document_with("'metrics': {'address': 'me', 'port': 1}")),
			    "metrics.address", "not an IP address");
	assert_only_problem(problems_of(document_with("'metrics': {}")), "metrics", "required");
}

static void one_pool_too_many_is_refused(void **state UNUSED)
{
	json_t *document = document_with("'nat': {'pools': {}}");
	json_t *pools = json_object_get(json_object_get(document, "nat"), "pools");
	json_t *pool = parse_json("{'addresses': ['192.0.2.1']}");

	for (unsigned i = 0; i <= TP_MAX_POOLS; i++) {
		char *name = tp_format("pool%u", i);

		json_object_set(pools, name, pool);
		free(name);
	}
	json_decref(pool);
	assert_only_problem(problems_of(document), "nat.pools", "the limit is 65534");
}

static void secrets_are_hidden_and_cannot_be_committed_so(void **state UNUSED)
{
	json_t *document =
		document_with("'ports': {'p0': {'device': 'net_memif0,secret=[a,b],id=1'},"
			      " 'p1': {'device': 'net_memif1,secret=c,secret=d'}}");
	json_t *hidden = tp_redact(document), *ports = json_object_get(hidden, "ports");

	assert_json(json_incref(ports),
		    "{'p0': {'device': 'net_memif0,secret=<redacted>,id=1'},"
		    " 'p1': {'device': 'net_memif1,secret=<redacted>,secret=<redacted>'}}");
	tp_config_free(load_document(document));
	json_object_set_new(ports, "p1", parse_json("{'device': 'net_null1'}"));
	assert_only_problem(problems_of(hidden), "ports.p0.device", "the secret was hidden");
}

static void assert_loads_or_explains(json_t *document)
{
	struct tp_problems problems = {0};
	struct tp_config *config = tp_config_from_json(document, &problems);

	assert_true((config == NULL) == (problems.count > 0));
	tp_config_free(config);
	tp_problems_clear(&problems);
}

/* Puts `odd` in the place of each value below `parent` in turn. */
static void try_everywhere(json_t *document, json_t *parent, json_t *odd)
{
	const char *key;
	json_t *value;
	size_t index;

	json_object_foreach (parent, key, value) {
		json_incref(value);
		json_object_set(parent, key, odd);
		assert_loads_or_explains(document);
		json_object_set_new(parent, key, value);
		try_everywhere(document, value, odd);
	}
	json_array_foreach (parent, index, value) {
		json_incref(value);
		json_array_set(parent, index, odd);
		assert_loads_or_explains(document);
		json_array_set_new(parent, index, value);
		try_everywhere(document, value, odd);
	}
}

static void any_value_in_any_place_is_survived(void **state UNUSED)
{
	json_t *document = read_example("conf/example.json"),
	       *pair = read_example("conf/pair.json");
	json_t *odd = parse_json("[null, true, -1, 4294967297, 0.5, '', 'any', '::/0', 'fe80::1%',"
				 " 'interface/', [], [[]], ['x'], [7], {}, {'match': 1}]");

	for (size_t i = 0; i < json_array_size(odd); i++) {
		try_everywhere(document, document, json_array_get(odd, i));
		try_everywhere(pair, pair, json_array_get(odd, i));
	}
	json_decref(pair);
	json_decref(odd);
	json_decref(document);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_manual_has_every_key_and_predefined_service),
		cmocka_unit_test(every_example_is_valid),
		cmocka_unit_test(the_schema_has_help_ranges_choices_and_defaults),
		cmocka_unit_test(the_keys_of_the_daemon_are_checked),
		cmocka_unit_test(one_pool_too_many_is_refused),
		cmocka_unit_test(secrets_are_hidden_and_cannot_be_committed_so),
		cmocka_unit_test(any_value_in_any_place_is_survived),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
