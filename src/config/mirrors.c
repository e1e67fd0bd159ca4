/* Keeps a mirror apart from the traffic that is forwarded: a copy of a packet must never find a
 * session that could send it on. */
#include "config/loader.h"

static bool is_mirror(const struct tp_config *config, size_t interface)
{
	unsigned port = config->interfaces[interface].port;

	return port < config->port_count && config->ports[port].is_mirror;
}

static bool is_routed_to(const struct tp_config *config, size_t interface)
{
	for (size_t i = 0; i < config->route_count; i++)
		for (size_t via = 0; via < config->routes[i].via_count; via++)
			if (config->routes[i].via[via].interface == interface)
				return true;
	return false;
}

static void check_zone(const struct tp_config *config, const struct tp_node *node)
{
	unsigned zone = config->interfaces[node->index].zone;

	if (zone < config->zone_count && config->zones[zone].screens.enabled != 0)
		tp_complain(node, "a mirror's zone cannot have screens");
	for (size_t i = 0; i < config->interface_count; i++)
		if (config->interfaces[i].zone == zone && !is_mirror(config, i)) {
			tp_complain(node,
				    "a mirror cannot share its zone with \"%s\", which forwards",
				    config->interfaces[i].name);
			return;
		}
}

void tp_check_mirrors(const struct tp_config *config, const struct tp_node *root)
{
	struct tp_node map = tp_node_get(root, "interfaces");

	for (struct tp_node node = {0}; tp_node_next(&map, &node);) {
		if (!is_mirror(config, node.index))
			continue;
		if (config->interfaces[node.index].address_count > 0)
			tp_complain(&node, "an interface on a mirror port has no addresses");
		if (is_routed_to(config, node.index))
			tp_complain(&node, "no route can lead to a mirror port");
		check_zone(config, &node);
	}
}
