#include "junos/repair.h"

#include "config/load.h"

#include <stdlib.h>

enum {
	MOST_ROUNDS = 24
};

/* The innermost part on the way to a problem whose origin is known. */
struct culprit {
	const struct tp_srx_origin *origin;
	json_t *holder;
};

static bool ends_step(char next)
{
	return next == '\0' || next == '.' || next == '[';
}

/* A name can hold dots and brackets, so the longest that fits is the one. */
static const char *key_at(json_t *object, const char *place)
{
	for (size_t length = MIN(strlen(place), TP_NAME_SIZE); length > 0; length--) {
		g_autofree char *key = g_strndup(place, length);
		void *entry = ends_step(place[length]) ? json_object_iter_at(object, key) : NULL;

		if (entry)
			return json_object_iter_key(entry);
	}
	return NULL;
}

static struct culprit culprit_at(const struct tp_srx_import *import, const char *place)
{
	struct culprit culprit = {0};

	for (json_t *holder = import->document, *part; holder && *place != '\0'; holder = part) {
		const char *key = NULL;
		char *end;

		if (json_is_array(holder) && *place == '[') {
			part = json_array_get(holder, strtoul(place + 1, &end, 10));
			place = end + (*end == ']');
		} else {
			place += *place == '.';
			key = key_at(holder, place);
			part = key ? json_object_get(holder, key) : NULL;
			place += key ? strlen(key) : 0;
		}

		const struct tp_srx_origin *origin = g_hash_table_lookup(import->origins, part);

		if (origin)
			culprit = (struct culprit){origin, holder};
	}
	return culprit;
}

static void leave_out(const struct culprit *culprit)
{
	const char *key;
	json_t *part;
	void *spare;

	for (size_t i = json_array_size(culprit->holder); i-- > 0;)
		if (json_array_get(culprit->holder, i) == culprit->origin->part)
			json_array_remove(culprit->holder, i);
	json_object_foreach_safe (culprit->holder, spare, key, part)
		if (part == culprit->origin->part)
			json_object_del(culprit->holder, key);
}

static void remedy(struct tp_srx_file *file, const struct culprit *culprit, const char *problem)
{
	const struct tp_srx_origin *origin = culprit->origin;
	const char *via = json_string_value(json_object_get(origin->part, "via"));

	if (origin->remedy == TP_SRX_DISCARD && g_strcmp0(via, "discard") != 0) {
		tp_srx_put(origin->part, "via", "discard");
		tp_srx_lack(origin->node, tp_srx_text(file, "%s", problem));
		tp_srx_remark(file, TP_SRX_ROUTES, origin->node->line,
			      "traffic to %s is discarded: %s", origin->node->word, problem);
		return;
	}
	leave_out(culprit);
	if (origin->node)
		tp_srx_refuse(origin->node, tp_srx_text(file, "\"%s\" is left out: %s",
							origin->node->word, problem));
	else
		tp_srx_remark(file, TP_SRX_NOTES, 0, "a setting is left out: %s", problem);
}

static bool can_remedy(const struct culprit *culprit)
{
	return culprit->origin && culprit->origin->remedy != TP_SRX_FAIL;
}

/* Places hold only until the document changes, so all are found first. Returns whether it has. */
static bool mend(struct tp_srx_import *import, const struct tp_problems *problems, bool gives_up)
{
	struct culprit *culprits = g_new(struct culprit, problems->count);
	g_autoptr(GHashTable) mended = g_hash_table_new(NULL, NULL);

	for (size_t i = 0; i < problems->count; i++)
		culprits[i] = culprit_at(import, problems->items[i].place);
	for (size_t i = 0; i < problems->count && !gives_up; i++)
		if (can_remedy(&culprits[i]) && g_hash_table_add(mended, culprits[i].origin->part))
			remedy(import->file, &culprits[i], problems->items[i].message);
	for (size_t i = 0; i < problems->count && g_hash_table_size(mended) == 0; i++) {
		const struct tp_srx_node *node =
			culprits[i].origin ? culprits[i].origin->node : NULL;

		tp_srx_remark(import->file, TP_SRX_ERROR, node ? node->line : 0, "%s: %s",
			      problems->items[i].place, problems->items[i].message);
	}
	g_free(culprits);
	return g_hash_table_size(mended) > 0;
}

void tp_srx_repair(struct tp_srx_import *import)
{
	for (unsigned round = 1;; round++) {
		struct tp_problems problems = {0};
		struct tp_config *config = tp_config_from_json(import->document, &problems);
		bool has_changed = !config && mend(import, &problems, round == MOST_ROUNDS);

		tp_problems_clear(&problems);
		tp_config_free(config);
		if (!has_changed)
			return;
	}
}
