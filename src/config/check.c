#include "config/check.h"

#include "base/limits.h"
#include "config/literal.h"
#include "config/nearest.h"
#include "config/report.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static const char *const shape_nouns[] = {
	[TP_SHAPE_BOOLEAN] = "true or false", [TP_SHAPE_INTEGER] = "a whole number",
	[TP_SHAPE_TEXT] = "a string",         [TP_SHAPE_NAME] = "a string",
	[TP_SHAPE_CHOICE] = "a string",       [TP_SHAPE_LIST] = "a list",
	[TP_SHAPE_MAP] = "an object",         [TP_SHAPE_RECORD] = "an object",
};

static const char *const value_nouns[] = {
	[JSON_OBJECT] = "an object",
	[JSON_ARRAY] = "a list",
	[JSON_STRING] = "a string",
	[JSON_INTEGER] = "a number",
	[JSON_REAL] = "a number with a point or an exponent",
	[JSON_TRUE] = "true",
	[JSON_FALSE] = "false",
	[JSON_NULL] = "null",
};

/* Words joined by "or". The description's own words always fit. */
struct options {
	char text[256];
};

static void add_option(struct options *options, const char *quote, const char *word)
{
	size_t used = strlen(options->text);

	snprintf(options->text + used, sizeof(options->text) - used, "%s%s%s%s",
		 used > 0 ? " or " : "", quote, word, quote);
}

static void add_shape(struct options *options, const struct tp_shape *shape)
{
	bool only_false = shape->kind == TP_SHAPE_BOOLEAN && shape->max == 0;

	if (shape->kind != TP_SHAPE_CHOICE) {
		add_option(options, "", only_false ? "false" : shape_nouns[shape->kind]);
		return;
	}
	for (const struct tp_choice *choice = shape->choices; choice->word != NULL; choice++)
		add_option(options, "\"", choice->word);
}

static void complain_of_type(const struct tp_node *node)
{
	const struct tp_shape *shape = node->shape;
	struct options expected = {0};

	if (shape->kind == TP_SHAPE_EITHER) {
		for (size_t i = 0; shape->alternatives[i] != NULL; i++)
			add_shape(&expected, shape->alternatives[i]);
	} else {
		add_shape(&expected, shape);
	}
	tp_complain(node, "expected %s, not %s", expected.text,
		    value_nouns[json_typeof(node->value)]);
}

static void complain_of_choice(const struct tp_node *node)
{
	struct tp_nearest search = tp_nearest_start(node, json_string_value(node->value));
	struct options expected = {0};

	for (const struct tp_choice *choice = node->shape->choices; choice->word != NULL; choice++)
		tp_nearest_consider(&search, choice->word);
	if (tp_nearest_is_close(&search)) {
		tp_nearest_complain(&search, "value");
		return;
	}
	add_shape(&expected, node->shape);
	tp_complain(node, "expected %s, not \"%s\"", expected.text, search.wrong);
}

static void complain_of_integer(const struct tp_node *node)
{
	int64_t min = node->shape->min, max = node->shape->max;
	int64_t value = json_integer_value(node->value);

	if (min == max)
		tp_complain(node, "must be %" PRId64 ", not %" PRId64, min, value);
	else
		tp_complain(node, "must be from %" PRId64 " to %" PRId64 ", not %" PRId64, min, max,
			    value);
}

/* No shape has a minimum size above one. */
static void complain_of_size(const struct tp_node *node, size_t size, const char *unit)
{
	if (size > 0)
		tp_complain(node, "has %zu %s; the limit is %" PRId64, size, unit,
			    node->shape->max);
	else if (node->shape->kind == TP_SHAPE_LIST)
		tp_complain(node, "an empty list is not allowed");
	else
		tp_complain(node, "must not be empty");
}

static void complain_of_misfit(const struct tp_node *node)
{
	if (!tp_shape_takes_type(node->shape, node->value))
		complain_of_type(node);
	else if (node->shape->kind == TP_SHAPE_CHOICE)
		complain_of_choice(node);
	else if (json_is_boolean(node->value))
		tp_complain(node, "can be false, but not true");
	else if (json_is_integer(node->value))
		complain_of_integer(node);
	else if (json_is_string(node->value))
		complain_of_size(node, json_string_length(node->value), "bytes");
	else if (json_is_array(node->value))
		complain_of_size(node, json_array_size(node->value), "entries");
	else
		complain_of_size(node, json_object_size(node->value), "entries");
}

static bool has_control_character(const char *text)
{
	for (const unsigned char *byte = (const unsigned char *)text; *byte != '\0'; byte++) {
		bool is_c1 = byte[0] == 0xc2 && byte[1] < 0xa0; /* U+0080 to U+009F. */

		if (*byte < ' ' || *byte == 0x7f || is_c1)
			return true;
	}
	return false;
}

static void check_name(const struct tp_node *node, const char *name)
{
	if (name[0] == '\0')
		tp_complain(node, "a name must not be empty");
	else if (strlen(name) >= TP_NAME_SIZE)
		tp_complain(node, "a name has at most %d bytes", TP_NAME_SIZE - 1);
	else if (has_control_character(name))
		tp_complain(node, "a name must not hold control characters");
	else if (strchr(name, '/') != NULL)
		tp_complain(node, "a name must not hold \"/\", which marks literals and kind/NAME");
	else if (tp_is_literal(name))
		tp_complain(node, "\"%s\" is a literal, so it cannot be a name", name);
}

static void complain_of_key(const struct tp_node *record, const char *key)
{
	struct tp_node place = {.parent = record, .key = key, .report = record->report};
	struct tp_nearest search = tp_nearest_start(&place, key);

	for (const struct tp_field *field = record->shape->fields; field->key != NULL; field++)
		tp_nearest_consider(&search, field->key);
	tp_nearest_complain(&search, "key");
}

/* The recursion goes only as deep as the description, whatever the document holds. */
static void check_record(const struct tp_node *record)
{
	const char *key;
	json_t *value;

	json_object_foreach (record->value, key, value) {
		if (tp_shape_field(record->shape, key) == NULL) {
			complain_of_key(record, key);
			continue;
		}

		struct tp_node child = tp_node_get(record, key);
		tp_check_shape(&child);
	}
	for (const struct tp_field *field = record->shape->fields; field->key != NULL; field++) {
		if (field->required && json_object_get(record->value, field->key) == NULL)
			tp_complain(record, "the key \"%s\" is required", field->key);
	}
}

static void check_items(const struct tp_node *collection)
{
	for (struct tp_node item = {0}; tp_node_next(collection, &item);) {
		if (item.key != NULL)
			check_name(&item, item.key);
		tp_check_shape(&item);
	}
}

void tp_check_shape(const struct tp_node *node)
{
	enum tp_shape_kind kind = node->shape->kind;

	if (!node->fits)
		complain_of_misfit(node);
	else if (kind == TP_SHAPE_NAME)
		check_name(node, tp_node_text(node));
	else if (kind == TP_SHAPE_RECORD)
		check_record(node);
	else if (kind == TP_SHAPE_LIST || kind == TP_SHAPE_MAP)
		check_items(node);
}
