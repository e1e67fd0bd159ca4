/* The SRX asks the rule sets that fit a packet from the most specific on, and Turnpike its rules in
 * order. So the sets are sorted. */
#include "junos/nat/nat.h"
#include "junos/network/network.h"
#include "junos/rules/rules.h"

static const char *const scopes[] = {"interface", "zone", "routing-instance"};
static const char *const sides[] = {"from", "to"};

static const struct kind {
	const char *path;
	tp_srx_nat_translator *translate;
} kinds[] = {
	{"nat static rule-set", tp_srx_static_rule},
	{"nat destination rule-set", tp_srx_destination_rule},
	{"nat source rule-set", tp_srx_source_rule},
};

enum {
	SCOPES = G_N_ELEMENTS(scopes),
};

void tp_srx_single_out_for_nat(struct tp_srx_system *system)
{
	for (size_t i = 0; i < G_N_ELEMENTS(kinds) * G_N_ELEMENTS(sides); i++) {
		TP_SRX_EACH (set, tp_srx_take(system->file, system->security, kinds[i / 2].path)) {
			TP_SRX_EACH (name, tp_srx_peek(system->file,
						       tp_srx_peek(system->file, set, sides[i % 2]),
						       "interface")) {
				struct tp_srx_unit *unit = tp_srx_unit(system, name->word);

				if (unit)
					unit->is_singled_out = true;
			}
		}
	}
}

/* SCOPES if the set does not name that side. */
static unsigned scope_of(struct tp_srx_file *file, const struct tp_srx_node *set, const char *side)
{
	unsigned scope = 0;

	while (scope < SCOPES && !tp_srx_child(file, tp_srx_child(file, set, side), scopes[scope]))
		scope++;
	return scope;
}

static void add_zones_of_router(struct tp_srx_system *system, json_t *zones,
				const struct tp_srx_node *name)
{
	const char *router = g_hash_table_lookup(system->routers, name->word), *zone;
	json_t *settings;

	if (!router && !tp_srx_is(name, "default")) {
		tp_srx_undefined(system->file, "routing instance", name);
		return;
	}
	json_object_foreach (json_object_get(system->config, "zones"), zone, settings)
		if (tp_srx_spend(system->file, 1, name->line) &&
		    g_strcmp0(json_string_value(json_object_get(settings, "router")), router) == 0)
			tp_srx_append(zones, zone);
}

static void add_zones(struct tp_srx_system *system, json_t *zones, const struct tp_srx_node *name)
{
	if (tp_srx_is(name->parent, "interface")) {
		const struct tp_srx_unit *unit = tp_srx_unit(system, name->word);

		tp_srx_append(zones, unit ? unit->part : NULL);
	} else if (tp_srx_is(name->parent, "routing-instance")) {
		add_zones_of_router(system, zones, name);
	} else if (!tp_srx_is(name, "junos-host")) {
		const struct tp_srx_zone *zone = tp_srx_zone(system, name);

		if (zone && tp_srx_spend(system->file, json_array_size(zone->parts), name->line))
			json_array_extend(zones, zone->parts);
	}
}

/* NULL if no packet can fit the set. */
static json_t *context_of(struct tp_srx_system *system, struct tp_srx_node *set, bool has_to)
{
	json_auto_t *context = json_pack("{sn}", "name");

	for (size_t i = 0; i <= has_to; i++) {
		unsigned scope = scope_of(system->file, set, sides[i]);
		json_t *zones = tp_srx_list(context, sides[i]);

		if (scope == SCOPES) {
			tp_srx_remark(system->file, TP_SRX_ERROR, set->line,
				      "the rule set \"%s\" has no \"%s\", which the SRX requires",
				      set->word, sides[i]);
			return NULL;
		}
		TP_SRX_EACH (name,
			     tp_srx_take(system->file, tp_srx_take(system->file, set, sides[i]),
					 scopes[scope]))
			add_zones(system, zones, name);
		if (json_array_size(zones) == 0) {
			tp_srx_lack(set, "it names no interface that is in a zone; what the host "
					 "itself sends is not translated");
			return NULL;
		}
	}
	return json_incref(context);
}

static void translate_set(struct tp_srx_system *system, const struct kind *kind,
			  struct tp_srx_node *set, GHashTable *shared)
{
	struct tp_srx_file *file = system->file;
	json_auto_t *context = context_of(system, set, kind->translate == tp_srx_source_rule);
	size_t zones = json_array_size(json_object_get(context, "from")) +
		       json_array_size(json_object_get(context, "to"));

	tp_srx_ignore_each(set, "description", "there are no rule sets");
	TP_SRX_EACH (node, context ? tp_srx_take(file, set, "rule") : NULL) {
		if (!tp_srx_spend(file, 64 + zones, node->line))
			return;

		json_auto_t *json = json_deep_copy(context);
		struct tp_srx_nat_rule rule = {
			system,
			file,
			node,
			tp_srx_take(file, node, "match"),
			json,
			g_hash_table_contains(shared, node->word)
				? tp_srx_text(file, "%s-%s", set->word, node->word)
				: node->word};

		tp_srx_describe(file, json, node);

		const char *obstacle = kind->translate(&rule);

		if (obstacle)
			tp_srx_refuse(node, tp_srx_text(file, "the NAT rule \"%s\" is left out: %s",
							node->word, obstacle));
	}
}

static void translate_kind(struct tp_srx_system *system, const struct kind *kind)
{
	const struct tp_srx_node *sets = tp_srx_peek(system->file, system->security, kind->path);
	g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal),
			      shared = g_hash_table_new(g_str_hash, g_str_equal);

	TP_SRX_EACH (set, sets)
		TP_SRX_EACH (node, tp_srx_peek(system->file, set, "rule"))
			if (!g_hash_table_add(names, (char *)node->word))
				g_hash_table_add(shared, (char *)node->word);
	/* Where a packet goes counts for more than where it comes from. */
	for (unsigned to = 0; to <= SCOPES; to++)
		for (unsigned from = 0; from <= SCOPES; from++)
			TP_SRX_EACH (set, sets)
				if (scope_of(system->file, set, "to") == to &&
				    scope_of(system->file, set, "from") == from)
					translate_set(system, kind, set, shared);
}

/* Turnpike would answer for NAT addresses everywhere, and the SRX does where it is told to. */
static void translate_proxies(struct tp_srx_system *system)
{
	static const char *const lists[] = {"nat proxy-arp interface", "nat proxy-ndp interface"};

	for (guint i = 0; json_object_get(system->config, "nat") && i < system->units->len; i++) {
		json_t *interface = ((struct tp_srx_unit *)system->units->pdata[i])->interface;

		if (json_object_get(interface, "port") || json_object_get(interface, "bridge"))
			json_object_set_new(interface, "proxy-arp", json_false());
	}
	for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
		TP_SRX_EACH (name, tp_srx_take(system->file, system->security, lists[i])) {
			const struct tp_srx_unit *unit = tp_srx_unit(system, name->word);

			tp_srx_accept(name);
			json_object_del(unit ? unit->interface : NULL, "proxy-arp");
		}
	}
}

void tp_srx_translate_nat(struct tp_srx_system *system)
{
	for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
		translate_kind(system, &kinds[i]);
	tp_srx_source_pools(system);
	TP_SRX_EACH (pool, tp_srx_peek(system->file, system->security, "nat destination pool"))
		if (tp_srx_unread(tp_srx_peek(system->file, pool, "address")))
			tp_srx_ignore(pool, "no rule uses it");
	translate_proxies(system);
}
