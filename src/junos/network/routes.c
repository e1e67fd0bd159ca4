#include "config/bounds.h"
#include "junos/network/network.h"
#include "junos/values.h"

enum {
	STATIC_PREFERENCE = 5,
	MOST_PREFERENCE = 255,
};

struct subnet {
	struct tp_prefix prefix;
	const struct tp_srx_unit *unit;
};

struct hop {
	const char *via;
	unsigned preference, metric;
};

struct table {
	struct tp_srx_system *system;
	json_t *holder; /* Of its "routes". */
	GArray *subnets;
	GHashTable *prefixes; /* Those that are connected or have a route. */
};

static void gather_subnets(struct table *table, const struct tp_srx_unit *unit)
{
	struct tp_srx_file *file = table->system->file;
	struct subnet subnet = {.unit = unit};
	const struct tp_srx_node *families = tp_srx_peek(file, unit->node, "family");

	for (const struct tp_srx_node *family = families ? families->first : NULL; family;
	     family = family->next) {
		TP_SRX_EACH (address, tp_srx_peek(file, family, "address")) {
			if (!tp_prefix_parse(address->word, &subnet.prefix))
				continue;
			g_array_append_val(table->subnets, subnet);
			if (unit->interface)
				g_hash_table_add(table->prefixes,
						 (char *)tp_srx_network_text(file, subnet.prefix));
		}
	}
}

/* The unit by which a next hop is reached, or NULL. `*via` is how Turnpike names that hop. */
static const struct tp_srx_unit *reach(const struct table *table, struct tp_srx_node *hop,
				       const char **via)
{
	struct tp_srx_file *file = table->system->file;
	const char *scope = tp_srx_word(file, hop, "interface");
	const struct tp_srx_unit *unit = tp_srx_unit(table->system, scope ?: hop->word);
	struct tp_address address;

	*via = hop->word;
	if (unit && !scope)
		*via = tp_srx_text(file, "interface/%s", unit->name ?: "");
	else if (unit && g_ascii_strncasecmp(hop->word, "fe80:", strlen("fe80:")) == 0)
		*via = tp_srx_text(file, "%s%%%s", hop->word, unit->name ?: "");
	if (unit || !tp_address_parse(hop->word, &address) ||
	    !tp_srx_spend(file, table->subnets->len / 64, hop->line))
		return unit;
	for (guint i = 0; i < table->subnets->len; i++) {
		const struct subnet *subnet = &g_array_index(table->subnets, struct subnet, i);

		if (tp_prefix_contains(subnet->prefix, address) && (!unit || !unit->interface))
			unit = subnet->unit;
	}
	return unit;
}

/* Returns whether any hop is not on the management network. */
static bool gather_hops(const struct table *table, GArray *hops, const struct tp_srx_node *list,
			struct hop usual)
{
	struct tp_srx_file *file = table->system->file;
	bool is_forwarded = false;

	TP_SRX_EACH (node, list) {
		struct hop hop = {
			NULL, tp_srx_number(file, node, "preference", UINT32_MAX, usual.preference),
			tp_srx_number(file, node, "metric", UINT32_MAX, usual.metric)};
		const struct tp_srx_unit *unit = reach(table, node, &hop.via);

		if (unit && tp_srx_is_management(unit->physical))
			continue;
		is_forwarded = true;
		if (!unit || !unit->interface)
			tp_srx_lack(node, "the next hop is on no interface that was carried over");
		else if (hops->len == TP_MAX_NEXT_HOPS)
			tp_srx_lack(node, "a route has at most 16 next hops");
		else
			g_array_append_val(hops, hop);
	}
	return is_forwarded;
}

static int by_merit(gconstpointer left, gconstpointer right)
{
	const struct hop *a = left, *b = right;

	return (a->preference > b->preference) - (a->preference < b->preference)
		       ?: (a->metric > b->metric) - (a->metric < b->metric);
}

/* Turnpike has no metrics, so a worse metric becomes the next preference. */
static json_t *via_of(GArray *hops)
{
	json_t *via = json_array();
	unsigned preference = 0;

	g_array_sort(hops, by_merit);
	for (guint i = 0; i < hops->len; i++) {
		const struct hop *hop = &g_array_index(hops, struct hop, i);

		if (i == 0 || by_merit(hop - 1, hop) != 0)
			preference = MIN(MAX(hop->preference, preference + 1),
					 MOST_PREFERENCE - (hops->len - 1 - i));
		json_array_append_new(via, preference == STATIC_PREFERENCE
						   ? json_string(hop->via)
						   : json_pack("{ss si}", "next-hop", hop->via,
							       "preference", (int)preference));
	}
	return via;
}

static json_t *next_table(const struct table *table, const struct tp_srx_node *name)
{
	const char *end = g_strrstr(name->word, ".inet");
	const char *router =
		end ? g_hash_table_lookup(table->system->routers,
					  tp_srx_text(table->system->file, "%.*s",
						      (int)(end - name->word), name->word))
		    : "default";

	if (!router)
		tp_srx_undefined(table->system->file, "routing table", name);
	return json_sprintf("router/%s", router ?: "default");
}

/* NULL for a route of the management network. */
static json_t *destination_of(const struct table *table, struct tp_srx_node *route,
			      struct hop usual)
{
	struct tp_srx_file *file = table->system->file;
	const struct tp_srx_node *other = tp_srx_value(file, route, "next-table");
	const struct tp_srx_node *plain = tp_srx_take(file, route, "next-hop"),
				 *qualified = tp_srx_take(file, route, "qualified-next-hop");
	g_autoptr(GArray) hops = g_array_new(false, false, sizeof(struct hop));

	if (other)
		return next_table(table, other);
	if (tp_srx_choice(route, "discard reject receive"))
		return json_string("discard");
	if (gather_hops(table, hops, plain, usual) + gather_hops(table, hops, qualified, usual) ==
	    0)
		return NULL;
	if (hops->len > 0)
		return via_of(hops);
	tp_srx_remark(file, TP_SRX_ROUTES, route->line,
		      "no next hop of %s can be reached, so its traffic is discarded", route->word);
	return json_string("discard");
}

static void add_route(struct table *table, const char *prefix, json_t *via,
		      struct tp_srx_node *origin, unsigned preference)
{
	json_t *route = json_pack("{ss so}", "prefix", prefix, "via", via);

	if (json_array_size(via) == 1 && json_is_string(json_array_get(via, 0)))
		json_object_set(route, "via", json_array_get(via, 0));
	else if (json_is_string(via) && preference != STATIC_PREFERENCE)
		json_object_set_new(route, "preference",
				    json_integer(CLAMP(preference, 1, MOST_PREFERENCE)));
	g_hash_table_add(table->prefixes, (char *)prefix);
	json_array_append_new(tp_srx_list(table->holder, "routes"),
			      tp_srx_trace(table->system->import, route, origin, TP_SRX_DISCARD));
}

static void translate_static(struct table *table, const struct tp_srx_node *routes)
{
	struct tp_srx_file *file = table->system->file;
	unsigned preference =
		tp_srx_number(file, routes, "defaults preference", UINT32_MAX, STATIC_PREFERENCE);
	struct tp_prefix prefix;

	TP_SRX_EACH (node, tp_srx_take(file, routes, "route")) {
		struct hop usual = {NULL,
				    tp_srx_number(file, node, "preference", UINT32_MAX, preference),
				    tp_srx_number(file, node, "metric", UINT32_MAX, 0)};

		if (!tp_srx_prefix(file, node, &prefix))
			continue;

		const char *text = tp_srx_network_text(file, prefix);
		bool is_used = !g_hash_table_contains(table->prefixes, text) &&
			       !tp_srx_peek(file, node, "no-install");
		json_t *via = is_used ? destination_of(table, node, usual) : NULL;

		tp_srx_ignore_each(
			node, "retain no-retain readvertise no-readvertise install tag community",
			"it is for routing protocols");
		if (via)
			add_route(table, text, via, node, usual.preference);
		else
			tp_srx_ignore(node,
				      is_used ? "it leads nowhere, or to the management network"
					      : "the SRX does not forward by it");
	}
}

/* The SRX routes a traffic selector's remote prefix into its tunnel unasked. */
static void add_selector_routes(struct table *table, const struct tp_srx_unit *unit)
{
	struct tp_srx_file *file = table->system->file;
	struct tp_prefix prefix;

	TP_SRX_EACH (selector, unit->selectors) {
		struct tp_srx_node *remote = tp_srx_value(file, selector, "remote-ip");

		if (remote && tp_srx_prefix(file, remote, &prefix) &&
		    !g_hash_table_contains(table->prefixes, tp_srx_network_text(file, prefix)))
			add_route(table, tp_srx_network_text(file, prefix),
				  unit->name ? json_sprintf("interface/%s", unit->name)
					     : json_string("discard"),
				  remote, STATIC_PREFERENCE);
	}
}

static void report_learned(struct tp_srx_file *file, const struct tp_srx_node *top)
{
	const struct tp_srx_node *protocols = tp_srx_peek(file, top, "protocols"),
				 *options = tp_srx_peek(file, top, "routing-options");
	const char *where = top->parent ? tp_srx_text(file, " in \"%s\"", top->word) : "";

	for (const struct tp_srx_node *node = protocols ? protocols->first : NULL; node;
	     node = node->next)
		if (tp_srx_among(node->word, "bgp ospf ospf3 rip ripng isis"))
			tp_srx_remark(file, TP_SRX_ROUTES, node->line,
				      "routes from %s%s are missing until FRR is configured",
				      node->word, where);
	for (const struct tp_srx_node *node = options ? options->first : NULL; node;
	     node = node->next)
		if (tp_srx_among(node->word,
				 "instance-import interface-routes auto-export generate"))
			tp_srx_remark(file, TP_SRX_ROUTES, node->line,
				      "routes from %s%s are missing; add static ones, such as to "
				      "router/NAME",
				      node->word, where);
}

static void translate_table(struct tp_srx_system *system, const struct tp_srx_node *top,
			    const char *router)
{
	struct tp_srx_file *file = system->file;
	g_autoptr(GArray) subnets = g_array_new(false, false, sizeof(struct subnet));
	g_autoptr(GHashTable) prefixes = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GPtrArray) units = g_ptr_array_new();
	struct table table = {system,
			      router ? tp_srx_map(tp_srx_map(system->config, "routers"), router)
				     : system->config,
			      subnets, prefixes};

	tp_srx_spend(file, system->units->len / 64, top->line);
	for (guint i = 0; i < system->units->len && !file->is_spent; i++)
		if (((struct tp_srx_unit *)system->units->pdata[i])->router == router)
			g_ptr_array_add(units, system->units->pdata[i]);
	for (guint i = 0; i < units->len; i++)
		gather_subnets(&table, units->pdata[i]);
	translate_static(&table, tp_srx_take(file, top, "routing-options static"));
	TP_SRX_EACH (rib, tp_srx_take(file, top, "routing-options rib"))
		if (g_str_has_suffix(rib->word, "inet.0") || g_str_has_suffix(rib->word, "inet6.0"))
			translate_static(&table, tp_srx_take(file, rib, "static"));
	for (guint i = 0; i < units->len; i++)
		add_selector_routes(&table, units->pdata[i]);
	report_learned(file, top);
}

void tp_srx_translate_routes(struct tp_srx_system *system)
{
	translate_table(system, system->top, NULL);
	TP_SRX_EACH (instance, tp_srx_peek(system->file, system->top, "routing-instances")) {
		const char *router = g_hash_table_lookup(system->routers, instance->word);

		if (router)
			translate_table(system, instance, router);
	}
}
