/* A VLAN with one port becomes a routed interface, and one with more a bridge. */
#include "junos/network/network.h"
#include "junos/values.h"

enum {
	MOST_VLAN = 4094
};

struct member {
	struct tp_srx_unit *unit;
	bool is_tagged;
};

struct vlan {
	struct tp_srx_node *node;
	unsigned id;
	GArray *members;
	struct tp_srx_unit *routed; /* NULL unless it has one in a zone. */
};

static bool names_vlan(struct tp_srx_file *file, struct tp_srx_node *entry, const struct vlan *vlan)
{
	struct tp_range ids;

	if (tp_srx_is(entry, "all") || tp_srx_is(entry, vlan->node->word))
		return true;
	return entry->word[strspn(entry->word, G_CSET_DIGITS "-")] == '\0' &&
	       tp_srx_ports(file, entry, &ids) && ids.first <= vlan->id && vlan->id <= ids.last;
}

static void consider(struct tp_srx_file *file, struct vlan *vlan, struct tp_srx_unit *unit,
		     struct tp_srx_node *family)
{
	const char *mode = tp_srx_word(file, family, "interface-mode")
				   ?: tp_srx_word(file, family, "port-mode");
	const struct tp_srx_node *list = tp_srx_take(file, family, "vlan members") ?: tp_srx_take(file, family, "vlan-id-list") ?: tp_srx_take(file, family, "vlan-id");
	const struct tp_srx_node *physical = unit->node->parent->parent;
	const char *native = tp_srx_word(file, physical, "native-vlan-id")
				     ?: tp_srx_word(file, family, "native-vlan-id");
	bool is_native = native && (tp_srx_is(vlan->node, native) ||
				    strcmp(native, tp_srx_text(file, "%u", vlan->id)) == 0);
	bool is_member = is_native || (!list && tp_srx_is(vlan->node, "default")) ||
			 tp_srx_mark(tp_srx_child(file, tp_srx_peek(file, vlan->node, "interface"),
						  unit->srx_name));
	struct member member = {unit, g_strcmp0(mode, "trunk") == 0 && !is_native};

	TP_SRX_EACH (entry, list)
		is_member = (tp_srx_spend(file, 1, entry->line) && names_vlan(file, entry, vlan)) ||
			    is_member;
	if (is_member)
		g_array_append_val(vlan->members, member);
}

/* A bridge leaves tags alone, so its members are all tagged or all untagged. The greater number
 * stay. */
static void keep_one_tagging(struct tp_srx_file *file, struct vlan *vlan)
{
	guint tagged = 0;

	for (guint i = 0; i < vlan->members->len; i++)
		tagged += g_array_index(vlan->members, struct member, i).is_tagged;

	bool keeps_tags = 2 * tagged >= vlan->members->len;

	for (guint i = vlan->members->len; i-- > 0;) {
		const struct member *member = &g_array_index(vlan->members, struct member, i);

		if (member->is_tagged == keeps_tags)
			continue;
		tp_srx_lack(tp_srx_switched(file, member->unit),
			    tp_srx_text(file,
					"a bridge neither adds nor removes tags, so this port is "
					"left out of the VLAN \"%s\"",
					vlan->node->word));
		g_array_remove_index(vlan->members, i);
	}
}

/* Between ports that are in no zone, the SRX switches without a policy. */
static const char *free_zone(struct tp_srx_system *system, const char *bridge)
{
	const char *wanted = tp_srx_text(system->file, "%s-switched", bridge);
	const char *zone = tp_srx_name(system, "zone", wanted, NULL);

	tp_srx_map(tp_srx_map(system->config, "zones"), zone);
	json_array_append_new(tp_srx_list(system->config, "policies"),
			      json_pack("{ss s[s] s[s] ss}", "name",
					tp_srx_name(system, "policy", wanted, NULL), "from", zone,
					"to", zone, "action", "permit"));
	return zone;
}

static void make_bridge(struct tp_srx_system *system, const struct vlan *vlan)
{
	const char *bridge = tp_srx_name(system, "bridge", vlan->node->word, vlan->node),
		   *switched = NULL;
	json_t *object = tp_srx_map(tp_srx_map(system->config, "bridges"), bridge);

	tp_srx_trace(system->import, object, vlan->node, TP_SRX_LEAVE_OUT);
	tp_srx_describe(system->file, object, vlan->node);
	for (guint i = 0; i < vlan->members->len; i++) {
		const struct member *member = &g_array_index(vlan->members, struct member, i);
		const struct tp_srx_unit *unit = member->unit;
		const char *wanted = tp_srx_text(system->file, "%s.%u", unit->physical,
						 member->is_tagged ? vlan->id : 0);
		unsigned mtu = tp_srx_port_mtu(system->file, unit->physical);
		json_auto_t *interface = json_pack("{ss}", "bridge", bridge);

		if (!tp_srx_attach(system, interface, unit, member->is_tagged ? vlan->id : 0))
			continue;
		if (!unit->part && !switched)
			switched = free_zone(system, bridge);
		tp_srx_put(interface, "zone", unit->part ?: switched);
		tp_srx_describe(system->file, interface, unit->node);
		if (mtu != 0)
			json_object_set_new(interface, "mtu", json_integer(mtu));
		json_object_set(
			tp_srx_map(system->config, "interfaces"),
			tp_srx_name(system, "interface", wanted, NULL),
			tp_srx_trace(system->import, interface, unit->node, TP_SRX_LEAVE_OUT));
	}
	if (vlan->routed)
		tp_srx_add_interface(system, vlan->routed, json_pack("{ss}", "bridge", bridge));
}

static void make_routed(struct tp_srx_system *system, const struct vlan *vlan)
{
	const struct member *member = &g_array_index(vlan->members, struct member, 0);
	json_auto_t *interface = json_object();

	tp_srx_ignore_each(vlan->node, "description", "the VLAN becomes a plain interface");
	tp_srx_ignore_each(member->unit->node, "description", "the VLAN becomes a plain interface");
	if (tp_srx_attach(system, interface, member->unit, member->is_tagged ? vlan->id : 0))
		tp_srx_add_interface(system, vlan->routed, json_incref(interface));
}

static void translate_vlan(struct tp_srx_system *system, struct tp_srx_node *node,
			   const GPtrArray *switched)
{
	struct tp_srx_file *file = system->file;

	if (tp_srx_peek(file, node, "vlan-id none") || tp_srx_peek(file, node, "vlan-id all")) {
		tp_srx_lack(node, "a bridge neither adds nor removes tags, and has one VLAN");
		return;
	}

	const char *routed = tp_srx_word(file, node, "l3-interface")
				     ?: tp_srx_word(file, node, "routing-interface");
	g_autoptr(GArray) members = g_array_new(false, false, sizeof(struct member));
	struct vlan vlan = {node, tp_srx_number(file, node, "vlan-id", MOST_VLAN, 0), members,
			    routed ? tp_srx_unit(system, routed) : NULL};

	if (vlan.routed && (!vlan.routed->part || vlan.routed->interface))
		vlan.routed = NULL;
	for (guint i = 0; i < switched->len && tp_srx_spend(file, 1, node->line); i++)
		consider(file, &vlan, switched->pdata[i],
			 tp_srx_mark(tp_srx_switched(file, switched->pdata[i])));
	keep_one_tagging(file, &vlan);
	if (members->len > 1)
		make_bridge(system, &vlan);
	else if (members->len == 1 && vlan.routed)
		make_routed(system, &vlan);
	else
		tp_srx_ignore(node, "the VLAN joins nothing");
}

/* In transparent mode every frame needs zones and a policy. Only that mode has ports in zones. */
static bool is_transparent(const struct tp_srx_system *system)
{
	struct tp_srx_file *file = system->file;
	bool is_so = tp_srx_peek(file, file->root,
				 "protocols l2-learning global-mode transparent-bridge");

	for (guint i = 0; i < system->units->len && !is_so; i++) {
		const struct tp_srx_unit *unit = system->units->pdata[i];
		const struct tp_srx_node *family = tp_srx_switched(file, unit);

		is_so = family && (unit->part || tp_srx_is(family, "bridge"));
	}
	return is_so;
}

void tp_srx_translate_switching(struct tp_srx_system *system)
{
	struct tp_srx_file *file = system->file;
	g_autoptr(GPtrArray) switched = g_ptr_array_new();
	bool needs_zones = is_transparent(system);

	for (guint i = 0; i < system->units->len; i++) {
		struct tp_srx_unit *unit = system->units->pdata[i];

		if (!tp_srx_switched(file, unit))
			continue;
		if (needs_zones && !unit->part)
			tp_srx_ignore(unit->node,
				      "the interface is in no zone, so it carries nothing");
		else
			g_ptr_array_add(switched, unit);
	}
	TP_SRX_EACH (node, tp_srx_take(file, system->top, "vlans")
				   ?: tp_srx_take(file, system->top, "bridge-domains"))
		translate_vlan(system, node, switched);
	for (guint i = 0; i < system->units->len; i++) {
		const struct tp_srx_unit *unit = system->units->pdata[i];

		if (unit->part && !unit->interface && tp_srx_among(unit->physical, "irb vlan"))
			tp_srx_lack(unit->node ?: unit->entry, "no port is in its VLAN");
	}
}
