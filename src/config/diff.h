/* What differs between two valid configurations, by the paths of path.h. */
#pragma once

#include <jansson.h>

/* A new array of {"op", "path", "old"?, "new"?, "before"?}, which shares values with the documents.
 *
 *   add      has "new"
 *   remove   has "old"
 *   replace  has both; a list of plain values is replaced whole
 *   move     is for rules, and there are as few as possible
 *
 * A rule that is added or moved goes in front of the rule that "before" names, or without it to the
 * end. Applied in order, the changes turn `from` into `to`, but that the cluster's key is
 * hidden. The order of keys, of routes and of
 * neighbours means nothing and is no change. Takes O(n log n) time for n rules. */
json_t *tp_config_diff(json_t *from, json_t *to);
/* The same for two versions of a tenant's `config`. */
json_t *tp_tenant_diff(json_t *from, json_t *to);
