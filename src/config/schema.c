#include "config/schema.h"

#include "base/limits.h"
#include "config/shape.h"

static json_t *schema_of(const struct tp_shape *shape);

/* JSON Schema counts characters where the description counts bytes, so it is never stricter. */
static json_t *name_schema(void)
{
	return json_pack("{ss si si ss}", "type", "string", "minLength", 1, "maxLength",
			 TP_NAME_SIZE - 1, "pattern", "^[^/\\u0000-\\u001f\\u007f-\\u009f]*$");
}

static json_t *bounded(const char *type, const char *low, const char *high,
		       const struct tp_shape *shape)
{
	json_t *schema = json_pack("{ss}", "type", type);

	if (shape->min != 0 || shape->kind == TP_SHAPE_INTEGER)
		json_object_set_new(schema, low, json_integer(shape->min));
	if (shape->max != TP_UNLIMITED)
		json_object_set_new(schema, high, json_integer(shape->max));
	return schema;
}

static json_t *with(json_t *schema, const char *key, json_t *value)
{
	if (value != NULL)
		json_object_set_new(schema, key, value);
	return schema;
}

static json_t *choice_schema(const struct tp_shape *shape)
{
	json_t *words = json_array();

	for (const struct tp_choice *choice = shape->choices; choice->word != NULL; choice++)
		json_array_append_new(words, json_string(choice->word));
	return json_pack("{ss so}", "type", "string", "enum", words);
}

/* NULL if there is none. */
static json_t *default_of(const struct tp_shape *shape)
{
	bool in_range = shape->min <= shape->fallback && shape->fallback <= shape->max;
	json_t *value = NULL;

	if (shape->kind == TP_SHAPE_BOOLEAN && in_range)
		return json_boolean(shape->fallback);
	if (shape->kind == TP_SHAPE_INTEGER && in_range)
		return json_integer(shape->fallback);
	if (shape->fallback_text != NULL)
		return json_string(shape->fallback_text);
	for (const struct tp_choice *choice = shape->choices; choice && choice->word; choice++) {
		if (choice->value == shape->fallback)
			return json_string(choice->word);
	}
	for (const struct tp_shape *const *each = shape->alternatives; each && *each && !value;
	     each++)
		value = default_of(*each);
	return value;
}

static json_t *record_schema(const struct tp_shape *shape)
{
	json_t *properties = json_object(), *required = json_array();

	for (const struct tp_field *field = shape->fields; field->key != NULL; field++) {
		json_t *property = json_pack("{ss}", "description", field->help);

		json_object_update_new(property, schema_of(field->shape));
		json_object_set_new(properties, field->key,
				    with(property, "default", default_of(field->shape)));
		if (field->required)
			json_array_append_new(required, json_string(field->key));
	}
	return json_pack("{ss so so sb}", "type", "object", "properties", properties, "required",
			 required, "additionalProperties", false);
}

static json_t *map_schema(const struct tp_shape *shape)
{
	json_t *schema = bounded("object", "minProperties", "maxProperties", shape);

	with(schema, "propertyNames", name_schema());
	return with(schema, "additionalProperties", schema_of(shape->item));
}

static json_t *either_schema(const struct tp_shape *shape)
{
	json_t *alternatives = json_array();

	for (const struct tp_shape *const *each = shape->alternatives; *each != NULL; each++)
		json_array_append_new(alternatives, schema_of(*each));
	return json_pack("{so}", "anyOf", alternatives);
}

static json_t *schema_of(const struct tp_shape *shape)
{
	switch (shape->kind) {
	case TP_SHAPE_BOOLEAN:
		return with(json_pack("{ss}", "type", "boolean"), "const",
			    shape->max == 0 ? json_false() : NULL);
	case TP_SHAPE_INTEGER:
		return bounded("integer", "minimum", "maximum", shape);
	case TP_SHAPE_TEXT:
		return bounded("string", "minLength", "maxLength", shape);
	case TP_SHAPE_NAME:
		return name_schema();
	case TP_SHAPE_CHOICE:
		return choice_schema(shape);
	case TP_SHAPE_LIST:
		return with(bounded("array", "minItems", "maxItems", shape), "items",
			    schema_of(shape->item));
	case TP_SHAPE_MAP:
		return map_schema(shape);
	case TP_SHAPE_RECORD:
		return record_schema(shape);
	default:
		return either_schema(shape);
	}
}

static json_t *titled_schema(const char *title, const struct tp_shape *shape)
{
	json_t *schema = json_pack("{ss ss}", "$schema",
				   "https://json-schema.org/draft/2020-12/schema", "title", title);

	json_object_update_new(schema, schema_of(shape));
	return schema;
}

json_t *tp_config_schema(void)
{
	return titled_schema("Turnpike configuration", &tp_config_shape);
}

json_t *tp_tenant_schema(void)
{
	return titled_schema("Turnpike tenant configuration", &tp_tenant_shape);
}
