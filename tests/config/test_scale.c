/* Large documents, and documents just past each limit. */
#include "config/bounds.h"
#include "fixture.h"

#include <string.h>

static json_t *name_of(const char *stem, unsigned number)
{
	return json_sprintf("%s%u", stem, number);
}

/* No two touch, so each stays a range of its own. */
static json_t *lone_address(unsigned number)
{
	return json_sprintf("10.%u.%u.%u", number >> 15, number >> 7 & 255, number << 1 & 255);
}

static json_t *part(json_t *document, const char *key, json_t *value)
{
	json_object_set_new(document, key, value);
	return value;
}

static void define(json_t *map, json_t *name, json_t *value)
{
	json_object_set_new(map, json_string_value(name), value);
	json_decref(name);
}

static void add_policy(json_t *policies, const char *key, json_t *list)
{
	json_t *name = name_of("p", (unsigned)json_array_size(policies));

	json_array_append_new(policies,
			      json_pack("{so ss so}", "name", name, "action", "deny", key, list));
}

static json_t *document_with_big_object(void)
{
	json_t *document = document_with("'addresses': {}");
	json_t *big = part(json_object_get(document, "addresses"), "big", json_array());

	for (unsigned i = 0; i < 100000; i++)
		json_array_append_new(big, lone_address(i));
	return document;
}

static void many_policies_share_one_big_list(void **state UNUSED)
{
	json_t *document = document_with_big_object();
	json_t *policies = part(document, "policies", json_array());

	for (unsigned i = 0; i < 20000; i++)
		add_policy(policies, "source", json_pack("[ss]", "big", "192.0.2.1"));

	struct tp_config *config = load_document(document);
	const struct tp_address_set *set = config->policies[0].rule.match.source;

	assert_int_equal(set->of[TP_IPV4].count, 100001);
	assert_ptr_equal(config->policies[19999].rule.match.source, set);
	tp_config_free(config);
}

static void distinct_big_lists_run_into_the_range_limit(void **state UNUSED)
{
	json_t *document = document_with_big_object();
	json_t *policies = part(document, "policies", json_array());

	for (unsigned i = 0; i < 20000; i++)
		add_policy(policies, "source", json_pack("[so]", "big", lone_address(200000 + i)));
	assert_only_problem(problems_of(document), "policies[38].source", "4000000 ranges");
}

static void a_deep_chain_needs_no_stack(void **state UNUSED)
{
	enum {
		DEPTH = 200000
	};
	json_t *document = document_with("");
	json_t *addresses = part(document, "addresses", json_object());

	for (unsigned i = 0; i < DEPTH; i++)
		define(addresses, name_of("a", i), json_pack("[o]", name_of("a", i + 1)));
	define(addresses, name_of("a", DEPTH), json_pack("[s]", "192.0.2.1"));
	add_policy(part(document, "policies", json_array()), "source", json_pack("[s]", "a0"));

	struct tp_config *config = load_document(json_incref(document));
	assert_addresses(config->policies[0].rule.match.source, "192.0.2.1-192.0.2.1");
	tp_config_free(config);

	define(addresses, name_of("a", DEPTH), json_pack("[s]", "a0"));
	assert_only_problem(problems_of(document), "addresses.a200000[0]", "a cycle");
}

static void services_that_double_at_each_level_are_refused(void **state UNUSED)
{
	json_t *document = document_with("'services': {'s0': {'match': ['dns'], 'timeout': 1}}");

	for (unsigned i = 1; i < 60; i++)
		define(json_object_get(document, "services"), name_of("s", i),
		       json_pack("{s[oo]}", "match", name_of("s", i - 1), name_of("s", i - 1)));
	assert_only_problem(problems_of(document), "services.s20.match[1]", "4000000 ranges");
}

static void problems_past_the_limit_are_counted(void **state UNUSED)
{
	json_t *document = document_with("");
	json_t *addresses = part(document, "addresses", json_object());
	json_t *policies = part(document, "policies", json_array());

	for (unsigned i = 0; i < 20000; i++) {
		define(addresses, name_of("server", i), json_pack("[o]", lone_address(i)));
		add_policy(policies, "source", json_pack("[o]", name_of("sever", i)));
	}

	struct tp_problems problems = problems_of(document);
	assert_int_equal(problems.count, TP_MAX_PROBLEMS + 1);
	assert_non_null(strstr(problems.items[7].message, "did you mean \"server7\"?"));
	assert_string_equal(problems.items[99].message, "unknown address \"sever99\"");
	assert_string_equal(problems.items[TP_MAX_PROBLEMS].message, "and 19900 more");
	tp_problems_clear(&problems);
}

static void one_rule_too_many_is_refused_unread(void **state UNUSED)
{
	json_t *document = document_with("");
	json_t *policies = part(document, "policies", json_array());

	for (unsigned i = 0; i <= TP_MAX_RULES; i++)
		json_array_append(policies, json_null());
	assert_only_problem(problems_of(document), "policies",
			    "200001 entries; the limit is 200000");
}

static void cores_are_counted_across_both_lists(void **state UNUSED)
{
	json_t *document = document_with("'dataplane': {'slow-cpus': [0, 100]}");
	json_t *express =
		part(json_object_get(document, "dataplane"), "express-cpus", json_array());

	for (int cpu = 0; cpu < TP_MAX_CORES; cpu++)
		json_array_append_new(express, json_integer(cpu));
	assert_only_problem(problems_of(document), "dataplane", "65 CPUs; the limit is 64");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(many_policies_share_one_big_list),
		cmocka_unit_test(distinct_big_lists_run_into_the_range_limit),
		cmocka_unit_test(a_deep_chain_needs_no_stack),
		cmocka_unit_test(services_that_double_at_each_level_are_refused),
		cmocka_unit_test(problems_past_the_limit_are_counted),
		cmocka_unit_test(one_rule_too_many_is_refused_unread),
		cmocka_unit_test(cores_are_counted_across_both_lists),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
