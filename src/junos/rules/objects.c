#include "junos/rules/objects.h"

enum {
	MOST_BOUND = 256 /* Sets that share members could otherwise double it at each level. */
};

struct tp_srx_union tp_srx_union_start(void)
{
	return (struct tp_srx_union){json_array(), json_array(), NULL};
}

void tp_srx_union_add(struct tp_srx_union *all, const struct tp_srx_object *object)
{
	if (!object)
		return;
	tp_srx_append(all->names, object->name);
	all->lack = all->lack ?: object->lack;
	if (!object->lack) {
		tp_srx_append(all->bound, object->name);
	} else if (object->bound && json_array_size(all->bound) < MOST_BOUND) {
		json_array_extend(all->bound, object->bound);
	} else {
		json_decref(all->bound);
		all->bound = NULL;
	}
}

void tp_srx_union_clear(struct tp_srx_union *all)
{
	json_decref(all->names);
	json_decref(all->bound);
}

struct tp_srx_object *tp_srx_object_open(struct tp_srx_system *system, struct tp_srx_node *node,
					 bool *is_new)
{
	struct tp_srx_object *object = g_hash_table_lookup(system->objects, tp_srx_mark(node));

	*is_new = false;
	if (object && !object->is_open)
		return object;
	if (object || system->nesting == TP_SRX_MAX_NESTING) {
		tp_srx_remark(system->file, TP_SRX_ERROR, node->line,
			      object ? "the set \"%s\" holds itself"
				     : "sets nest more than 64 deep at \"%s\"",
			      node->word);
		return NULL;
	}
	object = g_new0(struct tp_srx_object, 1);
	g_hash_table_insert(system->objects, node, object);
	object->is_open = *is_new = true;
	system->nesting++;
	return object;
}

void tp_srx_object_close(struct tp_srx_system *system, struct tp_srx_object *object)
{
	object->is_open = false;
	system->nesting--;
}

void tp_srx_define_set(struct tp_srx_system *system, struct tp_srx_object *object,
		       struct tp_srx_node *node, const char *key, const char *wanted,
		       struct tp_srx_union *members)
{
	object->lack = members->lack;
	object->bound = members->lack ? json_incref(members->bound) : NULL;
	if (json_array_size(members->names) > 0) {
		json_t *set =
			tp_srx_trace(system->import, json_pack("{sO}", "match", members->names),
				     node, TP_SRX_FAIL);

		object->name = tp_srx_name(system,
					   strcmp(key, "services") == 0 ? "application" : "address",
					   wanted, node);
		tp_srx_describe(system->file, set, node);
		json_object_set_new(tp_srx_map(system->config, key), object->name, set);
	} else {
		object->lack =
			object->lack ?: tp_srx_text(system->file, "\"%s\" is empty", node->word);
		tp_srx_ignore_each(node, "description", "nothing else of it is left");
	}
	tp_srx_union_clear(members);
}
