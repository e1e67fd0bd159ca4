/* Which ports can have the XDP shield, and their `xdp` settings. */
#include "base/heap.h"
#include "config/literal.h"
#include "config/subnets.h"

#include <string.h>

#define DRIVER "net_af_xdp"

/* The value of `key`, such as ",iface=", in a device string. NULL if it has none. */
static const char *argument_of(struct tp_loader *loader, const char *device, const char *key)
{
	const char *found = strstr(device, key);

	if (found == NULL)
		return NULL;
	found += strlen(key);
	return tp_storage_adopt(loader->storage,
				tp_format("%.*s", (int)strcspn(found, ","), found));
}

static bool shares_interface(const struct tp_config *config, const struct tp_port_config *port)
{
	for (size_t i = 0; i < config->port_count; i++) {
		const struct tp_port_config *other = &config->ports[i];

		if (other != port && other->xdp.interface != NULL &&
		    strcmp(other->xdp.interface, port->xdp.interface) == 0)
			return true;
	}
	return false;
}

/* Why the port cannot have the shield, or NULL. */
static const char *obstacle_of(const struct tp_config *config, const struct tp_port_config *port)
{
	if (port->xdp.interface == NULL)
		return "only af_xdp ports have it, with a device such as " DRIVER "0,iface=eth0";
	if (strstr(port->device, ",xdp_prog=") != NULL)
		return "the device's xdp_prog replaces the program that does this; leave one out";
	if (shares_interface(config, port))
		return "another port has the same iface, which can have only one program";
	return NULL;
}

static void load_feeds(struct tp_loader *loader, const struct tp_node *node,
		       struct tp_xdp_config *xdp)
{
	struct tp_node list = tp_node_get(node, "feeds");

	for (struct tp_node item = {0}; tp_node_next(&list, &item);) {
		const char *text = tp_node_text(&item);
		unsigned feed;

		if (text == NULL || xdp->feed_count == TP_MAX_XDP_FEEDS)
			continue;

		const char *name = tp_name_of_kind(text, "feed") ?: text;

		if (tp_resolve_feed(loader, &item, name, TP_FEED_ADDRESSES, &feed) &&
		    tp_claim(&item, "the feed \"%s\" of port \"%s\"", name, node->parent->key))
			xdp->feeds[xdp->feed_count++] = feed;
	}
}

static bool has(const struct tp_address_set *set, struct tp_address address)
{
	return set != NULL && tp_range_set_contains(&set->of[address.family], address.value);
}

/* Whether a rule is at work on the port. `zones` are those of its outer side. */
static bool faces(const struct tp_config *config, unsigned port, const struct tp_rule_config *rule,
		  const struct tp_range_set *zones)
{
	for (size_t i = 0; !rule->disabled && i < config->interface_count; i++)
		if (config->interfaces[i].port == port &&
		    (zones == NULL || tp_range_set_contains(zones, config->interfaces[i].zone)))
			return true;
	return false;
}

/* The pool may be one that was not found. */
static bool translates_to(const struct tp_nat_config *nat, const struct tp_nat_rule_config *rule,
			  struct tp_address address)
{
	if (rule->kind == TP_TRANSLATE_POOL)
		return rule->pool < nat->pool_count &&
		       has(&nat->pools[rule->pool].addresses, address);
	return rule->kind == TP_TRANSLATE_ADDRESS && tp_address_equal(rule->address, address);
}

static bool is_used_by_nat(const struct tp_config *config, unsigned port, struct tp_address address)
{
	const struct tp_nat_config *nat = &config->nat;

	for (size_t i = 0; i < nat->static_count; i++) {
		const struct tp_static_nat_config *own = &nat->statics[i];

		/* One that could not be read has no length. */
		if (own->external.length > 0 && tp_prefix_contains(own->external, address) &&
		    faces(config, port, &own->rule, own->rule.match.from))
			return true;
	}
	for (size_t i = 0; i < nat->destination_count; i++) {
		const struct tp_nat_rule_config *own = &nat->destinations[i];

		if (own->kind != TP_TRANSLATE_OFF && has(own->rule.match.destination, address) &&
		    faces(config, port, &own->rule, own->rule.match.from))
			return true;
	}
	for (size_t i = 0; i < nat->source_count; i++) {
		const struct tp_nat_rule_config *own = &nat->sources[i];

		if (translates_to(nat, own, address) &&
		    faces(config, port, &own->rule, own->rule.match.to))
			return true;
	}
	return false;
}

/* A tenant's addresses are its own, so they count only where it receives. */
static bool concerns_port(const struct tp_config *config,
			  const struct tp_interface_config *interface, unsigned port)
{
	if (tp_local_name(interface->name) == interface->name || interface->port == port)
		return true;
	for (size_t i = 0; interface->kind == TP_INTERFACE_GATEWAY && i < config->interface_count;
	     i++) {
		const struct tp_interface_config *member = &config->interfaces[i];

		if (member->kind == TP_INTERFACE_BRIDGED && member->bridge == interface->bridge &&
		    member->port == port)
			return true;
	}
	return false;
}

static bool is_the_firewalls(const struct tp_config *config, unsigned port,
			     struct tp_address address)
{
	for (size_t i = 0; i < config->interface_count; i++)
		for (size_t j = 0; j < config->interfaces[i].address_count; j++)
			if (tp_address_equal(config->interfaces[i].addresses[j].address, address) &&
			    concerns_port(config, &config->interfaces[i], port))
				return true;
	return is_used_by_nat(config, port, address);
}

static void load_addresses(struct tp_loader *loader, const struct tp_node *node, unsigned port,
			   struct tp_xdp_management *management)
{
	struct tp_node list = tp_node_get(node, "addresses");
	bool has_services = tp_node_get(node, "services").value != NULL;
	struct tp_address address;

	for (struct tp_node item = {0}; tp_node_next(&list, &item);) {
		if (!tp_read_address(&item, &address) ||
		    !tp_check_host(&item,
				   (struct tp_prefix){address, tp_family_bits(address.family)}))
			continue;
		tp_range_set_add(&management->addresses.of[address.family], address.value,
				 address.value);
		if (!is_the_firewalls(loader->config, port, address))
			continue;
		tp_range_set_add(&management->shared.of[address.family], address.value,
				 address.value);
		if (!has_services)
			tp_complain(&item,
				    "the firewall has %s too, so \"services\" must say what is the "
				    "kernel's",
				    tp_address_text(address).text);
		if (loader->config->ports[port].has_mac)
			tp_complain(
				&item,
				"the firewall has %s too, so both must answer with the kernel's "
				"MAC address; leave out the port's \"mac\"",
				tp_address_text(address).text);
	}
	for (enum tp_family family = TP_IPV4; family < TP_FAMILIES; family++) {
		tp_storage_seal(loader->storage, &management->addresses.of[family]);
		tp_storage_seal(loader->storage, &management->shared.of[family]);
	}
}

static void load_services(struct tp_loader *loader, const struct tp_node *node,
			  struct tp_xdp_management *management)
{
	struct tp_node list = tp_node_get(node, "services");

	if (list.value == NULL) {
		tp_range_set_add(&management->services, 0,
				 tp_service_number(UINT8_MAX, UINT16_MAX));
		tp_storage_seal(loader->storage, &management->services);
		return;
	}

	const struct tp_service_list *services = tp_expand_services(loader, &list);

	if (services == NULL)
		return;
	management->services = services->match;
	for (size_t i = 0; i < services->count; i++) {
		if (services->entries[i]->source_ports.count > 0) {
			tp_complain(&list, "a service with a source-port cannot be matched here");
			return;
		}
	}
}

static const struct tp_address_set *every_address(struct tp_loader *loader)
{
	struct tp_address_set *all = tp_storage_allocate(loader->storage, 1, sizeof(*all));

	for (enum tp_family family = TP_IPV4; family < TP_FAMILIES; family++) {
		tp_range_set_add(&all->of[family], 0, tp_family_last(family));
		tp_storage_seal(loader->storage, &all->of[family]);
	}
	return all;
}

static const struct tp_address_set *load_sources(struct tp_loader *loader,
						 const struct tp_node *node)
{
	struct tp_node list = tp_node_get(node, "sources");

	if (list.value == NULL)
		return every_address(loader);

	const struct tp_addresses *sources = tp_expand_addresses(loader, &list, NULL);

	if (sources == NULL)
		return NULL;
	if (sources->lists != NULL)
		tp_complain(&list, "management cannot depend on a feed or a country");
	return &sources->written;
}

static const struct tp_xdp_management *load_management(struct tp_loader *loader,
						       const struct tp_node *xdp, unsigned port)
{
	struct tp_node node = tp_node_get(xdp, "management");

	if (!node.fits)
		return NULL;

	struct tp_xdp_management *management =
		tp_storage_allocate(loader->storage, 1, sizeof(*management));

	load_addresses(loader, &node, port, management);
	load_services(loader, &node, management);
	management->sources = load_sources(loader, &node);
	return management;
}

void tp_load_xdp(struct tp_loader *loader, const struct tp_node *root)
{
	struct tp_config *config = loader->config;
	struct tp_node map = tp_node_get(root, "ports");

	for (size_t i = 0; i < config->port_count; i++) {
		struct tp_port_config *port = &config->ports[i];

		if (port->device != NULL && strncmp(port->device, DRIVER, strlen(DRIVER)) == 0)
			port->xdp.interface = argument_of(loader, port->device, ",iface=");
	}
	for (struct tp_node node = {0}; tp_node_next(&map, &node);) {
		struct tp_port_config *port = &config->ports[node.index];
		struct tp_node own, xdp = tp_port_key(loader, &node, "xdp", &own);
		const char *obstacle = obstacle_of(config, port);

		port->xdp.takes_shield = obstacle == NULL;
		if (xdp.fits && obstacle != NULL && port->device != NULL)
			tp_complain(&xdp, "%s", obstacle);
		load_feeds(loader, &xdp, &port->xdp);
		port->xdp.management = load_management(loader, &xdp, node.index);
	}
}
