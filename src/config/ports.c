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
