/* A position in a document: the value there, the shape that it should have, and the way from the
 * root, which gives a problem its place.
 *
 * Reading through a node is safe whatever the document holds: a value that is absent or does not
 * fit its shape reads as the default, or as empty. So loading goes on after tp_check_shape has
 * found problems, and the user gets all of them at once.
 *
 * Ownership: a node borrows the document and its parent node, which must both outlive it. */
#pragma once

#include "config/shape.h"

#include <jansson.h>

struct tp_node {
	json_t *value; /* NULL if the key is absent. */
	const struct tp_shape *shape; /* Of alternatives, the one with the value's type, if any. */
	bool fits; /* The value is there, of its type and in range. Says nothing of its children. */
	const struct tp_node *parent;
	const char *key; /* NULL in a list. */
	size_t index; /* In a list or map. */
	struct tp_report *report;
};

struct tp_node tp_node_root(json_t *document, struct tp_report *report);
/* The record's shape must describe `key`. */
struct tp_node tp_node_get(const struct tp_node *record, const char *key);
/* The same from `own` if that has the key, or else from `shared`. */
struct tp_node tp_node_prefer(const struct tp_node *own, const struct tp_node *shared,
			      const char *key);
/* The entry of a map, without its index. It is absent if `name` is NULL. */
struct tp_node tp_node_named(const struct tp_node *map, const char *name);

/* Steps `item`, which starts zeroed, through a list or map. Where the description allows one value
 * in place of a list, that value is the only item. */
bool tp_node_next(const struct tp_node *collection, struct tp_node *item);
size_t tp_node_count(const struct tp_node *collection);

/* NULL if there is neither text that fits nor a default. */
const char *tp_node_text(const struct tp_node *node);
/* The value of a boolean, an integer or a choice. */
unsigned tp_node_number(const struct tp_node *node);
/* The same for a record's key. A list of choices gives the union of their bits. */
unsigned tp_node_setting(const struct tp_node *record, const char *key);

bool tp_shape_takes_type(const struct tp_shape *shape, const json_t *value);
/* NULL if the record has no such key. */
const struct tp_field *tp_shape_field(const struct tp_shape *record, const char *key);
/* The shape of what a record, map or list holds under `key`. NULL if a record has no such key. */
const struct tp_shape *tp_shape_member(const struct tp_shape *shape, const char *key);
/* Of alternatives, the one with the value's type. Otherwise `shape` itself. */
const struct tp_shape *tp_shape_for(const struct tp_shape *shape, const json_t *value);
