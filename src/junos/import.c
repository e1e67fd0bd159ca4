#include "junos/import.h"

#include "config/bounds.h"
#include "config/model.h"
#include "junos/network/network.h"
#include "junos/repair.h"
#include "junos/report.h"
#include "junos/rules/rules.h"
#include "junos/syntax/groups.h"
#include "junos/syntax/reader.h"

enum {
	TENANT_RULES = 2000,
	TENANT_INTERFACES = 256,
};

static void (*const steps[])(struct tp_srx_system *) = {
	tp_srx_gather_units,         tp_srx_single_out_for_nat,  tp_srx_translate_zones,
	tp_srx_translate_interfaces, tp_srx_translate_switching, tp_srx_translate_tunnels,
	tp_srx_translate_routes,     tp_srx_translate_addresses, tp_srx_translate_applications,
	tp_srx_translate_schedulers, tp_srx_translate_nat,       tp_srx_translate_filters,
	tp_srx_translate_policies,   tp_srx_translate_flow,
};

static void translate(struct tp_srx_system *system)
{
	for (size_t i = 0; i < G_N_ELEMENTS(steps) && !system->file->is_spent; i++)
		steps[i](system);
}

static size_t count_rules(json_t *config)
{
	size_t count = json_array_size(json_object_get(config, "policies")) +
		       json_array_size(json_object_get(config, "routes")) +
		       json_array_size(json_object_get(config, "neighbors"));
	const char *key;
	json_t *part;

	json_object_foreach (json_object_get(config, "nat"), key, part)
		count += json_array_size(part) + json_object_size(part);
	json_object_foreach (json_object_get(config, "routers"), key, part)
		count += json_array_size(json_object_get(part, "routes"));
	return count;
}

/* A large one gets as much room again. */
static void set_quota(struct tp_srx_file *file, json_t *tenant, const struct tp_srx_node *top)
{
	json_t *config = json_object_get(tenant, "config");
	json_int_t rules = 2 * (json_int_t)count_rules(config),
		   interfaces =
			   2 * (json_int_t)json_object_size(json_object_get(config, "interfaces"));

	if (rules > TENANT_RULES)
		json_object_set_new(tp_srx_map(tenant, "quota"), "rules",
				    json_integer(MIN(rules, TP_MAX_RULES)));
	if (interfaces > TENANT_INTERFACES)
		json_object_set_new(tp_srx_map(tenant, "quota"), "interfaces",
				    json_integer(MIN(interfaces, TP_MAX_INTERFACES)));
	TP_SRX_EACH (profile, tp_srx_peek(file, file->root, "system security-profile")) {
		const struct tp_srx_node *users = tp_srx_peek(file, profile, "logical-system")
							  ?: tp_srx_peek(file, profile, "tenant");
		unsigned sessions = tp_srx_mark(tp_srx_child(file, users, top->word))
					    ? tp_srx_number(file, profile, "flow-session maximum",
							    UINT32_MAX, 0)
					    : 0;

		if (sessions != 0)
			json_object_set_new(tp_srx_map(tenant, "quota"), "sessions",
					    json_integer(sessions));
	}
}

static void translate_tenant(struct tp_srx_system *firewall, struct tp_srx_node *top)
{
	g_autofree char *plain =
		g_strcanon(g_strdup(top->word), G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_", '_');
	const char *name = tp_srx_name(
		firewall, "logical system",
		g_ascii_isalnum(*plain) ? plain : tp_srx_text(firewall->file, "t%s", plain), top);
	json_t *tenant = tp_srx_trace(firewall->import,
				      tp_srx_map(tp_srx_map(firewall->config, "tenants"), name),
				      top, TP_SRX_FAIL);
	struct tp_srx_system system;

	tp_srx_system_open(&system, firewall->import, top, tp_srx_map(tenant, "config"));
	system.tenant = tenant;
	translate(&system);
	set_quota(firewall->file, tenant, top);
	tp_srx_system_close(&system);
}

static void translate_all(struct tp_srx_import *import)
{
	static const char *const lists[] = {"logical-systems", "tenants"};
	struct tp_srx_system firewall;

	tp_srx_system_open(&firewall, import, import->file->root, import->document);
	translate(&firewall);
	for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
		TP_SRX_EACH (top, tp_srx_take(import->file, import->file->root, lists[i]))
			translate_tenant(&firewall, top);
	tp_srx_translate_cluster(&firewall);
	tp_srx_account_for_ports(&firewall);
	tp_srx_system_close(&firewall);
}

static void free_origin(gpointer origin)
{
	json_decref(((struct tp_srx_origin *)origin)->part);
	g_free(origin);
}

/* In the order in which people read a configuration. */
static json_t *arranged(json_t *document)
{
	static const char *const keys[] = {"version",    "cluster",        "ports",    "zones",
					   "interfaces", "bridges",        "routers",  "routes",
					   "neighbors",  "addresses",      "services", "schedules",
					   "policies",   "default-policy", "nat"};
	json_t *copy = json_object();

	for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
		json_object_set(copy, keys[i], json_object_get(document, keys[i]));
	json_object_update_missing(copy, document);
	return copy;
}

static bool has_failed(const struct tp_srx_file *file)
{
	return file->remarks[TP_SRX_ERROR]->len > 0;
}

json_t *tp_junos_import(const char *bytes, size_t size, const json_t *devices, json_t **report)
{
	struct tp_srx_file *file = tp_srx_file_create();
	json_auto_t *document = json_pack("{si}", "version", 1), *unused = json_deep_copy(devices);
	g_autoptr(GHashTable) origins = g_hash_table_new_full(NULL, NULL, NULL, free_origin),
			      ports = g_hash_table_new(g_str_hash, g_str_equal);
	struct tp_srx_import import = {file, document, unused, origins, ports, 0};

	tp_srx_read(file, bytes, size);
	if (!has_failed(file))
		tp_srx_inherit(file);
	if (!has_failed(file))
		translate_all(&import);
	if (!has_failed(file))
		tp_srx_repair(&import);

	json_t *result = has_failed(file) ? NULL : arranged(document);

	*report = tp_srx_report(file);
	tp_srx_file_free(file);
	return result;
}
