/* Static routes and static neighbours. */
#include "config/literal.h"
#include "config/subnets.h"

#include <string.h>

/* Reports an address that cannot be another host on the interface's link. */
static bool check_peer(const struct tp_loader *loader, const struct tp_node *node,
		       unsigned position, struct tp_address peer)
{
	const struct tp_interface_config *interface = &loader->config->interfaces[position];
	const struct tp_prefix *subnet = NULL;

	for (size_t i = 0; i < interface->address_count; i++) {
		const struct tp_prefix *own = &interface->addresses[i];

		if (tp_address_equal(own->address, peer))
			return tp_complain(node, "%s is the firewall's own address",
					   tp_address_text(peer).text);
		if (tp_prefix_contains(*own, peer) &&
		    (subnet == NULL || own->length > subnet->length))
			subnet = own;
	}
	if (subnet != NULL)
		return tp_check_host(node, (struct tp_prefix){peer, subnet->length});
	if (tp_is_link_local(peer) || loader->lost_address)
		return true;
	return tp_complain(node, "%s is in no subnet of interface \"%s\"",
			   tp_address_text(peer).text, interface->name);
}

/* `scope` is what follows the address: "%INTERFACE" or nothing. */
static bool find_gateway_interface(const struct tp_loader *loader, const struct tp_node *node,
				   const char *scope, struct tp_via_config *via)
{
	struct tp_address_text gateway = tp_address_text(via->gateway);

	if (tp_is_link_local(via->gateway)) {
		if (*scope == '\0')
			return tp_complain(node, "a link-local next hop is written %s%%INTERFACE",
					   gateway.text);
		return tp_names_resolve(&loader->interfaces, node, scope + 1, &via->interface);
	}
	if (*scope != '\0')
		return tp_complain(node, "only a link-local next hop takes %%INTERFACE");

	const struct tp_subnet *subnet = tp_find_subnet(loader, via->gateway);
	if (subnet != NULL)
		via->interface = subnet->interface;
	else if (!loader->lost_address)
		tp_complain(node, "the next hop %s is in no interface's subnet", gateway.text);
	return subnet != NULL;
}

/* `prefix` is NULL if the route's is wrong. */
static bool read_via(const struct tp_loader *loader, const struct tp_node *node,
		     const struct tp_prefix *prefix, struct tp_via_config *via)
{
	const char *text = tp_node_text(node);

	if (text == NULL)
		return false;

	const char *interface = tp_name_of_kind(text, "interface"), *scope = strchrnul(text, '%');
	if (interface != NULL)
		return tp_names_resolve(&loader->interfaces, node, interface, &via->interface);
	if (strcmp(text, "discard") == 0)
		return tp_complain(node, "\"discard\" stands alone, not in a list");
	if (!tp_address_parse_part(text, (size_t)(scope - text), &via->gateway))
		return tp_complain(
			node, "\"%s\" is not an IP address, interface/NAME or \"discard\"", text);
	if (prefix != NULL && via->gateway.family != prefix->address.family)
		return tp_complain(node, "an %s route needs a next hop of that family",
				   tp_family_name(prefix->address.family));
	via->has_gateway = true;
	return find_gateway_interface(loader, node, scope, via) &&
	       check_peer(loader, node, via->interface, via->gateway);
}

bool tp_read_next_hop(const struct tp_loader *loader, const struct tp_node *node,
		      struct tp_via_config *via)
{
	const char *text = tp_node_text(node);

	if (text != NULL && !tp_address_parse_part(text, strcspn(text, "%"), &via->gateway))
		return tp_complain(node, "\"%s\" is not an IP address", text);
	return read_via(loader, node, NULL, via);
}

static bool has_via(const struct tp_route_config *route, const struct tp_via_config *via)
{
	for (size_t i = 0; i < route->via_count; i++) {
		if (route->via[i].interface == via->interface &&
		    tp_address_equal(route->via[i].gateway, via->gateway))
			return true;
	}
	return false;
}

/* Neither a connected subnet nor another route may have the same prefix. */
static void claim_prefix(const struct tp_loader *loader, const struct tp_node *node,
			 struct tp_prefix prefix)
{
	const struct tp_subnet *subnet = tp_find_subnet(loader, prefix.address);
	const struct tp_interface_config *interface =
		subnet != NULL ? &loader->config->interfaces[subnet->interface] : NULL;

	for (size_t i = 0; interface != NULL && i < interface->address_count; i++) {
		struct tp_prefix own = interface->addresses[i];

		if (own.length == prefix.length && tp_prefix_contains(own, prefix.address)) {
			tp_complain(node, "%s is already a connected subnet of interface \"%s\"",
				    tp_prefix_text(prefix).text, interface->name);
			return;
		}
	}
	tp_claim(node, "the prefix %s", tp_prefix_text(prefix).text);
}

static void load_route(struct tp_loader *loader, const struct tp_node *node,
		       struct tp_route_config *route)
{
	struct tp_node prefix = tp_node_get(node, "prefix");
	struct tp_node list = tp_node_get(node, "via");
	bool has_prefix = tp_read_network(&prefix, &route->prefix);
	const char *word = tp_node_text(&list);

	if (has_prefix)
		claim_prefix(loader, &prefix, route->prefix);
	if (word != NULL && strcmp(word, "discard") == 0)
		return;
	route->via =
		tp_storage_allocate(loader->storage, tp_node_count(&list), sizeof(*route->via));
	for (struct tp_node item = {0}; tp_node_next(&list, &item);) {
		struct tp_via_config via = {0};

		if (!read_via(loader, &item, has_prefix ? &route->prefix : NULL, &via))
			continue;
		if (has_via(route, &via))
			tp_complain(&item, "this next hop is listed twice");
		route->via[route->via_count++] = via;
	}
}

static void load_neighbor(const struct tp_loader *loader, const struct tp_node *node,
			  struct tp_neighbor_config *neighbor)
{
	struct tp_node address = tp_node_get(node, "address");
	struct tp_node mac = tp_node_get(node, "mac");
	bool has_interface =
		tp_names_resolve_key(&loader->interfaces, node, "interface", &neighbor->interface);

	if (tp_read_address(&address, &neighbor->address) && has_interface &&
	    check_peer(loader, &address, neighbor->interface, neighbor->address))
		tp_claim(&address, "the neighbour %s on \"%s\"",
			 tp_address_text(neighbor->address).text,
			 loader->config->interfaces[neighbor->interface].name);
	tp_read_unicast_mac(&mac, &neighbor->mac);
}

void tp_load_routing(struct tp_loader *loader, const struct tp_node *root)
{
	struct tp_config *config = loader->config;
	struct tp_node routes = tp_node_get(root, "routes");
	struct tp_node neighbors = tp_node_get(root, "neighbors");

	config->route_count = tp_node_count(&routes);
	config->routes =
		tp_storage_allocate(loader->storage, config->route_count, sizeof(*config->routes));
	for (struct tp_node node = {0}; tp_node_next(&routes, &node);)
		load_route(loader, &node, &config->routes[node.index]);

	config->neighbor_count = tp_node_count(&neighbors);
	config->neighbors = tp_storage_allocate(loader->storage, config->neighbor_count,
						sizeof(*config->neighbors));
	for (struct tp_node node = {0}; tp_node_next(&neighbors, &node);)
		load_neighbor(loader, &node, &config->neighbors[node.index]);
}
