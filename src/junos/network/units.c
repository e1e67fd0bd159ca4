/* Which logical interfaces there are, and in which zones and routing instances. */
#include "junos/network/network.h"

struct tp_srx_unit *tp_srx_unit(const struct tp_srx_system *system, const char *name)
{
	return g_hash_table_lookup(system->units_by_name,
				   strchr(name, '.') ? name
						     : tp_srx_text(system->file, "%s.0", name));
}

bool tp_srx_is_management(const char *physical)
{
	return tp_srx_among(physical, "fxp0 fxp1 em0 em1 me0 fab0 fab1 swfab0 swfab1");
}

struct tp_srx_node *tp_srx_switched(const struct tp_srx_file *file, const struct tp_srx_unit *unit)
{
	return tp_srx_peek(file, unit->node, "family ethernet-switching")
		       ?: tp_srx_peek(file, unit->node, "family bridge");
}

static struct tp_srx_unit *add_unit(struct tp_srx_system *system, const char *physical,
				    const char *number)
{
	struct tp_srx_unit *unit = g_new0(struct tp_srx_unit, 1);

	unit->srx_name = tp_srx_text(system->file, "%s.%s", physical, number);
	unit->physical = physical;
	unit->number = number;
	g_ptr_array_add(system->units, unit);
	g_hash_table_insert(system->units_by_name, (char *)unit->srx_name, unit);
	return unit;
}

static void join(struct tp_srx_system *system, struct tp_srx_zone *zone, struct tp_srx_node *entry)
{
	const char *dot = strrchr(entry->word, '.');
	struct tp_srx_unit *unit = tp_srx_unit(system, entry->word);

	if (!unit && dot)
		unit = add_unit(
			system,
			tp_srx_text(system->file, "%.*s", (int)(dot - entry->word), entry->word),
			dot + 1);
	if (!unit) {
		tp_srx_undefined(system->file, "interface", entry);
	} else if (unit->zone) {
		tp_srx_remark(system->file, TP_SRX_ERROR, entry->line,
			      "%s is already in the zone \"%s\"", unit->srx_name,
			      unit->zone->node->word);
	} else {
		unit->zone = zone;
		unit->entry = entry;
	}
}

static void join_the_rest(struct tp_srx_system *system, struct tp_srx_zone *zone,
			  struct tp_srx_node *entry)
{
	for (guint i = 0; i < system->units->len; i++) {
		struct tp_srx_unit *unit = system->units->pdata[i];

		if (!unit->zone && !tp_srx_is_management(unit->physical) &&
		    !tp_srx_switched(system->file, unit)) {
			unit->zone = zone;
			unit->entry = entry;
		}
	}
}

static void gather_zones(struct tp_srx_system *system)
{
	struct tp_srx_zone *catch_all = NULL;

	TP_SRX_EACH (node, tp_srx_take(system->file, system->security, "zones security-zone")) {
		struct tp_srx_zone *zone = g_new0(struct tp_srx_zone, 1);

		*zone = (struct tp_srx_zone){.node = node, .parts = json_array()};
		g_hash_table_insert(system->zones, (char *)node->word, zone);
		TP_SRX_EACH (entry, tp_srx_take(system->file, node, "interfaces")) {
			if (tp_srx_is(entry, "all"))
				catch_all = zone;
			else
				join(system, zone, entry);
		}
	}
	if (catch_all)
		join_the_rest(system, catch_all,
			      tp_srx_peek(system->file, catch_all->node, "interfaces all"));
}

static void gather_instance(struct tp_srx_system *system, struct tp_srx_node *instance)
{
	struct tp_srx_node *type = tp_srx_value(system->file, instance, "instance-type");
	const char *router = tp_srx_name(system, "router", instance->word, instance);
	json_t *object = tp_srx_map(tp_srx_map(system->config, "routers"), router);

	if (type && !tp_srx_among(type->word, "virtual-router vrf forwarding"))
		tp_srx_lack(type, "the instance becomes a plain virtual router");
	tp_srx_describe(system->file, object, instance);
	g_hash_table_insert(system->routers, (char *)instance->word, (char *)router);
	TP_SRX_EACH (member, tp_srx_take(system->file, instance, "interface")) {
		struct tp_srx_unit *unit = tp_srx_unit(system, member->word);

		if (unit)
			unit->router = router;
		else
			tp_srx_ignore(member, "no such interface is configured");
	}
}

void tp_srx_gather_units(struct tp_srx_system *system)
{
	TP_SRX_EACH (physical, tp_srx_take(system->file, system->top, "interfaces"))
		TP_SRX_EACH (node, tp_srx_take(system->file, physical, "unit"))
			add_unit(system, physical->word, node->word)->node = node;
	gather_zones(system);
	TP_SRX_EACH (instance, tp_srx_take(system->file, system->top, "routing-instances")) {
		if (tp_srx_is(instance, "mgmt_junos"))
			tp_srx_ignore(instance, "management uses the host's own network");
		else
			gather_instance(system, instance);
	}
}
