#include "config/names.h"

#include "config/nearest.h"

struct tp_names tp_names_of(const struct tp_node *map, const char *kind)
{
	struct tp_names names = {
		.kind = kind,
		.positions = json_object(),
		.unreadable = map->value != NULL && !map->fits,
	};

	for (struct tp_node item = {0}; tp_node_next(map, &item);)
		json_object_set_new_nocheck(names.positions, item.key,
					    json_integer((json_int_t)item.index));
	return names;
}

struct tp_names tp_names_after(size_t first, const struct tp_node *map, const char *kind)
{
	struct tp_names names = tp_names_of(map, kind);

	names.first = first;
	return names;
}

void tp_names_clear(struct tp_names *names)
{
	json_decref(names->positions);
	names->positions = NULL;
}

bool tp_names_find(const struct tp_names *names, const char *name, unsigned *position)
{
	const json_t *found = json_object_get(names->positions, name);

	if (found != NULL)
		*position = (unsigned)(names->first + (size_t)json_integer_value(found));
	return found != NULL;
}

bool tp_names_resolve(const struct tp_names *names, const struct tp_node *node, const char *name,
		      unsigned *position)
{
	if (tp_names_find(names, name, position))
		return true;
	if (name == NULL || names->unreadable)
		return false;

	struct tp_nearest search = tp_nearest_start(node, name);
	const char *candidate;
	json_t *unused;

	json_object_foreach (names->positions, candidate, unused) {
		if (!tp_nearest_consider(&search, candidate))
			break;
	}
	return tp_nearest_complain(&search, names->kind);
}

bool tp_names_resolve_key(const struct tp_names *names, const struct tp_node *record,
			  const char *key, unsigned *position)
{
	struct tp_node node = tp_node_get(record, key);

	return tp_names_resolve(names, &node, tp_node_text(&node), position);
}
