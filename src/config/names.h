/* The names of one kind of object, each with its position in the map that defines it. */
#pragma once

#include "config/node.h"

struct tp_names {
	const char *kind; /* For messages, such as "zone". */
	json_t *positions;
	size_t first; /* What is added to each: the model has others before these. */
	bool unreadable; /* The map itself is wrong, so a miss is no further problem. */
};

struct tp_names tp_names_of(const struct tp_node *map, const char *kind);
struct tp_names tp_names_after(size_t first, const struct tp_node *map, const char *kind);
void tp_names_clear(struct tp_names *names);

/* `name` may be NULL, which is never found. */
bool tp_names_find(const struct tp_names *names, const char *name, unsigned *position);
/* The same, but reports a miss at `node`, with the nearest name. */
bool tp_names_resolve(const struct tp_names *names, const struct tp_node *node, const char *name,
		      unsigned *position);
/* Resolves the text of a record's key. */
bool tp_names_resolve_key(const struct tp_names *names, const struct tp_node *record,
			  const char *key, unsigned *position);
