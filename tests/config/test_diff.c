#include "config/diff.h"
#include "config/path.h"
#include "dice.h"
#include "fixture.h"

#include <string.h>

enum {
	FEW = 12,
	MANY = 20000
};

static void assert_diff(const char *older, const char *newer, const char *expected)
{
	json_t *from = document_with(older), *to = document_with(newer);

	assert_json(tp_config_diff(from, to), expected);
	json_decref(from);
	json_decref(to);
}

static void changes_go_by_name(void **state UNUSED)
{
	assert_diff("", "", "[]");
	assert_diff("'policies': [{'name': 'a', 'to': ['x']}, {'name': 'b'}]",
		    "'policies': [{'name': 'c'}, {'name': 'a', 'to': ['y']}]",
		    "[{'op': 'remove', 'path': 'policies/b', 'old': {'name': 'b'}},"
		    " {'op': 'add', 'path': 'policies/c', 'new': {'name': 'c'}, 'before': 'a'},"
		    " {'op': 'replace', 'path': 'policies/a/to', 'old': ['x'], 'new': ['y']}]");
	assert_diff("'routes': [{'prefix': '::/0', 'via': 'a'}, {'prefix': '10.0.0.0/8'}]",
		    "'routes': [{'prefix': '10.0.0.0/8'}, {'prefix': '::/0', 'via': 'b'}]",
		    "[{'op': 'replace', 'path': 'routes/::/0/via', 'old': 'a', 'new': 'b'}]");
	assert_diff("'policies': []", "'policies': [{}]",
		    "[{'op': 'replace', 'path': 'policies', 'old': [], 'new': [{}]}]");
}

static const char *text_of(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key));
}

static void apply(json_t *document, const json_t *change)
{
	const char *op = text_of(change, "op"), *path = text_of(change, "path");
	struct tp_position position = {.before = text_of(change, "before")};
	json_t *value = json_object_get(change, "new");
	struct tp_problems problems = {0};

	if (strcmp(op, "remove") == 0)
		assert_true(tp_path_delete(document, path, &problems));
	else if (strcmp(op, "move") == 0)
		assert_true(tp_path_move(document, path, position, &problems));
	else if (position.before != NULL)
		assert_true(tp_path_insert(document, path, value, position, &problems));
	else
		assert_true(tp_path_set(document, path, value, &problems));
}

static json_t *rule(unsigned number)
{
	return json_pack("{so}", "name", json_sprintf("%u", number));
}

static json_t *roll_rules(const char *key, const char *choices)
{
	json_t *rules = json_array(), *values = parse_json(choices);
	unsigned order[FEW];

	roll_order(order, FEW);
	for (unsigned i = roll_below(FEW); i < FEW; i++) {
		json_t *entry = rule(order[i]), *value = json_array_get(values, roll_below(4));

		if (value != NULL)
			json_object_set(entry, key, value);
		json_array_append_new(rules, entry);
	}
	json_decref(values);
	return rules;
}

static json_t *roll_document(void)
{
	json_t *document = json_pack(
		"{so s{so} s[{so so}] s[{ss so}]}", "policies",
		roll_rules("source", "[['a'], ['a', 'b'], ['b', 'a']]"), "nat", "source",
		roll_rules("translate", "['off', {'pool': 'p'}, {'address': 'a', 'port': 1}]"),
		"routes", "prefix", json_sprintf("10.0.0.0/%u", 8 + roll_below(2)), "via",
		parse_json(roll_below(2) ? "'a'" : "['a', 'b']"), "neighbors", "address", "fe80::1",
		"interface", json_sprintf("if%u", roll_below(2)));

	if (roll_below(8) == 0)
		json_object_del(document, "nat");
	return document;
}

static void applying_the_changes_gives_the_new_document(void **state UNUSED)
{
	for (unsigned round = 0; round < 1000; round++) {
		json_t *from = roll_document(), *to = roll_document();
		json_t *changes = tp_config_diff(from, to);

		for (size_t i = 0; i < json_array_size(changes); i++)
			apply(from, json_array_get(changes, i));
		assert_true(json_equal(from, to));
		json_decref(changes);
		json_decref(from);
		json_decref(to);
	}
}

/* Between rules in rising order and the same in the order first, first + step, and so on. */
static size_t count_moves(unsigned first, unsigned step)
{
	json_t *from = parse_json("{'policies': []}"), *to = json_deep_copy(from);

	for (unsigned i = 0; i < MANY; i++) {
		json_array_append_new(json_object_get(from, "policies"), rule(i));
		json_array_append_new(json_object_get(to, "policies"),
				      rule((first + i * step) % MANY));
	}

	json_t *changes = tp_config_diff(from, to);
	size_t count = json_array_size(changes);

	json_decref(changes);
	json_decref(from);
	json_decref(to);
	return count;
}

static void as_few_rules_move_as_can(void **state UNUSED)
{
	assert_int_equal(count_moves(1, 1), 1);
	assert_int_equal(count_moves(MANY - 7, 1), 7);
	assert_int_equal(count_moves(MANY - 1, MANY - 1), MANY - 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(changes_go_by_name),
		cmocka_unit_test(applying_the_changes_gives_the_new_document),
		cmocka_unit_test(as_few_rules_move_as_can),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
