#include "junos/system.h"

#include "config/literal.h"
#include "config/model.h"

enum {
	SUFFIX_ROOM = 8,
	MOST_DESCRIPTION = 250, /* Characters. */
};

static void free_zone(gpointer zone)
{
	json_decref(((struct tp_srx_zone *)zone)->parts);
	g_free(zone);
}

static void free_unit(gpointer unit)
{
	json_decref(((struct tp_srx_unit *)unit)->interface);
	g_free(unit);
}

static void free_object(gpointer object)
{
	json_decref(((struct tp_srx_object *)object)->bound);
	g_free(object);
}

void tp_srx_system_open(struct tp_srx_system *system, struct tp_srx_import *import,
			struct tp_srx_node *top, json_t *config)
{
	*system = (struct tp_srx_system){
		.import = import,
		.file = import->file,
		.top = top,
		.security = tp_srx_take(import->file, top, "security"),
		.config = config,
		.units = g_ptr_array_new_with_free_func(free_unit),
		.units_by_name = g_hash_table_new(g_str_hash, g_str_equal),
		.zones = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_zone),
		.routers = g_hash_table_new(g_str_hash, g_str_equal),
		.names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
		.address_books = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free),
		.objects = g_hash_table_new_full(NULL, NULL, NULL, free_object),
	};
	tp_srx_name(system, "zone", "self", NULL);
	tp_srx_name(system, "router", "default", NULL);
	tp_srx_name(system, "policy", "default-policy", NULL);
}

void tp_srx_system_close(struct tp_srx_system *system)
{
	GHashTable *tables[] = {system->units_by_name, system->zones,         system->routers,
				system->names,         system->address_books, system->objects};

	for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
		g_hash_table_unref(tables[i]);
	g_ptr_array_unref(system->units);
}

static void shorten(GString *name, size_t most)
{
	const char *end;

	g_utf8_validate_len(name->str, MIN(name->len, most), &end);
	g_string_truncate(name, (size_t)(end - name->str));
}

static void mend(GString *name)
{
	for (size_t i = 0; i < name->len; i++)
		if (name->str[i] == '/' || g_ascii_iscntrl(name->str[i]))
			name->str[i] = '-';
	shorten(name, TP_NAME_SIZE - 1);
	if (name->len == 0 || tp_is_literal(name->str))
		g_string_prepend_c(name, '_');
	shorten(name, TP_NAME_SIZE - 1);
}

/* How many have asked for this name before. */
static unsigned claim(struct tp_srx_system *system, const char *kind, const char *name)
{
	g_autofree char *key = g_strconcat(kind, "/", name, NULL);
	unsigned *claims = g_hash_table_lookup(system->names, key);

	if (!claims) {
		claims = g_new0(unsigned, 1);
		g_hash_table_insert(system->names, g_steal_pointer(&key), claims);
	}
	return (*claims)++;
}

const char *tp_srx_name(struct tp_srx_system *system, const char *kind, const char *wanted,
			const struct tp_srx_node *node)
{
	g_autoptr(GString) stem = g_string_new(wanted);

	mend(stem);

	const char *name = tp_srx_text(system->file, "%s", stem->str);

	shorten(stem, TP_NAME_SIZE - 1 - SUFFIX_ROOM);
	while (claim(system, kind, name) > 0)
		name = tp_srx_text(
			system->file, "%s_%u", stem->str,
			2 + claim(system, tp_srx_text(system->file, "%s suffix", kind), stem->str));
	if (node && !tp_srx_is(node, name))
		tp_srx_remark(system->file, TP_SRX_NAMES, node->line, "the %s \"%s\" is now \"%s\"",
			      kind, node->word, name);
	return name;
}

void tp_srx_undefined(struct tp_srx_file *file, const char *kind, const struct tp_srx_node *name)
{
	tp_srx_remark(file, TP_SRX_ERROR, name->line, "the %s \"%s\" is not defined", kind,
		      name->word);
}

json_t *tp_srx_map(json_t *parent, const char *key)
{
	if (!json_object_get(parent, key))
		json_object_set_new(parent, key, json_object());
	return json_object_get(parent, key);
}

json_t *tp_srx_list(json_t *parent, const char *key)
{
	if (!json_object_get(parent, key))
		json_object_set_new(parent, key, json_array());
	return json_object_get(parent, key);
}

void tp_srx_put(json_t *object, const char *key, const char *text)
{
	if (text)
		json_object_set_new(object, key, json_string(text));
}

void tp_srx_append(json_t *list, const char *text)
{
	if (text)
		json_array_append_new(list, json_string(text));
}

bool tp_srx_has(const json_t *list, const char *text)
{
	for (size_t i = 0; i < json_array_size(list); i++)
		if (g_strcmp0(json_string_value(json_array_get(list, i)), text) == 0)
			return true;
	return false;
}

void tp_srx_describe(struct tp_srx_file *file, json_t *object, const struct tp_srx_node *node)
{
	const char *text = tp_srx_word(file, node, "description");
	g_autofree char *start =
		text ? g_utf8_substring(text, 0, MIN(g_utf8_strlen(text, -1), MOST_DESCRIPTION))
		     : NULL;

	tp_srx_put(object, "description", start);
}

json_t *tp_srx_trace(struct tp_srx_import *import, json_t *part, struct tp_srx_node *node,
		     enum tp_srx_remedy remedy)
{
	struct tp_srx_origin origin = {json_incref(part), node, remedy};

	g_hash_table_insert(import->origins, part, g_memdup2(&origin, sizeof(origin)));
	return part;
}
