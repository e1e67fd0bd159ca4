#include "config/convert.h"

#include "config/node.h"

/* Text that spells a value of the shape's type in JSON. */
static json_t *from_text(const struct tp_shape *shape, json_t *text)
{
	json_t *parsed = json_loadb(json_string_value(text), json_string_length(text),
				    JSON_DECODE_ANY, NULL);

	if (tp_shape_takes_type(shape, parsed))
		return parsed;
	json_decref(parsed);
	return json_incref(text);
}

static json_t *to_text(json_t *value)
{
	if (json_is_integer(value))
		return json_sprintf("%" JSON_INTEGER_FORMAT, json_integer_value(value));
	if (json_is_boolean(value))
		return json_string(json_is_true(value) ? "true" : "false");
	return json_deep_copy(value);
}

static json_t *to_list(const struct tp_shape *shape, json_t *value)
{
	json_t *list = json_array(), *item;
	size_t index;

	if (!json_is_array(value))
		json_array_append_new(list, tp_convert(shape->item, value));
	json_array_foreach (value, index, item)
		json_array_append_new(list, tp_convert(shape->item, item));
	return list;
}

static json_t *convert_members(const struct tp_shape *shape, json_t *object)
{
	json_t *result = json_object(), *value;
	const char *key;

	json_object_foreach (object, key, value) {
		const struct tp_shape *member = tp_shape_member(shape, key);

		json_object_set_new(result, key,
				    member != NULL ? tp_convert(member, value)
						   : json_deep_copy(value));
	}
	return result;
}

/* A plain value takes the first alternative that it can be converted to. */
static json_t *to_alternative(const struct tp_shape *shape, json_t *value)
{
	if (json_is_array(value) || json_is_object(value)) {
		const struct tp_shape *own = tp_shape_for(shape, value);

		return own != shape ? tp_convert(own, value) : json_deep_copy(value);
	}
	for (const struct tp_shape *const *each = shape->alternatives; *each != NULL; each++) {
		json_t *converted = tp_convert(*each, value);

		if (tp_shape_takes_type(*each, converted))
			return converted;
		json_decref(converted);
	}
	return json_incref(value);
}

json_t *tp_convert(const struct tp_shape *shape, json_t *value)
{
	switch (shape->kind) {
	case TP_SHAPE_BOOLEAN:
	case TP_SHAPE_INTEGER:
		return json_is_string(value) ? from_text(shape, value) : json_deep_copy(value);
	case TP_SHAPE_TEXT:
	case TP_SHAPE_NAME:
		return to_text(value);
	case TP_SHAPE_LIST:
		return to_list(shape, value);
	case TP_SHAPE_MAP:
	case TP_SHAPE_RECORD:
		return json_is_object(value) ? convert_members(shape, value)
					     : json_deep_copy(value);
	case TP_SHAPE_EITHER:
		return to_alternative(shape, value);
	default:
		return json_deep_copy(value);
	}
}
