#include "config/objects.h"

#include "base/heap.h"

#include <stdlib.h>

enum progress {
	WAITING,
	ON_STACK,
	VISITED,
};

struct object {
	struct tp_node node, members;
	struct tp_node member; /* How far the walk has come in `members`. */
	struct object *named_by; /* The next one down the stack. */
	enum progress progress;
};

static struct object *list_objects(const struct tp_node *map)
{
	struct object *objects = tp_allocate(tp_node_count(map), sizeof(*objects));

	for (struct tp_node node = {0}; tp_node_next(map, &node);) {
		struct object *object = &objects[node.index];

		object->node = node;
		object->members = node.shape->kind == TP_SHAPE_RECORD
					  ? tp_node_get(&object->node, "match")
					  : node;
	}
	return objects;
}

static void complain_of_cycle(const struct object *inner, const struct object *outer)
{
	if (inner == outer)
		tp_complain(&inner->member, "a cycle: \"%s\" names itself", outer->node.key);
	else
		tp_complain(&inner->member, "a cycle: \"%s\" already contains \"%s\"",
			    outer->node.key, inner->node.key);
}

/* The next member of `object` that has to be visited before it, or NULL. */
static struct object *next_waiting_member(struct object *objects, const struct tp_names *names,
					  struct object *object)
{
	unsigned position;

	while (tp_node_next(&object->members, &object->member)) {
		if (!tp_names_find(names, tp_node_text(&object->member), &position))
			continue;
		if (objects[position].progress == WAITING)
			return &objects[position];
		if (objects[position].progress == ON_STACK)
			complain_of_cycle(object, &objects[position]);
	}
	return NULL;
}

void tp_visit_objects(struct tp_loader *loader, const struct tp_node *map,
		      const struct tp_names *names, tp_object_visitor *visit)
{
	struct object *objects = list_objects(map);

	for (size_t i = 0; i < tp_node_count(map); i++) {
		struct object *top = objects[i].progress == WAITING ? &objects[i] : NULL;

		while (top != NULL) {
			top->progress = ON_STACK;

			struct object *member = next_waiting_member(objects, names, top);
			if (member != NULL) {
				member->named_by = top;
				top = member;
			} else {
				visit(loader, &top->node, &top->members);
				top->progress = VISITED;
				top = top->named_by;
			}
		}
	}
	free(objects);
}

bool tp_reserve_ranges(struct tp_loader *loader, const struct tp_node *node, size_t count)
{
	if (loader->range_count > loader->range_limit)
		return false;
	loader->range_count += count;
	if (loader->range_count > loader->range_limit)
		return tp_complain(node, "objects and rules expand to more than %zu ranges in all",
				   loader->range_limit);
	return true;
}
