#include "config/cursor.h"

#include "base/heap.h"
#include "config/bounds.h"
#include "config/entry.h"
#include "config/nearest.h"

#include <stdlib.h>
#include <string.h>

static void extend_place(struct tp_cursor *cursor, const char *name)
{
	char *place = tp_format("%s%s%s", cursor->place, *cursor->place != '\0' ? "/" : "", name);

	free(cursor->place);
	cursor->report.place = cursor->place = place;
}

static bool complain_of_key(struct tp_cursor *cursor)
{
	struct tp_nearest search = tp_nearest_start(&cursor->node, cursor->name);

	for (const struct tp_field *field = cursor->parent_shape->fields; field->key; field++)
		tp_nearest_consider(&search, field->key);
	return tp_nearest_complain(&search, "key");
}

/* A new object whose keys are the names in the parent. */
static json_t *sibling_names(const struct tp_cursor *cursor)
{
	if (json_is_object(cursor->parent))
		return json_incref(cursor->parent);

	json_t *names = json_object();
	for (size_t i = 0; i < json_array_size(cursor->parent); i++) {
		char *name = tp_entry_name(cursor->parent_shape, json_array_get(cursor->parent, i));

		if (name != NULL)
			json_object_set_new(names, name, json_null());
		free(name);
	}
	return names;
}

bool tp_cursor_require(struct tp_cursor *cursor)
{
	if (cursor->value != NULL)
		return true;
	if (cursor->parent_shape->kind == TP_SHAPE_RECORD)
		return tp_complain(&cursor->node, "it is not set");

	struct tp_nearest search = tp_nearest_start(&cursor->node, cursor->name);
	json_t *names = sibling_names(cursor), *unused;
	const char *name;

	json_object_foreach (names, name, unused) {
		if (!tp_nearest_consider(&search, name))
			break;
	}
	tp_nearest_complain(&search, json_is_array(cursor->parent) ? "entry" : "name");
	json_decref(names);
	return false;
}

void tp_cursor_put(struct tp_cursor *cursor, json_t *value)
{
	if (json_is_object(cursor->parent))
		json_object_set_new_nocheck(cursor->parent, cursor->name, value);
	else if (cursor->value != NULL)
		json_array_set_new(cursor->parent, cursor->index, value);
	else
		json_array_append_new(cursor->parent, value);
	cursor->value = value;
}

static size_t find_entry(const struct tp_cursor *cursor, size_t index)
{
	while (index < json_array_size(cursor->parent) &&
	       !tp_entry_is_named(cursor->parent_shape, json_array_get(cursor->parent, index),
				  cursor->name))
		index++;
	return index;
}

bool tp_cursor_seek(struct tp_cursor *cursor, const char *name)
{
	const struct tp_shape *shape = cursor->parent_shape;
	char *copy = tp_format("%s", name);

	free(cursor->name);
	cursor->name = copy;
	cursor->shape = tp_shape_member(shape, copy);
	if (cursor->shape == NULL)
		return complain_of_key(cursor);
	if (shape->kind != TP_SHAPE_LIST) {
		cursor->value = json_object_get(cursor->parent, copy);
		return true;
	}
	cursor->index = find_entry(cursor, 0);
	cursor->value = json_array_get(cursor->parent, cursor->index);
	if (shape->scoped_by != NULL &&
	    find_entry(cursor, cursor->index + 1) < json_array_size(cursor->parent))
		return tp_complain(&cursor->node, "several have this address; write %s%%INTERFACE",
				   copy);
	return true;
}

/* The shape itself or its alternative, if one is of that kind. */
static const struct tp_shape *form_of(const struct tp_shape *shape, enum tp_shape_kind kind)
{
	for (const struct tp_shape *const *each = shape->alternatives; each && *each; each++) {
		if ((*each)->kind == kind)
			return *each;
	}
	return shape->kind == kind ? shape : NULL;
}

/* Takes over `container`. */
static void descend(struct tp_cursor *cursor, const struct tp_shape *shape, json_t *container)
{
	if (cursor->parent != NULL)
		tp_cursor_put(cursor, container);
	else
		cursor->draft = container;
	cursor->parent = container;
	cursor->parent_shape = shape;
}

bool tp_cursor_enter_list(struct tp_cursor *cursor)
{
	const struct tp_shape *shape = form_of(cursor->shape, TP_SHAPE_LIST);
	json_t *value = cursor->value;

	if (shape == NULL || json_is_object(value))
		return tp_complain(&cursor->node, "it is not a list");
	descend(cursor, shape, json_is_array(value) ? json_copy(value) : json_pack("[O*]", value));
	return true;
}

/* Where the description allows either, a list is short for a record with it as the first key. Any
 * other value gives way. */
static json_t *copy_as_object(const struct tp_cursor *cursor, const struct tp_shape *shape)
{
	if (json_is_object(cursor->value))
		return json_copy(cursor->value);
	if (json_is_array(cursor->value) && form_of(cursor->shape, TP_SHAPE_LIST) != NULL)
		return json_pack("{sO}", shape->fields[0].key, cursor->value);
	if (cursor->value == NULL && json_is_array(cursor->parent))
		return tp_entry_create(cursor->parent_shape, cursor->name);
	return json_object();
}

/* An entry that would lack a required key is more likely a mistyped name, and so is any rule. */
static bool may_create(const struct tp_cursor *cursor, const struct tp_shape *record,
		       const char *key)
{
	const struct tp_shape *parent = cursor->parent_shape;

	if (parent->kind == TP_SHAPE_RECORD)
		return true;

	json_t *start = copy_as_object(cursor, record);
	bool whole = !parent->ordered && start != NULL;

	for (const struct tp_field *field = record->fields; field && field->key; field++) {
		if (field->required && strcmp(field->key, key) != 0)
			whole = whole && json_object_get(start, field->key) != NULL;
	}
	json_decref(start);
	return whole;
}

/* Makes the value the parent, in the form that can hold `key`. */
static bool enter(struct tp_cursor *cursor, const char *key, bool create)
{
	const struct tp_shape *object = form_of(cursor->shape, TP_SHAPE_RECORD);

	if (object == NULL)
		object = form_of(cursor->shape, TP_SHAPE_MAP);
	if (form_of(cursor->shape, TP_SHAPE_LIST) != NULL && !json_is_object(cursor->value) &&
	    (object == NULL || tp_shape_member(object, key) == NULL))
		return (create || tp_cursor_require(cursor)) && tp_cursor_enter_list(cursor);
	if (object == NULL)
		return tp_complain(&cursor->node, "it is a single value, with no \"%s\" in it",
				   key);
	if (cursor->value == NULL && !(create && may_create(cursor, object, key)))
		return tp_cursor_require(cursor);
	descend(cursor, object, copy_as_object(cursor, object));
	return true;
}

/* Follows the first step of `path` and returns the rest, or NULL. */
static const char *step(struct tp_cursor *cursor, const char *path, bool create)
{
	size_t length = strcspn(path, "/");
	char *name = tp_format("%.*s", (int)length, path);
	bool entered = enter(cursor, name, create);

	free(name);
	if (!entered)
		return NULL;
	if (json_is_array(cursor->parent))
		length = tp_entry_name_length(cursor->parent_shape, path);
	name = tp_format("%.*s", (int)length, path);
	extend_place(cursor, name);

	bool found = tp_cursor_seek(cursor, name);
	free(name);
	return found ? path + length + (path[length] == '/') : NULL;
}

bool tp_cursor_open(struct tp_cursor *cursor, json_t *document, const char *path, bool create,
		    struct tp_problems *problems)
{
	json_t *as_text = json_string(path);
	bool is_text = as_text != NULL && json_string_length(as_text) <= TP_MAX_PATH;

	json_decref(as_text);
	*cursor = (struct tp_cursor){
		.value = document != NULL ? document : json_null(),
		.shape = &tp_config_shape,
		.place = tp_allocate(1, 1),
		.report = tp_report_open(problems),
		.node.report = &cursor->report,
	};
	if (!is_text)
		return tp_complain(&cursor->node, "a path is UTF-8 of at most %d bytes",
				   TP_MAX_PATH);
	path += *path == '/';
	while (path != NULL && *path != '\0')
		path = step(cursor, path, create);
	return path != NULL;
}

void tp_cursor_close(struct tp_cursor *cursor)
{
	tp_report_close(&cursor->report);
	json_decref(cursor->draft);
	free(cursor->name);
	free(cursor->place);
}
