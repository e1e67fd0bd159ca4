/* Keeps a mirror apart from the traffic that is forwarded: a copy of a packet must never find a
 * session that could send it on. */
#include "config/loader.h"

static bool is_mirror(const struct tp_config *config, size_t interface)
{
	unsigned port = config->interfaces[interface].port;

	return port < config->port_count && config->ports[port].is_mirror;
}

static void check_zone(const struct tp_config *config, const struct tp_node *node, unsigned zone)
{
	if (zone == TP_UNKNOWN_ZONE)
		return;
	if (config->zones[zone].screens.enabled != 0)
		tp_complain(node, "a mirror's zone cannot have screens");
	for (size_t i = 0; i < config->interface_count; i++)
		if (config->interfaces[i].zone == zone && !is_mirror(config, i)) {
			tp_complain(node,
				    "a mirror cannot share its zone with \"%s\", which forwards",
				    tp_local_name(config->interfaces[i].name));
			return;
		}
}

void tp_check_mirrors(const struct tp_loader *loader, const struct tp_node *root)
{
	const struct tp_config *config = loader->config;
	struct tp_node map = tp_node_get(root, "interfaces");

	for (struct tp_node node = {0}; tp_node_next(&map, &node);) {
		size_t index = loader->interfaces.first + node.index;

		if (!is_mirror(config, index))
			continue;
		if (config->interfaces[index].address_count > 0)
			tp_complain(&node, "an interface on a mirror port has no addresses");
		check_zone(config, &node, config->interfaces[index].zone);
	}
}
