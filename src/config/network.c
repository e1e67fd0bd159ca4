/* Ports, zones and interfaces. */
#include "base/heap.h"
#include "config/bounds.h"
#include "config/literal.h"
#include "config/redact.h"
#include "config/subnets.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

enum {
	MIN_IPV6_MTU = 1280,
};

/* A device is the same whatever its arguments, and a PCI address in either case and with or without
 * its domain. */
static void claim_device(const struct tp_node *node, const char *device)
{
	char *name = tp_format("%.*s", (int)strcspn(device, ","), device);

	if (fnmatch("*??:??.?", name, 0) == 0) {
		for (char *letter = name; *letter != '\0'; letter++)
			*letter = (char)tolower((unsigned char)*letter);
	}
	if (fnmatch("??:??.?", name, 0) == 0)
		tp_claim(node, "the device 0000:%s", name);
	else if (strchr(name, '=') != NULL) /* In bus=NAME,... the arguments name the device. */
		tp_claim(node, "the device %s", device);
	else
		tp_claim(node, "the device %s", name);
	free(name);
}

struct tp_node tp_port_key(const struct tp_loader *loader, const struct tp_node *port,
			   const char *key, struct tp_node *own)
{
	*own = tp_node_named(loader->member_ports, port->key);
	return tp_node_prefer(own, port, key);
}

static unsigned port_setting(const struct tp_loader *loader, const struct tp_node *port,
			     const char *key)
{
	struct tp_node own, setting = tp_port_key(loader, port, key, &own);

	return tp_node_number(&setting);
}

/* The port has no device that its members share. */
static void require_devices(const struct tp_loader *loader, const struct tp_node *port)
{
	if (loader->members->parent->value == NULL)
		tp_complain(port, "the key \"device\" is required");
	for (struct tp_node member = {0}; tp_node_next(loader->members, &member);) {
		struct tp_node ports = tp_node_get(&member, "ports");
		struct tp_node own = tp_node_named(&ports, port->key);

		if (member.fits && tp_node_get(&own, "device").value == NULL)
			tp_complain(
				&own,
				"the key \"device\" is required, here or in the top-level port");
	}
}

static void load_port_settings(const struct tp_loader *loader, const struct tp_node *node,
			       struct tp_port_config *port)
{
	struct tp_node own, descriptors = tp_port_key(loader, node, "descriptors", &own);

	port->speed_mbps = port_setting(loader, node, "speed");
	port->fec = port_setting(loader, node, "fec");
	port->flow_control = port_setting(loader, node, "flow-control");
	port->disabled = port_setting(loader, node, "disabled");
	port->is_mirror = port_setting(loader, node, "mirror");
	port->descriptors = tp_node_number(&descriptors);
	/* With any other length, drivers quietly give up their vector code. */
	if (__builtin_popcount(port->descriptors) > 1)
		tp_complain(&descriptors, "must be a power of two, such as 1024 or 2048");
}

static void load_ports(struct tp_loader *loader, const struct tp_node *root)
{
	struct tp_config *config = loader->config;
	struct tp_node map = tp_node_get(root, "ports");

	loader->ports = tp_names_of(&map, "port");
	config->port_count = tp_node_count(&map);
	config->ports =
		tp_storage_allocate(loader->storage, config->port_count, sizeof(*config->ports));
	for (struct tp_node node = {0}; tp_node_next(&map, &node);) {
		struct tp_port_config *port = &config->ports[node.index];
		struct tp_node own, device = tp_port_key(loader, &node, "device", &own);
		struct tp_node mac = tp_port_key(loader, &node, "mac", &own);

		if (node.fits && tp_node_get(&node, "device").value == NULL)
			require_devices(loader, &node);
		port->name = tp_storage_copy(loader->storage, node.key);
		port->device = tp_storage_copy(loader->storage, tp_node_text(&device));
		if (port->device != NULL)
			claim_device(&device, port->device);
		if (port->device != NULL && strstr(port->device, TP_REDACTED) != NULL)
			tp_complain(&device,
				    "the secret was hidden in this copy; put the real one back");
		port->has_mac = tp_read_unicast_mac(&mac, &port->mac);
		load_port_settings(loader, &node, port);
	}
}

static void load_zones(struct tp_loader *loader, const struct tp_node *root)
{
	struct tp_config *config = loader->config;
	struct tp_node map = tp_node_get(root, "zones");

	loader->zones = tp_names_of(&map, "zone");
	config->zone_count = tp_node_count(&map);
	config->zones =
		tp_storage_allocate(loader->storage, config->zone_count, sizeof(*config->zones));
	for (struct tp_node node = {0}; tp_node_next(&map, &node);) {
		config->zones[node.index].name = tp_storage_copy(loader->storage, node.key);
		config->zones[node.index].host_inbound = tp_node_setting(&node, "host-inbound");
		tp_load_screens(&node, &config->zones[node.index].screens);
	}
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
	return tp_check_host(node, *out) && tp_claim(node, "the address %s of \"%s\"",
						     tp_address_text(out->address).text, interface);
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

static void load_link(struct tp_loader *loader, const struct tp_node *node,
		      struct tp_interface_config *interface)
{
	struct tp_node vlan = tp_node_get(node, "vlan");

	interface->vlan = tp_node_number(&vlan);
	if (!tp_names_resolve_key(&loader->ports, node, "port", &interface->port))
		return;

	const char *port = loader->config->ports[interface->port].name;
	if (vlan.fits)
		tp_claim(node, "VLAN %u of port \"%s\"", interface->vlan, port);
	else if (vlan.value == NULL)
		tp_claim(node, "port \"%s\" without a VLAN", port);
}

static void load_interfaces(struct tp_loader *loader, const struct tp_node *root)
{
	struct tp_config *config = loader->config;
	struct tp_node map = tp_node_get(root, "interfaces");

	loader->interfaces = tp_names_of(&map, "interface");
	loader->lost_address = loader->interfaces.unreadable;
	config->interface_count = tp_node_count(&map);
	config->interfaces = tp_storage_allocate(loader->storage, config->interface_count,
						 sizeof(*config->interfaces));
	for (struct tp_node node = {0}; tp_node_next(&map, &node);) {
		struct tp_interface_config *interface = &config->interfaces[node.index];

		interface->name = tp_storage_copy(loader->storage, node.key);
		interface->proxy_arp = tp_node_setting(&node, "proxy-arp");
		tp_names_resolve_key(&loader->zones, &node, "zone", &interface->zone);
		load_link(loader, &node, interface);
		load_own_addresses(loader, &node, interface);
		load_mtu(&node, interface);
	}
	tp_index_subnets(loader, &map);
}

void tp_load_network(struct tp_loader *loader, const struct tp_node *root)
{
	load_ports(loader, root);
	load_zones(loader, root);
	load_interfaces(loader, root);
}
