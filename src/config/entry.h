/* The names that entries of lists have in paths. A record goes by the key that the description
 * chooses, a link-local neighbour by ADDRESS%INTERFACE, and a plain value by itself. */
#pragma once

#include "config/shape.h"

#include <jansson.h>

/* On the heap. NULL if the entry lacks what would name it. */
char *tp_entry_name(const struct tp_shape *list, const json_t *entry);
/* Addresses match in any spelling, and a neighbour also without its interface. */
bool tp_entry_is_named(const struct tp_shape *list, const json_t *entry, const char *name);
/* A new record with only the keys that give it `name`. */
json_t *tp_entry_create(const struct tp_shape *list, const char *name);
/* How much of `path` is the name of an entry, which may hold slashes. */
size_t tp_entry_name_length(const struct tp_shape *list, const char *path);
