/* Holds the manual and the example to the description. Runs at the top of the source tree. */
#include "base/heap.h"
#include "config/predefined.h"
#include "config/shape.h"
#include "fixture.h"

#include <stdlib.h>
#include <string.h>

static char *read_manual(void)
{
	FILE *file = fopen("docs/configuration.md", "r");
	char *text = NULL;
	size_t capacity = 0;

	assert_non_null(file);
	assert_true(getdelim(&text, &capacity, '\0', file) > 0);
	fclose(file);
	return text;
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

static json_t *read_example(void)
{
	struct tp_problems problems = {0};
	json_t *document = tp_config_read_file("conf/example.json", &problems);

	assert_non_null(document);
	return document;
}

static void the_example_is_valid(void **state UNUSED)
{
	struct tp_config *config = load_document(read_example());

	assert_int_equal(config->interface_count, 3);
	tp_config_free(config);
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
	json_t *document = read_example();
	json_t *odd = parse_json("[null, true, -1, 4294967297, 0.5, '', 'any', '::/0', 'fe80::1%',"
				 " 'interface/', [], [[]], ['x'], [7], {}, {'match': 1}]");

	for (size_t i = 0; i < json_array_size(odd); i++)
		try_everywhere(document, document, json_array_get(odd, i));
	json_decref(odd);
	json_decref(document);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_manual_has_every_key_and_predefined_service),
		cmocka_unit_test(the_example_is_valid),
		cmocka_unit_test(any_value_in_any_place_is_survived),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
