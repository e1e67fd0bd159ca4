/* Turnpike's rules tell zones apart, and not interfaces. So an SRX's zone becomes one zone for each
 * kind of interface that it has. */
#include "junos/network/network.h"

struct tp_srx_zone *tp_srx_zone(struct tp_srx_system *system, const struct tp_srx_node *name)
{
	struct tp_srx_zone *zone = g_hash_table_lookup(system->zones, name->word);

	if (!zone)
		tp_srx_undefined(system->file, "zone", name);
	return zone;
}

/* Units with equal traits can share a part. */
static char *traits_of(struct tp_srx_file *file, const struct tp_srx_unit *unit,
		       const json_t *admitted)
{
	static const char *const filters[] = {"family inet filter", "family inet6 filter"};
	GString *traits = g_string_new(unit->zone->node->word);

	g_string_append_printf(traits, "\n%s\n%s\n%d", unit->router ?: "",
			       unit->is_singled_out ? unit->srx_name : "",
			       tp_srx_switched(file, unit) != NULL);
	for (size_t i = 0; i < json_array_size(admitted); i++)
		g_string_append_printf(traits, " %s",
				       json_string_value(json_array_get(admitted, i)));
	for (size_t i = 0; i < G_N_ELEMENTS(filters); i++) {
		const struct tp_srx_node *top = tp_srx_peek(file, unit->node, filters[i]);

		for (const struct tp_srx_node *node = top; node; node = tp_srx_walk(top, node))
			g_string_append_printf(traits, "\n%zu %s", i, node->word);
	}
	return g_string_free(traits, false);
}

static const char *add_part(struct tp_srx_system *system, struct tp_srx_zone *zone,
			    const struct tp_srx_unit *unit, json_t *admitted)
{
	struct tp_srx_file *file = system->file;
	bool is_first = !unit || json_array_size(zone->parts) == 0;
	const char *name =
		is_first ? tp_srx_name(system, "zone", zone->node->word, zone->node)
			 : tp_srx_name(system, "zone",
				       tp_srx_text(file, "%s-%s", zone->node->word, unit->srx_name),
				       NULL);
	json_t *part = tp_srx_map(tp_srx_map(system->config, "zones"), name);
	json_t *screens = tp_srx_screens(system, zone);

	if (!is_first)
		tp_srx_remark(file, TP_SRX_NAMES, unit->entry->line,
			      "%s differs from others in \"%s\" by its NAT, filters, services or "
			      "router, so it is in a zone \"%s\" with the same policies",
			      unit->srx_name, zone->node->word, name);
	tp_srx_trace(system->import, part, zone->node, TP_SRX_FAIL);
	tp_srx_describe(file, part, zone->node);
	tp_srx_put(part, "router", unit ? unit->router : NULL);
	if (json_array_size(admitted) > 0)
		json_object_set(part, "host-inbound", admitted);
	if (unit && tp_srx_switched(file, unit))
		json_object_del(screens, "spoofing");
	if (screens)
		json_object_set_new(part, "screens", screens);
	tp_srx_append(zone->parts, name);
	return name;
}

static void place(struct tp_srx_system *system, struct tp_srx_unit *unit, GHashTable *parts)
{
	json_auto_t *admitted = tp_srx_host_inbound(system->file, unit->zone, unit);
	char *traits = traits_of(system->file, unit, admitted);

	unit->part =
		g_hash_table_lookup(parts, traits) ?: add_part(system, unit->zone, unit, admitted);
	g_hash_table_insert(parts, traits, (char *)unit->part);
}

static void finish_zone(struct tp_srx_system *system, struct tp_srx_zone *zone)
{
	json_auto_t *admitted = tp_srx_host_inbound(system->file, zone, NULL);

	if (json_array_size(zone->parts) == 0)
		add_part(system, zone, NULL, admitted);
	tp_srx_ignore_each(zone->node, "application-tracking source-identity-log",
			   "Turnpike has its own logs");
	tp_srx_lack(tp_srx_peek(system->file, zone->node, "tcp-rst"),
		    "a segment without a session is dropped, and not answered");
}

/* A source's route must always lead into its zone, so a zone of its own gives a unit this check. */
static bool checks_sources(struct tp_srx_file *file, const struct tp_srx_unit *unit)
{
	struct tp_srx_node *ipv4 = tp_srx_peek(file, unit->node, "family inet rpf-check");
	struct tp_srx_node *ipv6 = tp_srx_peek(file, unit->node, "family inet6 rpf-check");

	return tp_srx_mark(ipv4) != tp_srx_mark(ipv6);
}

void tp_srx_translate_zones(struct tp_srx_system *system)
{
	g_autoptr(GHashTable) parts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	/* The ordinary units go first, and so keep the zone's name. */
	for (int singled_out = 0; singled_out <= 1; singled_out++) {
		for (guint i = 0; i < system->units->len; i++) {
			struct tp_srx_unit *unit = system->units->pdata[i];

			unit->is_singled_out |= checks_sources(system->file, unit);
			if (unit->zone && unit->is_singled_out == singled_out &&
			    !tp_srx_is_management(unit->physical))
				place(system, unit, parts);
		}
	}
	TP_SRX_EACH (node, tp_srx_peek(system->file, system->security, "zones security-zone"))
		finish_zone(system, tp_srx_zone(system, node));
	tp_srx_ignore(tp_srx_peek(system->file, system->security, "zones functional-zone"),
		      "management uses the host's own network");
	TP_SRX_EACH (option, tp_srx_take(system->file, system->security, "screen ids-option"))
		if (!g_hash_table_contains(system->objects, option))
			tp_srx_ignore(option, "no zone uses it");
}
