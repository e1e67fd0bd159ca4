/* What address and service objects have in common: they may name others of their kind, and what
 * they expand to is limited. */
#pragma once

#include "config/loader.h"

/* `members` is the object's list of names and literals. */
typedef void tp_object_visitor(struct tp_loader *loader, const struct tp_node *object,
			       const struct tp_node *members);

/* Visits each object in `map` after all that it names, and reports those that contain themselves.
 * Chains may be of any depth: the walk keeps its own stack. */
void tp_visit_objects(struct tp_loader *loader, const struct tp_node *map,
		      const struct tp_names *names, tp_object_visitor *visit);

/* Call before copying `count` ranges. False once TP_MAX_RANGES is passed, which is reported once.
 */
bool tp_reserve_ranges(struct tp_loader *loader, const struct tp_node *node, size_t count);
