/* What carries an interface. */
#include "config/grants.h"

static void load_port(struct tp_loader *loader, const struct tp_node *node,
		      struct tp_interface_config *interface)
{
	struct tp_node vlan = tp_node_get(node, "vlan");
	unsigned position;

	interface->vlan = tp_node_number(&vlan);
	if (!tp_grants_take_port(loader, node, interface->vlan, &position))
		return;
	interface->port = position;

	const char *port = loader->config->ports[position].name;
	if (vlan.fits)
		tp_claim(node, "VLAN %u of port \"%s\"", interface->vlan, port);
	else if (vlan.value == NULL)
		tp_claim(node, "port \"%s\" without a VLAN", port);
}

static void load_link(struct tp_loader *loader, const struct tp_node *link,
		      struct tp_interface_config *interface)
{
	struct tp_interface_config *interfaces = loader->config->interfaces;

	if (!link->fits || !tp_grants_take_link(loader, link))
		return;

	const json_t *first = json_object_get(loader->links, tp_node_text(link));

	if (first == NULL) {
		json_object_set_new_nocheck(loader->links, tp_node_text(link),
					    json_integer(interface - interfaces));
		return;
	}
	interface->other_end = &interfaces[json_integer_value(first)];
	interfaces[json_integer_value(first)].other_end = interface;
}

static void check_looped_count(struct tp_loader *loader, const struct tp_node *node)
{
	if (++loader->config->looped_count == TP_MAX_LOOPED_INTERFACES + 1)
		tp_complain(
			node,
			"the whole firewall has room for %d ends of links and routed interfaces "
			"of bridges",
			TP_MAX_LOOPED_INTERFACES);
}

void tp_load_attachment(struct tp_loader *loader, const struct tp_node *node,
			struct tp_interface_config *interface)
{
	struct tp_node link = tp_node_get(node, "link"), vlan = tp_node_get(node, "vlan");
	bool has_port = tp_node_get(node, "port").value != NULL;
	bool has_bridge = tp_node_get(node, "bridge").value != NULL;
	bool is_loopback = tp_node_setting(node, "loopback");
	bool is_tunnel = tp_node_get(node, "tunnel").value != NULL;
	unsigned ways = (has_port || has_bridge) + (link.value != NULL) + is_loopback + is_tunnel;

	interface->port = TP_PORTLESS;
	if (ways == 0 && node->fits)
		tp_complain(node, "the key \"port\" is required");
	if (ways > 1)
		tp_complain(
			node,
			"can be a loopback, a tunnel, the end of a link, or on a port or bridge, "
			"but only one of these");
	if (ways != 1)
		return;
	if (has_port)
		load_port(loader, node, interface);
	else if (vlan.value != NULL)
		tp_complain(&vlan, "only an interface with a port has a VLAN");
	if (has_bridge &&
	    tp_names_resolve_key(&loader->bridges, node, "bridge", &interface->bridge))
		interface->kind = has_port ? TP_INTERFACE_BRIDGED : TP_INTERFACE_GATEWAY;
	if (is_loopback)
		interface->kind = TP_INTERFACE_LOOPBACK;
	if (is_tunnel)
		interface->kind = TP_INTERFACE_TUNNEL;
	if (link.value != NULL) {
		interface->kind = TP_INTERFACE_LINKED;
		load_link(loader, &link, interface);
	}
	if (!has_port && !is_loopback && !is_tunnel)
		check_looped_count(loader, node);
}
