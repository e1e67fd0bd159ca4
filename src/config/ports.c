/* The `ports` key. */
#include "base/heap.h"
#include "config/literal.h"
#include "config/loader.h"
#include "config/redact.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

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

static bool names_devices(const struct tp_node *port)
{
	struct tp_node bundle = tp_node_get(port, "bundle");

	return tp_node_get(port, "device").value != NULL ||
	       tp_node_get(&bundle, "devices").value != NULL;
}

/* The port has no device that its members share. */
static void require_devices(const struct tp_loader *loader, const struct tp_node *port)
{
	const char *key = tp_node_get(port, "bundle").value != NULL ? "bundle/devices" : "device";

	if (loader->members->parent->value == NULL)
		tp_complain(port, "the key \"%s\" is required", key);
	for (struct tp_node member = {0}; tp_node_next(loader->members, &member);) {
		struct tp_node ports = tp_node_get(&member, "ports");
		struct tp_node own = tp_node_named(&ports, port->key);

		if (member.fits && !names_devices(&own))
			tp_complain(&own,
				    "the key \"%s\" is required, here or in the top-level port",
				    key);
	}
}

static const char *read_device(const struct tp_loader *loader, const struct tp_node *node)
{
	const char *device = tp_storage_copy(loader->storage, tp_node_text(node));

	if (device == NULL)
		return NULL;
	claim_device(node, device);
	if (strstr(device, TP_REDACTED) != NULL)
		tp_complain(node, "the secret was hidden in this copy; put the real one back");
	return device;
}

static void add_link(const struct tp_loader *loader, const struct tp_node *node,
		     struct tp_port_config *port)
{
	const char *device = read_device(loader, node);

	if (device == NULL || port->bundle.count == TP_MAX_BUNDLE_LINKS)
		return;

	char *phrase = port->device != NULL ? tp_format("%s, %s", port->device, device)
					    : tp_format("bundle of %s", device);

	port->bundle.devices[port->bundle.count++] = device;
	port->device = tp_storage_copy(loader->storage, phrase);
	free(phrase);
}

/* A member replaces a bundle's keys one by one. */
static void load_bundle(const struct tp_loader *loader, const struct tp_node *own,
			const struct tp_node *shared, struct tp_port_config *port)
{
	struct tp_bundle_config *bundle = &port->bundle;
	struct tp_node devices = tp_node_prefer(own, shared, "devices");
	struct tp_node mode = tp_node_prefer(own, shared, "mode");
	struct tp_node least = tp_node_prefer(own, shared, "min-links");
	struct tp_node rate = tp_node_prefer(own, shared, "lacp-rate");

	for (struct tp_node device = {0}; tp_node_next(&devices, &device);)
		add_link(loader, &device, port);
	bundle->mode = tp_node_number(&mode);
	bundle->min_links = tp_node_number(&least);
	bundle->is_fast = tp_node_number(&rate);
	if (devices.fits && bundle->min_links > tp_node_count(&devices))
		tp_complain(&least, "the bundle has only %zu", tp_node_count(&devices));
	if (rate.fits && bundle->mode != TP_BUNDLE_LACP)
		tp_complain(&rate, "only a bundle with the mode lacp has it");
}

/* Whichever of a device and a bundle a member has replaces the other too. */
static void load_devices(const struct tp_loader *loader, const struct tp_node *shared,
			 struct tp_port_config *port)
{
	struct tp_node own = tp_node_named(loader->member_ports, shared->key);
	struct tp_node own_bundle = tp_node_get(&own, "bundle");
	struct tp_node shared_bundle = tp_node_get(shared, "bundle");
	const struct tp_node *decider = names_devices(&own) ? &own : shared;
	struct tp_node device = tp_node_get(decider, "device");

	if (device.value == NULL)
		load_bundle(loader, &own_bundle, &shared_bundle, port);
	else if (own_bundle.value != NULL || tp_node_get(decider, "bundle").value != NULL)
		tp_complain(&device, "a port has either a device or a bundle");
	else
		port->device = read_device(loader, &device);
}

/* DPDK counts a bundle and each of its links as a port. */
static void check_room(const struct tp_config *config, const struct tp_node *map)
{
	size_t links = 0;

	for (size_t i = 0; i < config->port_count; i++)
		links += config->ports[i].bundle.count;
	if (links > 0 && config->port_count + links > TP_MAX_PORTS)
		tp_complain(map, "there are %zu ports and links of bundles; the most is %d",
			    config->port_count + links, TP_MAX_PORTS);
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

void tp_load_ports(struct tp_loader *loader, const struct tp_node *root)
{
	struct tp_config *config = loader->config;
	struct tp_node map = tp_node_get(root, "ports");

	loader->ports = tp_names_of(&map, "port");
	config->port_count = tp_node_count(&map);
	config->ports =
		tp_storage_allocate(loader->storage, config->port_count, sizeof(*config->ports));
	for (struct tp_node node = {0}; tp_node_next(&map, &node);) {
		struct tp_port_config *port = &config->ports[node.index];
		struct tp_node own, mac = tp_port_key(loader, &node, "mac", &own);

		if (node.fits && !names_devices(&node))
			require_devices(loader, &node);
		port->name = tp_storage_copy(loader->storage, node.key);
		load_devices(loader, &node, port);
		port->has_mac = tp_read_unicast_mac(&mac, &port->mac);
		load_port_settings(loader, &node, port);
	}
	check_room(config, &map);
}
