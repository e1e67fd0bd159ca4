#include "config/path.h"

#include "config/convert.h"
#include "config/cursor.h"
#include "config/entry.h"

#include <stdlib.h>

/* Closes the cursor. If the edit is `done`, its draft becomes the document. */
static bool finish(struct tp_cursor *cursor, json_t *document, bool done)
{
	if (done) {
		json_object_clear(document);
		json_object_update(document, cursor->draft);
	}
	tp_cursor_close(cursor);
	return done;
}

static bool is_inside(struct tp_cursor *cursor)
{
	return cursor->parent != NULL || tp_complain(&cursor->node, "the path is empty");
}

static bool is_at_record_in_list(const struct tp_cursor *cursor)
{
	return json_is_array(cursor->parent) && cursor->parent_shape->named_by != NULL;
}

json_t *tp_path_get(json_t *document, const char *path, struct tp_problems *problems)
{
	struct tp_cursor cursor;
	json_t *value = NULL;

	if (tp_cursor_open(&cursor, document, path, false, problems) && tp_cursor_require(&cursor))
		value = json_incref(cursor.value);
	tp_cursor_close(&cursor);
	return value;
}

/* A new record for the entry at the cursor: `value`, with the path's name unless it has one. */
static json_t *named_record(struct tp_cursor *cursor, json_t *value)
{
	json_t *record = tp_entry_create(cursor->parent_shape, cursor->name);

	if (json_object_update_new(record, tp_convert(cursor->shape, value)) != 0)
		tp_complain(&cursor->node, "expected an object");
	else if (!tp_entry_is_named(cursor->parent_shape, record, cursor->name))
		tp_complain(&cursor->node, "the value's \"%s\" differs from the path",
			    cursor->parent_shape->named_by);
	else
		return record;
	json_decref(record);
	return NULL;
}

static bool set_value(struct tp_cursor *cursor, json_t *value)
{
	bool is_record = is_at_record_in_list(cursor);

	if (json_is_array(cursor->parent) && !is_record && !tp_cursor_require(cursor))
		return false;

	json_t *converted =
		is_record ? named_record(cursor, value) : tp_convert(cursor->shape, value);
	if (converted != NULL)
		tp_cursor_put(cursor, converted);
	return converted != NULL;
}

bool tp_path_set(json_t *document, const char *path, json_t *value, struct tp_problems *problems)
{
	struct tp_cursor cursor;
	bool done = tp_cursor_open(&cursor, document, path, true, problems) && is_inside(&cursor) &&
		    set_value(&cursor, value);

	return finish(&cursor, document, done);
}

/* A value that is listed twice must not go on matching. */
static void remove_value(struct tp_cursor *cursor)
{
	if (json_is_object(cursor->parent))
		json_object_del(cursor->parent, cursor->name);
	for (size_t i = json_array_size(cursor->parent); i-- > 0;) {
		if (tp_entry_is_named(cursor->parent_shape, json_array_get(cursor->parent, i),
				      cursor->name))
			json_array_remove(cursor->parent, i);
	}
}

bool tp_path_delete(json_t *document, const char *path, struct tp_problems *problems)
{
	struct tp_cursor cursor;
	bool found = tp_cursor_open(&cursor, document, path, false, problems) &&
		     is_inside(&cursor) && tp_cursor_require(&cursor);

	if (found)
		remove_value(&cursor);
	return finish(&cursor, document, found);
}

/* The index that `position` stands for in the cursor's parent. It moves the cursor. */
static bool find_index(struct tp_cursor *cursor, struct tp_position position, size_t *index)
{
	const char *name = position.before != NULL ? position.before : position.after;

	*index = json_array_size(cursor->parent);
	if (position.before != NULL && position.after != NULL)
		return tp_complain(&cursor->node, "give \"before\" or \"after\", not both");
	if (name == NULL)
		return true;
	if (!tp_cursor_seek(cursor, name) || !tp_cursor_require(cursor))
		return false;
	*index = cursor->index + (position.after != NULL);
	return true;
}

/* Adds the names in `list` to `names`. Returns the first that was there, on the heap, or NULL. */
static char *add_names(json_t *names, const struct tp_shape *shape, const json_t *list)
{
	char *repeated = NULL;

	for (size_t i = 0; i < json_array_size(list); i++) {
		char *name = tp_entry_name(shape, json_array_get(list, i));
		bool known = name != NULL && json_object_get(names, name) != NULL;

		if (name != NULL)
			json_object_set_new(names, name, json_null());
		if (known && repeated == NULL)
			repeated = name;
		else
			free(name);
	}
	return repeated;
}

static bool are_new(struct tp_cursor *cursor, const json_t *entries)
{
	json_t *names = json_object();

	free(add_names(names, cursor->parent_shape, cursor->parent));

	char *repeated = add_names(names, cursor->parent_shape, entries);
	bool fresh = repeated == NULL ||
		     tp_complain(&cursor->node, "\"%s\" is already in the list", repeated);

	free(repeated);
	json_decref(names);
	return fresh;
}

/* A new array of what is to be inserted, or NULL. The list is then the cursor's parent. */
static json_t *entries_to_insert(struct tp_cursor *cursor, json_t *value)
{
	if (is_at_record_in_list(cursor))
		return json_pack("[o]", named_record(cursor, value));
	/* An address for a mistyped block list must not end up in a new object that no rule uses.
	 */
	if (cursor->parent_shape->kind == TP_SHAPE_MAP && !tp_cursor_require(cursor))
		return NULL;
	return tp_cursor_enter_list(cursor) ? tp_convert(cursor->parent_shape, value) : NULL;
}

static bool insert_value(struct tp_cursor *cursor, json_t *value, struct tp_position position)
{
	json_t *entries = entries_to_insert(cursor, value);
	size_t index = 0;
	bool fits =
		entries != NULL && are_new(cursor, entries) && find_index(cursor, position, &index);

	for (size_t i = 0; fits && i < json_array_size(entries); i++)
		json_array_insert(cursor->parent, index + i, json_array_get(entries, i));
	json_decref(entries);
	return fits;
}

bool tp_path_insert(json_t *document, const char *path, json_t *value, struct tp_position position,
		    struct tp_problems *problems)
{
	struct tp_cursor cursor;
	bool done = tp_cursor_open(&cursor, document, path, true, problems) && is_inside(&cursor) &&
		    insert_value(&cursor, value, position);

	return finish(&cursor, document, done);
}

static bool move_entry(struct tp_cursor *cursor, struct tp_position position)
{
	json_t *entry = cursor->value;
	size_t from = cursor->index, to;

	if (!json_is_array(cursor->parent))
		return tp_complain(&cursor->node, "only an entry of a list can move");
	if (!find_index(cursor, position, &to))
		return false;
	json_array_insert(cursor->parent, to, entry);
	json_array_remove(cursor->parent, from + (to <= from));
	return true;
}

bool tp_path_move(json_t *document, const char *path, struct tp_position position,
		  struct tp_problems *problems)
{
	struct tp_cursor cursor;
	bool done = tp_cursor_open(&cursor, document, path, false, problems) &&
		    tp_cursor_require(&cursor) && move_entry(&cursor, position);

	return finish(&cursor, document, done);
}
