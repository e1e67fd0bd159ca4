/* Static routes and static neighbours. */
#include "base/heap.h"
#include "config/bounds.h"
#include "config/literal.h"
#include "config/subnets.h"

#include <stdlib.h>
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
			   tp_address_text(peer).text, tp_local_name(interface->name));
}

/* `scope` is what follows the address: "%INTERFACE" or nothing. */
static bool find_gateway_interface(const struct tp_loader *loader, const struct tp_node *node,
				   unsigned router, const char *scope, struct tp_via_config *via)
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

	const struct tp_subnet *subnet = tp_find_subnet(loader, router, via->gateway);
	if (subnet != NULL)
		via->interface = subnet->interface;
	else if (!loader->lost_address)
		tp_complain(node, "the next hop %s is in no interface's subnet", gateway.text);
	return subnet != NULL;
}

static bool check_way_out(const struct tp_loader *loader, const struct tp_node *node,
			  unsigned router, unsigned position)
{
	const struct tp_config *config = loader->config;
	const struct tp_interface_config *interface = &config->interfaces[position];
	const char *name = tp_local_name(interface->name);
	unsigned own = tp_router_of(loader, interface);

	if (interface->port != TP_PORTLESS && config->ports[interface->port].is_mirror)
		return tp_complain(node, "no route can lead to a mirror port");
	if (interface->kind == TP_INTERFACE_BRIDGED || interface->kind == TP_INTERFACE_LOOPBACK)
		return tp_complain(node, "no route can lead to \"%s\", which is %s", name,
				   interface->kind == TP_INTERFACE_BRIDGED ? "a member of a bridge"
									   : "a loopback");
	return own == router || loader->lost_address ||
	       tp_complain(node, "\"%s\" is in another router; lead the route to router/%s", name,
			   tp_local_name(config->routers[own].name));
}

static bool read_hop(const struct tp_loader *loader, const struct tp_node *node, unsigned router,
		     const struct tp_prefix *prefix, struct tp_via_config *via)
{
	const char *text = tp_node_text(node);

	if (text == NULL)
		return false;

	const char *interface = tp_name_of_kind(text, "interface"), *scope = strchrnul(text, '%');
	if (interface != NULL)
		return tp_names_resolve(&loader->interfaces, node, interface, &via->interface) &&
		       check_way_out(loader, node, router, via->interface);
	if (strcmp(text, "discard") == 0 || tp_name_of_kind(text, "router") != NULL)
		return tp_complain(node, "\"%s\" stands alone, not in a list", text);
	if (!tp_address_parse_part(text, (size_t)(scope - text), &via->gateway))
		return tp_complain(
			node, "\"%s\" is not an IP address, interface/NAME or \"discard\"", text);
	if (prefix != NULL && via->gateway.family != prefix->address.family)
		return tp_complain(node, "an %s route needs a next hop of that family",
				   tp_family_name(prefix->address.family));
	via->has_gateway = true;
	return find_gateway_interface(loader, node, router, scope, via) &&
	       check_way_out(loader, node, router, via->interface) &&
	       check_peer(loader, node, via->interface, via->gateway);
}

bool tp_read_next_hop(const struct tp_loader *loader, const struct tp_node *node,
		      struct tp_via_config *via)
{
	const char *text = tp_node_text(node);

	if (text != NULL && !tp_address_parse_part(text, strcspn(text, "%"), &via->gateway))
		return tp_complain(node, "\"%s\" is not an IP address", text);
	return read_hop(loader, node, loader->router, NULL, via);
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
			 unsigned router, struct tp_prefix prefix)
{
	const struct tp_subnet *subnet = tp_find_subnet(loader, router, prefix.address);
	const struct tp_interface_config *interface =
		subnet != NULL ? &loader->config->interfaces[subnet->interface] : NULL;

	for (size_t i = 0; interface != NULL && i < interface->address_count; i++) {
		struct tp_prefix own = interface->addresses[i];

		if (own.length == prefix.length && tp_prefix_contains(own, prefix.address)) {
			tp_complain(node, "%s is already a connected subnet of interface \"%s\"",
				    tp_prefix_text(prefix).text, tp_local_name(interface->name));
			return;
		}
	}
	if (router == loader->router)
		tp_claim(node, "the prefix %s", tp_prefix_text(prefix).text);
	else
		tp_claim(node, "the prefix %s of router \"%s\"", tp_prefix_text(prefix).text,
			 tp_local_name(loader->config->routers[router].name));
}

/* All tenants share the table of next hops. */
static void count_gateway(struct tp_loader *loader, const struct tp_node *node,
			  const struct tp_via_config *via)
{
	if (loader->tenant == NULL || !via->has_gateway)
		return;

	char *key = tp_format("%u %s", via->interface, tp_address_text(via->gateway).text);
	bool is_new = json_object_get(loader->gateways, key) == NULL;

	loader->gateways = loader->gateways ?: json_object();
	json_object_set_new_nocheck(loader->gateways, key, json_true());
	if (is_new && json_object_size(loader->gateways) == TP_MAX_TENANT_GATEWAYS + 1)
		tp_complain(node, "a tenant has at most %d different next hops",
			    TP_MAX_TENANT_GATEWAYS);
	free(key);
}

static void read_paths(struct tp_loader *loader, const struct tp_node *list, unsigned router,
		       const struct tp_prefix *prefix, struct tp_route_config *route)
{
	route->via = tp_storage_allocate(loader->storage, tp_node_count(list), sizeof(*route->via));
	for (struct tp_node item = {0}; tp_node_next(list, &item);) {
		struct tp_via_config via = {.preference = route->preference};
		struct tp_node hop = item;

		if (item.shape->kind == TP_SHAPE_RECORD) {
			hop = tp_node_get(&item, "next-hop");
			if (tp_node_get(&item, "preference").fits)
				via.preference = (uint8_t)tp_node_setting(&item, "preference");
		}
		if (!read_hop(loader, &hop, router, prefix, &via))
			continue;
		if (has_via(route, &via))
			tp_complain(&item, "this next hop is listed twice");
		count_gateway(loader, &item, &via);
		route->via[route->via_count++] = via;
	}
}

void tp_read_via(struct tp_loader *loader, const struct tp_node *via, unsigned router,
		 const struct tp_prefix *prefix, struct tp_route_config *route)
{
	const char *word = tp_node_text(via) ?: "", *other = tp_name_of_kind(word, "router");

	if (other != NULL) {
		route->leads_to_router = true;
		if (tp_resolve_router(loader, via, other, &route->router) &&
		    route->router == router)
			tp_complain(via, "leads back to its own router");
	} else if (strcmp(word, "discard") != 0) {
		read_paths(loader, via, router, prefix, route);
	}
}

static void load_routes(struct tp_loader *loader, const struct tp_node *owner, unsigned router)
{
	struct tp_config *config = loader->config;
	struct tp_node list = tp_node_get(owner, "routes");

	config->routers[router].first_route = config->route_count;
	config->routers[router].route_count = tp_node_count(&list);
	for (struct tp_node node = {0}; tp_node_next(&list, &node);) {
		struct tp_route_config *route = &config->routes[config->route_count++];
		struct tp_node prefix = tp_node_get(&node, "prefix"),
			       via = tp_node_get(&node, "via");
		bool has_prefix = tp_read_network(&prefix, &route->prefix);

		if (has_prefix)
			claim_prefix(loader, &prefix, router, route->prefix);
		route->preference = (uint8_t)tp_node_setting(&node, "preference");
		tp_read_via(loader, &via, router, has_prefix ? &route->prefix : NULL, route);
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
			 tp_local_name(loader->config->interfaces[neighbor->interface].name));
	tp_read_unicast_mac(&mac, &neighbor->mac);
}

void tp_load_routing(struct tp_loader *loader, const struct tp_node *root)
{
	struct tp_config *config = loader->config;
	struct tp_node routers = tp_node_get(root, "routers");
	struct tp_node neighbors = tp_node_get(root, "neighbors");

	load_routes(loader, root, loader->router);
	for (struct tp_node node = {0}; tp_node_next(&routers, &node);)
		load_routes(loader, &node, (unsigned)(loader->routers.first + node.index));
	for (struct tp_node node = {0}; tp_node_next(&neighbors, &node);)
		load_neighbor(loader, &node, &config->neighbors[config->neighbor_count++]);
}
