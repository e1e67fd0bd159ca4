/* Routers, zones and interfaces. */
#include "config/bounds.h"
#include "config/literal.h"
#include "config/name_tag.h"
#include "config/subnets.h"

#include <stdio.h>
#include <string.h>

enum {
	MIN_IPV6_MTU = 1280,
};

static const char default_router[] = "default";

static void add_router(const struct tp_loader *loader, const char *name)
{
	loader->config->routers[loader->config->router_count++] = (struct tp_router_config){
		.name = tp_qualified_name(loader, name), .tenant = loader->tenant};
}

static void load_routers(struct tp_loader *loader, const struct tp_node *root)
{
	struct tp_node map = tp_node_get(root, "routers");

	loader->router = (unsigned)loader->config->router_count;
	loader->routers = tp_names_after(loader->router + 1, &map, "router");
	add_router(loader, default_router);
	for (struct tp_node node = {0}; tp_node_next(&map, &node);) {
		add_router(loader, node.key);
		if (strcmp(node.key, default_router) == 0)
			tp_complain(&node, "the default router is always there, and has its routes "
					   "in the key \"routes\" beside \"routers\"");
	}
}

bool tp_resolve_router(const struct tp_loader *loader, const struct tp_node *node, const char *name,
		       unsigned *router)
{
	*router = loader->router;
	return (name != NULL && strcmp(name, default_router) == 0) ||
	       tp_names_resolve(&loader->routers, node, name, router);
}

/* A tenant that chose a name with another's tag would get that one's sessions after a takeover, and
 * a tunnel that one's keys. */
static void claim_tag(const struct tp_loader *loader, const struct tp_node *node, char kind,
		      const char *name)
{
	bool is_tunnel = json_object_get(node->value, "tunnel") != NULL;
	char key[16];

	snprintf(key, sizeof(key), "%c%08x", kind, tp_name_tag(name));

	const json_t *other_is_tunnel = json_object_get(loader->tags, key);

	if (other_is_tunnel && (loader->tenant || is_tunnel || json_is_true(other_is_tunnel)))
		tp_complain(node, "this name has the checksum of another; choose a different one");
	json_object_set_new_nocheck(loader->tags, key, json_boolean(is_tunnel));
}

/* With tenants, a rule that names no zone must still keep to its owner's. */
static void note_own_zones(struct tp_loader *loader)
{
	const struct tp_config *config = loader->config;
	struct tp_range_set *own = tp_storage_allocate(loader->storage, 1, sizeof(*own));

	if (config->zone_count > loader->zones.first)
		tp_range_set_add(own, loader->zones.first, config->zone_count - 1);
	tp_storage_seal(loader->storage, own);
	loader->any_zone = config->tenant_count > 0 ? own : NULL;
}

static void load_zones(struct tp_loader *loader, const struct tp_node *root)
{
	struct tp_config *config = loader->config;
	struct tp_node map = tp_node_get(root, "zones");

	loader->zones = tp_names_after(config->zone_count, &map, "zone");
	for (struct tp_node node = {0}; tp_node_next(&map, &node);) {
		struct tp_zone_config *zone = &config->zones[config->zone_count++];
		struct tp_node router = tp_node_get(&node, "router");

		zone->name = tp_qualified_name(loader, node.key);
		zone->tenant = loader->tenant;
		claim_tag(loader, &node, 'z', zone->name);
		zone->host_inbound = tp_node_setting(&node, "host-inbound");
		loader->lost_address |=
			!tp_resolve_router(loader, &router, tp_node_text(&router), &zone->router);
		tp_load_screens(&node, &zone->screens);
	}
	note_own_zones(loader);
}

static bool read_own_address(const struct tp_node *node, const char *interface,
			     struct tp_prefix *out)
{
	const char *text = tp_node_text(node);

	if (text == NULL)
		return false;
	if (strchr(text, '/') == NULL || !tp_prefix_parse(text, out) || out->length == 0)
		return tp_complain(
			node,
			"\"%s\" is not an address with its subnet's length, such as 192.0.2.1/24",
			text);
	return tp_check_host(node, *out) &&
	       tp_claim(node, "the address %s of \"%s\"", tp_address_text(out->address).text,
			tp_local_name(interface));
}

/* Every member's are claimed, but only those of the member in view are kept. */
static void load_member_addresses(struct tp_loader *loader, const struct tp_node *member,
				  struct tp_interface_config *interface)
{
	struct tp_node interfaces = tp_node_get(member, "interfaces");
	struct tp_node own = tp_node_named(&interfaces, interface->name);
	struct tp_node list = tp_node_get(&own, "addresses");
	size_t total = tp_shared_address_count(interface) + tp_node_count(&list);
	struct tp_prefix address = {0};

	if (total > TP_MAX_INTERFACE_ADDRESSES)
		tp_complain(&list, "makes %zu addresses with the shared ones; the limit is %d",
			    total, TP_MAX_INTERFACE_ADDRESSES);
	for (struct tp_node item = {0}; tp_node_next(&list, &item);) {
		if (!read_own_address(&item, interface->name, &address) ||
		    member->key != loader->member->key)
			continue;
		interface->addresses[interface->address_count++] = address;
		interface->own_address_count++;
	}
}

static void load_own_addresses(struct tp_loader *loader, const struct tp_node *node,
			       struct tp_interface_config *interface)
{
	struct tp_node list = tp_node_get(node, "addresses");
	struct tp_node interfaces = tp_node_get(loader->member, "interfaces");
	struct tp_node own = tp_node_named(&interfaces, interface->name);
	struct tp_node own_list = tp_node_get(&own, "addresses");
	struct tp_prefix address = {0};

	interface->addresses = tp_storage_allocate(
		loader->storage, tp_node_count(&list) + tp_node_count(&own_list), sizeof(address));
	for (struct tp_node item = {0}; tp_node_next(&list, &item);) {
		if (read_own_address(&item, interface->name, &address))
			interface->addresses[interface->address_count++] = address;
		else
			loader->lost_address = true;
	}
	if (!node->fits || (list.value != NULL && !list.fits))
		loader->lost_address = true;
	for (struct tp_node member = {0}; tp_node_next(loader->members, &member);)
		load_member_addresses(loader, &member, interface);
}

static void load_mtu(const struct tp_node *node, struct tp_interface_config *interface)
{
	struct tp_node mtu = tp_node_get(node, "mtu");
	bool has_ipv6 = false;

	interface->mtu = tp_node_number(&mtu);
	for (size_t i = 0; i < interface->address_count; i++)
		has_ipv6 |= interface->addresses[i].address.family == TP_IPV6;
	if (has_ipv6 && interface->mtu < MIN_IPV6_MTU)
		tp_complain(&mtu, "must be at least %d with an IPv6 address", MIN_IPV6_MTU);
}

static void load_interfaces(struct tp_loader *loader, const struct tp_node *root)
{
	struct tp_config *config = loader->config;
	struct tp_node map = tp_node_get(root, "interfaces");

	loader->interfaces = tp_names_after(config->interface_count, &map, "interface");
	loader->lost_address |= loader->interfaces.unreadable;
	for (struct tp_node node = {0}; tp_node_next(&map, &node);) {
		struct tp_interface_config *interface =
			&config->interfaces[config->interface_count++];

		interface->name = tp_qualified_name(loader, node.key);
		claim_tag(loader, &node, 'i', interface->name);
		interface->proxy_arp = tp_node_setting(&node, "proxy-arp");
		interface->zone = TP_UNKNOWN_ZONE;
		tp_names_resolve_key(&loader->zones, &node, "zone", &interface->zone);
		tp_load_attachment(loader, &node, interface);
		load_own_addresses(loader, &node, interface);
		load_mtu(&node, interface);
		interface->bandwidth = tp_load_rate(&node, "bandwidth");
	}
	tp_index_subnets(loader, &map);
}

void tp_load_network(struct tp_loader *loader, const struct tp_node *root)
{
	load_routers(loader, root);
	load_zones(loader, root);
	tp_load_bridges(loader, root);
	load_interfaces(loader, root);
	tp_fill_bridges(loader, root);
}
