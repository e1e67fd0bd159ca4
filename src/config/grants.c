#include "config/grants.h"

#include "base/heap.h"

#include <stdio.h>
#include <stdlib.h>

enum {
	LAST_VLAN = 4094,
	ENDS = 2,
};

struct tp_grants {
	const struct tp_names *ports;
	const char *names[TP_MAX_TENANTS + 1]; /* Tenants count from 1 here. */
	uint16_t owners[TP_MAX_PORTS][LAST_VLAN + 1];
	json_t *links; /* From a link to the owners of its ends, of which 0 is the firewall. */
};

static unsigned number_of(const struct tp_loader *loader)
{
	return loader->tenant ? (unsigned)(loader->tenant - loader->config->tenants) + 1 : 0;
}

static bool read_vlans(const struct tp_node *node, struct tp_range *out)
{
	const char *text = tp_node_text(node);
	unsigned first = text ? 0 : tp_node_number(node), last = first;
	int used = 0;

	if (!node->fits)
		return false;
	/* NOLINTNEXTLINE(cert-err34-c): four digits cannot overflow. */
	if (text && (sscanf(text, "%4u-%4u%n", &first, &last, &used) != 2 || text[used] != '\0' ||
		     first == 0 || first > last || last > LAST_VLAN))
		return tp_complain(node, "\"%s\" is not a range of VLANs, such as \"100-109\"",
				   text);
	*out = (struct tp_range){first, last};
	return true;
}

static void give_vlans(struct tp_grants *grants, const struct tp_node *node, unsigned port,
		       struct tp_range vlans, unsigned tenant)
{
	for (unsigned vlan = (unsigned)vlans.first; vlan <= vlans.last; vlan++) {
		uint16_t *owner = &grants->owners[port][vlan];

		if (*owner != 0 && *owner != tenant) {
			tp_complain(node, "tenant \"%s\" already has VLAN %u of this port",
				    grants->names[*owner], vlan ?: 1);
			return;
		}
		*owner = (uint16_t)tenant;
	}
}

static void give_port(const struct tp_loader *loader, struct tp_grants *grants,
		      const struct tp_node *node, unsigned tenant)
{
	struct tp_range vlans = {0, LAST_VLAN};
	unsigned port;

	if (!tp_names_resolve(&loader->ports, node, node->key, &port))
		return;
	if (!json_is_array(node->value)) {
		give_vlans(grants, node, port, vlans, tenant);
		return;
	}
	for (struct tp_node item = {0}; tp_node_next(node, &item);)
		if (read_vlans(&item, &vlans))
			give_vlans(grants, &item, port, vlans, tenant);
}

static bool add_end(struct tp_grants *grants, const struct tp_node *link, unsigned owner)
{
	const char *name = tp_node_text(link);

	if (json_object_get(grants->links, name) == NULL)
		json_object_set_new_nocheck(grants->links, name, json_array());

	json_t *owners = json_object_get(grants->links, name);

	if (json_array_size(owners) == ENDS)
		return tp_complain(link, "the link \"%s\" already has two ends", name);
	json_array_append_new(owners, json_integer(owner));
	return true;
}

static void note_granted_vlans(const struct tp_loader *loader, const struct tp_grants *grants)
{
	for (size_t port = 0; port < loader->config->port_count; port++) {
		struct tp_range_set *granted = &loader->config->granted_vlans[port];

		for (unsigned vlan = 1; vlan <= LAST_VLAN; vlan++)
			if (grants->owners[port][vlan] != 0)
				tp_range_set_add(granted, vlan, vlan);
		tp_storage_seal(loader->storage, granted);
	}
}

struct tp_grants *tp_grants_read(const struct tp_loader *loader, const struct tp_node *root)
{
	struct tp_grants *grants = tp_allocate(1, sizeof(*grants));
	struct tp_node tenants = tp_node_get(root, "tenants");

	grants->ports = &loader->ports;
	grants->links = json_object();
	for (struct tp_node tenant = {0}; tp_node_next(&tenants, &tenant);) {
		struct tp_node ports = tp_node_get(&tenant, "ports");
		struct tp_node links = tp_node_get(&tenant, "links");
		unsigned number = (unsigned)tenant.index + 1;

		grants->names[number] = tenant.key;
		for (struct tp_node port = {0}; tp_node_next(&ports, &port);)
			give_port(loader, grants, &port, number);
		for (struct tp_node link = {0}; tp_node_next(&links, &link);)
			if (link.fits && tp_claim(&link, "the link \"%s\" of tenant \"%s\"",
						  tp_node_text(&link), tenant.key))
				add_end(grants, &link, number);
	}
	note_granted_vlans(loader, grants);
	return grants;
}

void tp_grants_free(struct tp_grants *grants)
{
	json_decref(grants->links);
	free(grants);
}

static bool refuse_tenant(const struct tp_node *node, const char *port, unsigned vlan)
{
	return vlan != 0 ? tp_complain(node, "the tenant has not been given VLAN %u of port \"%s\"",
				       vlan, port)
			 : tp_complain(node, "the tenant has not been given all of port \"%s\"",
				       port);
}

bool tp_grants_take_port(const struct tp_loader *loader, const struct tp_node *node, unsigned vlan,
			 unsigned *port)
{
	const struct tp_grants *grants = loader->grants;
	struct tp_node key = tp_node_get(node, "port");
	const char *name = tp_node_text(&key);

	if (name == NULL)
		return false;
	if (loader->tenant)
		return (tp_names_find(grants->ports, name, port) &&
			grants->owners[*port][vlan] == number_of(loader)) ||
		       refuse_tenant(node, name, vlan);
	if (!tp_names_resolve(grants->ports, &key, name, port))
		return false;
	return grants->owners[*port][vlan] == 0 ||
	       tp_complain(node, "its place on port \"%s\" has been given to tenant \"%s\"", name,
			   grants->names[grants->owners[*port][vlan]]);
}

bool tp_grants_take_link(const struct tp_loader *loader, const struct tp_node *link)
{
	const char *name = tp_node_text(link);
	const json_t *owners = json_object_get(loader->grants->links, name);

	if (loader->tenant == NULL)
		return add_end(loader->grants, link, 0);
	for (size_t i = 0; i < json_array_size(owners); i++)
		if (json_integer_value(json_array_get(owners, i)) == number_of(loader))
			return tp_claim(link, "the end of link \"%s\"", name);
	return tp_complain(link, "the tenant has not been given the link \"%s\"", name);
}
