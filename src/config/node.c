#include "config/node.h"

#include <assert.h>
#include <string.h>

bool tp_shape_takes_type(const struct tp_shape *shape, const json_t *value)
{
	switch (shape->kind) {
	case TP_SHAPE_BOOLEAN:
		return json_is_boolean(value);
	case TP_SHAPE_INTEGER:
		return json_is_integer(value);
	case TP_SHAPE_TEXT:
	case TP_SHAPE_NAME:
	case TP_SHAPE_CHOICE:
		/* C would read text with a zero byte in it as shorter than it is. */
		return json_is_string(value) &&
		       strlen(json_string_value(value)) == json_string_length(value);
	case TP_SHAPE_LIST:
		return json_is_array(value);
	case TP_SHAPE_MAP:
	case TP_SHAPE_RECORD:
		return json_is_object(value);
	default:
		return false;
	}
}

const struct tp_field *tp_shape_field(const struct tp_shape *record, const char *key)
{
	for (const struct tp_field *field = record->fields; field->key != NULL; field++) {
		if (strcmp(field->key, key) == 0)
			return field;
	}
	return NULL;
}

const struct tp_shape *tp_shape_member(const struct tp_shape *shape, const char *key)
{
	if (shape->kind != TP_SHAPE_RECORD)
		return shape->item;

	const struct tp_field *field = tp_shape_field(shape, key);
	return field != NULL ? field->shape : NULL;
}

static const struct tp_choice *find_choice(const struct tp_shape *shape, const json_t *value)
{
	for (const struct tp_choice *choice = shape->choices; choice->word != NULL; choice++) {
		if (strcmp(choice->word, json_string_value(value)) == 0)
			return choice;
	}
	return NULL;
}

static bool within(const struct tp_shape *shape, int64_t measure)
{
	return shape->min <= measure && measure <= shape->max;
}

static bool is_in_range(const struct tp_shape *shape, const json_t *value)
{
	switch (shape->kind) {
	case TP_SHAPE_BOOLEAN:
		return within(shape, json_is_true(value));
	case TP_SHAPE_INTEGER:
		return within(shape, json_integer_value(value));
	case TP_SHAPE_TEXT:
	case TP_SHAPE_NAME:
		return within(shape, (int64_t)json_string_length(value));
	case TP_SHAPE_CHOICE:
		return find_choice(shape, value) != NULL;
	case TP_SHAPE_LIST:
		return within(shape, (int64_t)json_array_size(value));
	case TP_SHAPE_MAP:
		return within(shape, (int64_t)json_object_size(value));
	default:
		return true;
	}
}

const struct tp_shape *tp_shape_for(const struct tp_shape *shape, const json_t *value)
{
	if (shape->kind != TP_SHAPE_EITHER)
		return shape;
	for (const struct tp_shape *const *each = shape->alternatives; *each != NULL; each++) {
		if (tp_shape_takes_type(*each, value))
			return *each;
	}
	return shape;
}

static struct tp_node with_value(struct tp_node node, const struct tp_shape *shape, json_t *value)
{
	node.value = value;
	node.shape = tp_shape_for(shape, value);
	node.fits = tp_shape_takes_type(node.shape, value) && is_in_range(node.shape, value);
	return node;
}

struct tp_node tp_node_root(json_t *document, struct tp_report *report)
{
	return with_value((struct tp_node){.report = report}, &tp_config_shape, document);
}

struct tp_node tp_node_get(const struct tp_node *record, const char *key)
{
	const struct tp_field *field = tp_shape_field(record->shape, key);
	struct tp_node child = {.parent = record, .key = key, .report = record->report};

	assert(field != NULL);
	return with_value(child, field->shape, json_object_get(record->value, key));
}

struct tp_node tp_node_prefer(const struct tp_node *own, const struct tp_node *shared,
			      const char *key)
{
	return tp_node_get(json_object_get(own->value, key) != NULL ? own : shared, key);
}

struct tp_node tp_node_named(const struct tp_node *map, const char *name)
{
	struct tp_node entry = {.parent = map, .key = name, .report = map->report};

	return with_value(entry, map->shape->item,
			  name != NULL ? json_object_get(map->value, name) : NULL);
}

size_t tp_node_count(const struct tp_node *collection)
{
	if (!collection->fits)
		return 0;
	if (collection->shape->kind == TP_SHAPE_LIST)
		return json_array_size(collection->value);
	if (collection->shape->kind == TP_SHAPE_MAP)
		return json_object_size(collection->value);
	return 1;
}

bool tp_node_next(const struct tp_node *collection, struct tp_node *item)
{
	const struct tp_shape *shape = collection->shape;
	json_t *values = collection->value;
	size_t index = item->value == NULL ? 0 : item->index + 1;
	struct tp_node next = {.parent = collection, .index = index, .report = collection->report};

	if (index >= tp_node_count(collection))
		return false;
	if (shape->kind == TP_SHAPE_LIST) {
		*item = with_value(next, shape->item, json_array_get(values, index));
	} else if (shape->kind == TP_SHAPE_MAP) {
		void *entry =
			index == 0
				? json_object_iter(values)
				: json_object_iter_next(values, json_object_key_to_iter(item->key));

		next.key = json_object_iter_key(entry);
		*item = with_value(next, shape->item, json_object_iter_value(entry));
	} else {
		*item = *collection;
		item->index = 0;
	}
	return true;
}

const char *tp_node_text(const struct tp_node *node)
{
	return node->fits ? json_string_value(node->value) : node->shape->fallback_text;
}

unsigned tp_node_number(const struct tp_node *node)
{
	if (!node->fits)
		return node->shape->fallback > 0 ? (unsigned)node->shape->fallback : 0;
	if (node->shape->kind == TP_SHAPE_CHOICE)
		return find_choice(node->shape, node->value)->value;
	if (node->shape->kind == TP_SHAPE_BOOLEAN)
		return json_is_true(node->value);
	return (unsigned)json_integer_value(node->value);
}

unsigned tp_node_setting(const struct tp_node *record, const char *key)
{
	struct tp_node node = tp_node_get(record, key);
	unsigned bits = 0;

	if (node.shape->kind != TP_SHAPE_LIST)
		return tp_node_number(&node);
	for (struct tp_node item = {0}; tp_node_next(&node, &item);)
		bits |= tp_node_number(&item);
	return bits;
}
