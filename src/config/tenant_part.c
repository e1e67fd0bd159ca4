#include "config/tenant_part.h"

#include "base/heap.h"
#include "config/problems.h"

#include <stdlib.h>
#include <string.h>

static json_t *entry_of(const json_t *document, const char *tenant)
{
	return json_object_get(json_object_get(document, "tenants"), tenant);
}

bool tp_tenant_exists(const json_t *document, const char *tenant)
{
	return entry_of(document, tenant) != NULL;
}

struct tp_tenant_part tp_tenant_part_of(const json_t *document, const char *tenant)
{
	const json_t *entry = entry_of(document, tenant);
	const json_t *wait = json_object_get(entry, "unconfirmed");

	return (struct tp_tenant_part){
		.config = json_object_get(entry, "config"),
		.fallback = json_object_get(wait, "fallback"),
		.until = json_integer_value(json_object_get(wait, "until")),
	};
}

json_t *tp_tenant_config_of(const json_t *document, const char *tenant)
{
	return json_incref(tp_tenant_part_of(document, tenant).config) ?: json_object();
}

/* Puts a copy in the place of an object, and returns the copy. */
static json_t *unshare_member(json_t *parent, const char *key)
{
	json_t *copy = json_copy(json_object_get(parent, key)) ?: json_object();

	json_object_set_new(parent, key, copy);
	return copy;
}

json_t *tp_tenant_replace(json_t *document, const char *tenant, struct tp_tenant_part part)
{
	json_t *copy = json_copy(document) ?: json_object();
	json_t *entry = unshare_member(unshare_member(copy, "tenants"), tenant);

	json_object_set_new(entry, "config", json_incref(part.config) ?: json_object());
	if (part.fallback)
		json_object_set_new(entry, "unconfirmed",
				    json_pack("{sI sO}", "until", (json_int_t)part.until,
					      "fallback", part.fallback));
	else
		json_object_del(entry, "unconfirmed");
	return copy;
}

char *tp_tenant_path(const char *tenant, const char *path)
{
	return tp_format("tenants/%s/config/%s", tenant, path + (*path == '/'));
}

/* What follows `root` and its separator in `place`, or NULL if the place is elsewhere. */
static const char *below(const char *place, const char *root)
{
	size_t length = strlen(root);

	if (strncmp(place, root, length) != 0 || !strchr("./", place[length]))
		return NULL;
	return place + length + (place[length] != '\0');
}

/* A message about a second claim ends with the place of the first. */
static char *local_message(const char *message, const char *root)
{
	const char *place = strstr(message, root), *rest = place ? below(place, root) : NULL;

	return rest ? tp_format("%.*s%s", (int)(place - message), message, rest)
		    : tp_format("%s", message);
}

void tp_tenant_localise(struct tp_problems *problems, const char *tenant)
{
	char *as_place = tp_format("tenants.%s.config", tenant);
	char *as_path = tp_format("tenants/%s/config", tenant);
	struct tp_problems own = {0};

	for (size_t i = 0; i < problems->count; i++) {
		const struct tp_problem *problem = &problems->items[i];
		const char *place =
			below(problem->place, as_place) ?: below(problem->place, as_path);

		if (place)
			tp_problems_add(&own, tp_format("%s", place),
					local_message(problem->message, as_place));
	}
	if (own.count == 0 && problems->count > 0)
		tp_problems_add(&own, tp_allocate(1, 1),
				tp_format("it exceeds a limit of the whole firewall"));
	tp_problems_clear(problems);
	*problems = own;
	free(as_place);
	free(as_path);
}

/* `after` has a wait. Only a rollback can bring back one that has ended. */
static struct tp_tenant_part settle_wait(struct tp_tenant_part before, struct tp_tenant_part after,
					 bool is_rollback)
{
	struct tp_tenant_part ended = {.config = after.config};
	bool is_same = json_equal(before.config, after.config);

	if (is_rollback)
		return is_same && !before.fallback ? ended : after;
	if (!is_same)
		return ended;
	return json_equal(before.fallback, after.fallback) ? after : before;
}

json_t *tp_tenant_end_waits(const json_t *old, json_t *new, bool is_rollback)
{
	json_t *result = json_incref(new), *entry;
	const char *tenant;

	json_object_foreach (json_object_get(new, "tenants"), tenant, entry) {
		struct tp_tenant_part part = tp_tenant_part_of(new, tenant);
		json_t *before = result;

		if (!part.fallback)
			continue;
		result = tp_tenant_replace(
			before, tenant,
			settle_wait(tp_tenant_part_of(old, tenant), part, is_rollback));
		json_decref(before);
	}
	json_decref(new);
	return result;
}
