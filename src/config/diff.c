#include "config/diff.h"

#include "base/heap.h"
#include "config/entry.h"
#include "config/node.h"
#include "config/redact.h"

#include <stdlib.h>

#define NOWHERE SIZE_MAX

/* Two versions of what is at one path. Either may be NULL, and so is the shape of an unknown key.
 */
struct pair {
	const char *path;
	const struct tp_shape *shape;
	json_t *from, *to;
};

/* An entry of the newer version of a list. */
struct entry {
	const char *name;
	size_t origin; /* Its position in the older version, or NOWHERE. */
	size_t previous; /* The entry before it in the longest rising run that it ends. */
	bool stays;
	const char *before; /* The next entry that stays. */
};

static void compare(json_t *changes, struct pair pair);

static char *join(const char *path, const char *name)
{
	return tp_format("%s%s%s", path, *path != '\0' ? "/" : "", name);
}

static void add_change(json_t *changes, const char *op, struct pair pair, const char *before)
{
	json_array_append_new(changes,
			      json_pack("{ss ss so* so* ss*}", "op", op, "path", pair.path, "old",
					tp_hide_keys(pair.path, pair.from), "new",
					tp_hide_keys(pair.path, pair.to), "before", before));
}

/* `child` comes without its path. */
static void compare_child(json_t *changes, const char *parent, const char *name, struct pair child)
{
	if (json_equal(child.from, child.to))
		return;

	char *path = join(parent, name);
	child.path = path;
	compare(changes, child);
	free(path);
}

static void compare_key(json_t *changes, struct pair objects, const char *key)
{
	struct pair child = {
		.shape = tp_shape_member(objects.shape, key),
		.from = json_object_get(objects.from, key),
		.to = json_object_get(objects.to, key),
	};

	compare_child(changes, objects.path, key, child);
}

static void compare_objects(json_t *changes, struct pair objects)
{
	const char *key;
	json_t *value;

	json_object_foreach (objects.from, key, value)
		compare_key(changes, objects, key);
	json_object_foreach (objects.to, key, value) {
		if (json_object_get(objects.from, key) == NULL)
			compare_key(changes, objects, key);
	}
}

/* From name to position, in the list's order. NULL unless each entry has a name of its own. */
static json_t *index_names(const struct tp_shape *shape, const json_t *list)
{
	json_t *positions = json_object();

	for (size_t i = 0; i < json_array_size(list); i++) {
		char *name = tp_entry_name(shape, json_array_get(list, i));

		if (name != NULL)
			json_object_set_new(positions, name, json_integer((json_int_t)i));
		free(name);
	}
	if (json_object_size(positions) == json_array_size(list))
		return positions;
	json_decref(positions);
	return NULL;
}

static size_t position_in(const json_t *positions, const char *name)
{
	const json_t *position = json_object_get(positions, name);

	return position != NULL ? (size_t)json_integer_value(position) : NOWHERE;
}

/* The most entries that can stay are a longest increasing subsequence of the origins. */
static void choose_staying(struct entry *entries, size_t count)
{
	/* ends[n] ends the run of n + 1 entries whose last origin is lowest. */
	size_t *ends = tp_allocate(count + 1, sizeof(*ends)), longest = 0;

	for (size_t i = 0; i < count; i++) {
		size_t low = 0, high = longest;

		if (entries[i].origin == NOWHERE)
			continue;
		while (low < high) {
			size_t middle = low + (high - low) / 2;

			if (entries[ends[middle]].origin < entries[i].origin)
				low = middle + 1;
			else
				high = middle;
		}
		entries[i].previous = low > 0 ? ends[low - 1] : NOWHERE;
		ends[low] = i;
		longest += low == longest;
	}
	for (size_t i = longest > 0 ? ends[longest - 1] : NOWHERE; i != NOWHERE;
	     i = entries[i].previous)
		entries[i].stays = true;
	free(ends);
}

/* Entries that go in front of the same one, first to last, end up in their order. */
static void choose_places(struct entry *entries, size_t count)
{
	const char *before = NULL;

	choose_staying(entries, count);
	for (size_t i = count; i-- > 0;) {
		entries[i].before = before;
		if (entries[i].stays)
			before = entries[i].name;
	}
}

static void compare_entry(json_t *changes, struct pair lists, const struct entry *entry,
			  json_t *value)
{
	char *path = join(lists.path, entry->name);
	struct pair pair = {path, lists.shape->item, json_array_get(lists.from, entry->origin),
			    value};

	if (entry->origin == NOWHERE) {
		add_change(changes, "add", pair, entry->before);
	} else {
		if (lists.shape->ordered && !entry->stays)
			add_change(changes, "move", (struct pair){.path = path}, entry->before);
		if (!json_equal(pair.from, pair.to))
			compare(changes, pair);
	}
	free(path);
}

static void compare_entries(json_t *changes, struct pair lists, json_t *older, json_t *newer)
{
	struct entry *entries = tp_allocate(json_array_size(lists.to) + 1, sizeof(*entries));
	size_t count = 0;
	const char *name;
	json_t *position;

	json_object_foreach (older, name, position) {
		struct pair gone = {.from = json_array_get(lists.from, position_in(older, name))};

		if (position_in(newer, name) == NOWHERE)
			compare_child(changes, lists.path, name, gone);
	}
	json_object_foreach (newer, name, position)
		entries[count++] = (struct entry){.name = name, .origin = position_in(older, name)};
	if (lists.shape->ordered)
		choose_places(entries, count);
	for (size_t i = 0; i < count; i++)
		compare_entry(changes, lists, &entries[i], json_array_get(lists.to, i));
	free(entries);
}

static void compare_lists(json_t *changes, struct pair lists)
{
	json_t *older = index_names(lists.shape, lists.from);
	json_t *newer = index_names(lists.shape, lists.to);

	if (older != NULL && newer != NULL)
		compare_entries(changes, lists, older, newer);
	else
		add_change(changes, "replace", lists, NULL);
	json_decref(older);
	json_decref(newer);
}

/* The versions differ. The recursion goes only as deep as the description. */
static void compare(json_t *changes, struct pair pair)
{
	if (pair.from == NULL || pair.to == NULL) {
		add_change(changes, pair.from == NULL ? "add" : "remove", pair, NULL);
		return;
	}
	if (pair.shape != NULL)
		pair.shape = tp_shape_for(pair.shape, pair.from);

	bool alike = pair.shape != NULL && tp_shape_takes_type(pair.shape, pair.from) &&
		     tp_shape_takes_type(pair.shape, pair.to);
	if (alike && json_is_object(pair.from))
		compare_objects(changes, pair);
	else if (alike && pair.shape->named_by != NULL)
		compare_lists(changes, pair);
	else
		add_change(changes, "replace", pair, NULL);
}

static json_t *diff(const struct tp_shape *shape, json_t *from, json_t *to)
{
	json_t *changes = json_array();

	compare_child(changes, "", "", (struct pair){NULL, shape, from, to});
	return changes;
}

json_t *tp_config_diff(json_t *from, json_t *to)
{
	return diff(&tp_config_shape, from, to);
}

json_t *tp_tenant_diff(json_t *from, json_t *to)
{
	return diff(&tp_tenant_shape, from, to);
}
