#include "control/parameters.h"

#include <stdint.h>
#include <string.h>

#define KIND(name) (1U << JSON_##name)

static const struct {
	const char *words;
	unsigned kinds;
	json_int_t least, most; /* Of an integer. */
	const char *schema;
} types[] = {
	[TP_TYPE_TEXT] = {"text", KIND(STRING), 0, 0, "{\"type\": \"string\"}"},
	[TP_TYPE_FLAG] = {"true or false", KIND(TRUE) | KIND(FALSE), 0, 0,
			  "{\"type\": \"boolean\"}"},
	[TP_TYPE_NUMBER] = {"a whole number from 0", KIND(INTEGER), 0, INT64_MAX,
			    "{\"type\": \"integer\", \"minimum\": 0}"},
	[TP_TYPE_ORDINAL] = {"a whole number from 1 to 4294967295", KIND(INTEGER), 1, UINT32_MAX,
			     "{\"type\": \"integer\", \"minimum\": 1, \"maximum\": 4294967295}"},
	[TP_TYPE_TEXT_OR_NUMBER] = {"a name or a number", KIND(STRING) | KIND(INTEGER), 0,
				    INT64_MAX, "{\"type\": [\"string\", \"integer\"]}"},
	[TP_TYPE_OBJECT] = {"an object", KIND(OBJECT), 0, 0, "{\"type\": \"object\"}"},
	[TP_TYPE_LIST] = {"a list", KIND(ARRAY), 0, 0, "{\"type\": \"array\"}"},
	[TP_TYPE_ANY] = {"anything", ~0U, INT64_MIN, INT64_MAX, "{}"},
};

static bool has_type(const json_t *value, enum tp_parameter_type type)
{
	json_int_t number = json_integer_value(value);

	if (json_is_integer(value) && (number < types[type].least || number > types[type].most))
		return false;
	return types[type].kinds & (1U << json_typeof(value));
}

static bool is_listed(const struct tp_parameter *list, const char *name)
{
	for (; list && list->name; list++)
		if (strcmp(list->name, name) == 0)
			return true;
	return false;
}

static bool check_list(const struct tp_parameter *list, const json_t *given, struct tp_error *error)
{
	for (; list && list->name; list++) {
		const json_t *value = json_object_get(given, list->name);

		if (!value && list->is_required)
			return tp_fail(error, "the parameter \"%s\" is missing", list->name);
		if (value && !has_type(value, list->type))
			return tp_fail(error, "\"%s\" must be %s", list->name,
				       types[list->type].words);
	}
	return true;
}

bool tp_parameters_check(struct tp_parameters parameters, json_t *given, struct tp_error *error)
{
	for (void *at = json_object_iter(given); at; at = json_object_iter_next(given, at)) {
		const char *name = json_object_iter_key(at);

		if (!is_listed(parameters.own, name) && !is_listed(parameters.shared, name))
			return tp_fail(error, "there is no parameter \"%.100s\"", name);
	}
	return check_list(parameters.own, given, error) &&
	       check_list(parameters.shared, given, error);
}

static void describe_list(const struct tp_parameter *list, json_t *descriptors)
{
	for (; list && list->name; list++)
		json_array_append_new(descriptors,
				      json_pack("{ss ss sb so}", "name", list->name, "summary",
						list->summary, "required", list->is_required,
						"schema",
						json_loads(types[list->type].schema, 0, NULL)));
}

json_t *tp_parameters_describe(struct tp_parameters parameters)
{
	json_t *descriptors = json_array();

	describe_list(parameters.own, descriptors);
	describe_list(parameters.shared, descriptors);
	return descriptors;
}

const char *tp_text_parameter(const json_t *given, const char *name)
{
	return json_string_value(json_object_get(given, name));
}

unsigned tp_number_parameter(const json_t *given, const char *name, unsigned fallback)
{
	const json_t *value = json_object_get(given, name);

	return value ? (unsigned)json_integer_value(value) : fallback;
}
