/* Sets of addresses or of applications, and the lists of them in rules. */
#pragma once

#include "junos/system.h"

/* Start it with tp_srx_union_start. Its `bound` is as an object's. */
struct tp_srx_union {
	json_t *names, *bound;
	const char *lack;
};

struct tp_srx_union tp_srx_union_start(void);
/* NULL is an undefined name, which has been reported. */
void tp_srx_union_add(struct tp_srx_union *all, const struct tp_srx_object *object);
void tp_srx_union_clear(struct tp_srx_union *all);

/* The object that `node` defines. If `*is_new`, the caller fills it in and ends with
 * tp_srx_object_close. NULL, after an error, for a set that holds itself or nests too deeply. */
struct tp_srx_object *tp_srx_object_open(struct tp_srx_system *system, struct tp_srx_node *node,
					 bool *is_new);
void tp_srx_object_close(struct tp_srx_system *system, struct tp_srx_object *object);
/* Makes `object` the set of `members`, which are cleared, under `wanted` among the `key`. */
void tp_srx_define_set(struct tp_srx_system *system, struct tp_srx_object *object,
		       struct tp_srx_node *node, const char *key, const char *wanted,
		       struct tp_srx_union *members);
