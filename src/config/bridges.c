/* Bridges and wires, and what their members may be. */
#include "base/heap.h"
#include "config/loader.h"

#include <stdlib.h>

enum {
	WIRE_MEMBERS = 2
};

void tp_load_bridges(struct tp_loader *loader, const struct tp_node *root)
{
	struct tp_config *config = loader->config;
	struct tp_node map = tp_node_get(root, "bridges");

	loader->bridges = tp_names_after(config->bridge_count, &map, "bridge");
	for (struct tp_node node = {0}; tp_node_next(&map, &node);)
		config->bridges[config->bridge_count++] = (struct tp_bridge_config){
			.name = tp_qualified_name(loader, node.key),
			.is_wire = tp_node_setting(&node, "mode"),
			.mirrors_link = tp_node_setting(&node, "mirror-link"),
			.passes = tp_node_setting(&node, "pass"),
			.ageing_s = tp_node_setting(&node, "ageing"),
		};
}

static void check_member(const struct tp_config *config, const struct tp_node *node,
			 const struct tp_interface_config *member,
			 const struct tp_interface_config *first)
{
	if (member->address_count > 0)
		tp_complain(node,
			    "a member of a bridge has no addresses; give them to an interface "
			    "that names the bridge and no port");
	if (member->vlan != first->vlan)
		tp_complain(node,
			    "must have the VLAN of \"%s\", because a bridge leaves tags alone",
			    tp_local_name(first->name));
	if (member->zone != TP_UNKNOWN_ZONE &&
	    config->zones[member->zone].screens.enabled & TP_SCREEN_BIT(SPOOFING))
		tp_complain(node,
			    "its zone screens for spoofing, which needs routes; a bridge has none");
	if (member->port != TP_PORTLESS && config->ports[member->port].is_mirror)
		tp_complain(node, "a mirror port cannot be in a bridge");
}

static void add_member(struct tp_loader *loader, const struct tp_node *node, unsigned index)
{
	struct tp_config *config = loader->config;
	struct tp_bridge_config *bridge = &config->bridges[config->interfaces[index].bridge];

	/* Each has a port of its own. */
	if (bridge->members == NULL)
		bridge->members = tp_storage_allocate(loader->storage, TP_MAX_PORTS, sizeof(index));
	if (bridge->member_count < TP_MAX_PORTS)
		bridge->members[bridge->member_count++] = index;
	check_member(config, node, &config->interfaces[index],
		     &config->interfaces[bridge->members[0]]);
}

static void check_gateway(const struct tp_node *node, const struct tp_bridge_config *bridge)
{
	if (bridge->is_wire)
		tp_complain(node, "a wire has no routed interface; give this one a port");
	else
		tp_claim(node, "the routed interface of bridge \"%s\"",
			 tp_local_name(bridge->name));
}

static void check_bridge(const struct tp_config *config, const struct tp_node *node,
			 struct tp_bridge_config *bridge)
{
	if (bridge->is_wire && bridge->member_count != WIRE_MEMBERS)
		tp_complain(node, "a wire has exactly two members, not %zu", bridge->member_count);
	else if (bridge->member_count < WIRE_MEMBERS)
		tp_complain(node, "a bridge needs at least two interfaces that name it and a port");
	bridge->mirrors_link &= bridge->is_wire && bridge->member_count == WIRE_MEMBERS &&
				config->interfaces[bridge->members[0]].vlan == 0;
}

/* A session is known by its zone, so a routed packet must never find one that is bridged. */
static void check_zone(const struct tp_node *node, const struct tp_interface_config *interface,
		       const struct tp_interface_config **firsts)
{
	if (interface->zone == TP_UNKNOWN_ZONE)
		return;

	const struct tp_interface_config *first = firsts[interface->zone] ?: interface;

	firsts[interface->zone] = first;
	if ((first->kind == TP_INTERFACE_BRIDGED) != (interface->kind == TP_INTERFACE_BRIDGED))
		tp_complain(node,
			    "cannot share its zone with \"%s\", as one is bridged and one routed",
			    tp_local_name(first->name));
}

void tp_fill_bridges(struct tp_loader *loader, const struct tp_node *root)
{
	struct tp_config *config = loader->config;
	struct tp_node bridges = tp_node_get(root, "bridges"),
		       map = tp_node_get(root, "interfaces");
	const struct tp_interface_config **firsts = tp_allocate(config->zone_count, sizeof(void *));

	for (struct tp_node node = {0}; tp_node_next(&map, &node);) {
		unsigned index = (unsigned)(loader->interfaces.first + node.index);
		const struct tp_interface_config *interface = &config->interfaces[index];

		if (interface->kind == TP_INTERFACE_BRIDGED)
			add_member(loader, &node, index);
		else if (interface->kind == TP_INTERFACE_GATEWAY)
			check_gateway(&node, &config->bridges[interface->bridge]);
		check_zone(&node, interface, firsts);
	}
	for (struct tp_node node = {0}; tp_node_next(&bridges, &node);)
		check_bridge(config, &node, &config->bridges[loader->bridges.first + node.index]);
	free(firsts);
}
