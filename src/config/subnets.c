#include "config/subnets.h"

#include "base/heap.h"

#include <stdlib.h>

bool tp_is_link_local(struct tp_address address)
{
	return address.family == TP_IPV6 && address.value >> (128 - 10) == 0xfe80 >> (16 - 10);
}

/* Not unspecified, loopback, multicast or the limited broadcast. */
static bool is_unicast(struct tp_address address)
{
	unsigned first_byte = (unsigned)(address.value >> (tp_family_bits(address.family) - 8));

	if (address.family == TP_IPV6)
		return address.value > 1 && first_byte != 0xff;
	return first_byte != 0 && first_byte != 127 && first_byte >> 4 != 0xe &&
	       address.value != UINT32_MAX;
}

bool tp_check_host(const struct tp_node *node, struct tp_prefix host)
{
	struct tp_address address = host.address;

	if (!is_unicast(address))
		return tp_complain(node, "%s is not a unicast address",
				   tp_address_text(address).text);
	/* IPv6 has no broadcast, and in a /31 both addresses are hosts (RFC 3021). */
	if (address.family == TP_IPV6 || host.length >= 31)
		return true;
	if (address.value == tp_prefix_first(host) || address.value == tp_prefix_last(host))
		return tp_complain(node, "%s is the network or broadcast address of its /%u",
				   tp_address_text(address).text, host.length);
	return true;
}

static int compare_addresses(struct tp_address a, struct tp_address b)
{
	if (a.family != b.family)
		return a.family < b.family ? -1 : 1;
	return (a.value > b.value) - (a.value < b.value);
}

/* A subnet sorts before those inside it. */
static int compare_subnets(const void *left, const void *right)
{
	const struct tp_subnet *a = left, *b = right;
	int order = (int)a->router - (int)b->router;

	if (order == 0)
		order = compare_addresses(a->prefix.address, b->prefix.address);
	if (order == 0)
		order = a->prefix.length - b->prefix.length;
	return order != 0 ? order : (int)a->interface - (int)b->interface;
}

static void collect_subnets(struct tp_loader *loader)
{
	const struct tp_config *config = loader->config;
	size_t capacity = 0;

	for (unsigned i = (unsigned)loader->interfaces.first; i < config->interface_count; i++) {
		for (size_t j = 0; j < config->interfaces[i].address_count; j++) {
			struct tp_prefix prefix = config->interfaces[i].addresses[j];

			if (tp_is_link_local(prefix.address))
				continue;
			prefix.address.value = tp_prefix_first(prefix);
			loader->subnets =
				tp_grow(loader->subnets, &capacity, loader->subnet_count + 1,
					sizeof(*loader->subnets));
			loader->subnets[loader->subnet_count++] = (struct tp_subnet){
				prefix, tp_router_of(loader, &config->interfaces[i]), i};
		}
	}
}

static void complain_of_overlap(const struct tp_config *config, const struct tp_node *map,
				const struct tp_subnet *inner, const struct tp_subnet *outer)
{
	struct tp_node interface = {
		.parent = map, .key = tp_local_name(config->interfaces[inner->interface].name)};
	struct tp_node place = {.parent = &interface, .key = "addresses", .report = map->report};

	tp_complain(&place, "the subnet %s overlaps %s of interface \"%s\"",
		    tp_prefix_text(inner->prefix).text, tp_prefix_text(outer->prefix).text,
		    tp_local_name(config->interfaces[outer->interface].name));
}

/* A router's identifier is often an address out of one of its subnets. */
static bool is_host_of_loopback(const struct tp_config *config, const struct tp_subnet *subnet)
{
	return config->interfaces[subnet->interface].kind == TP_INTERFACE_LOOPBACK &&
	       subnet->prefix.length == tp_family_bits(subnet->prefix.address.family);
}

void tp_index_subnets(struct tp_loader *loader, const struct tp_node *map)
{
	collect_subnets(loader);
	if (loader->subnet_count == 0)
		return;
	qsort(loader->subnets, loader->subnet_count, sizeof(*loader->subnets), compare_subnets);

	struct tp_subnet *outer = loader->subnets;
	for (size_t i = 1; i < loader->subnet_count; i++) {
		const struct tp_subnet *next = &loader->subnets[i];

		if (next->router != outer->router ||
		    !tp_prefix_contains(outer->prefix, next->prefix.address))
			*++outer = *next;
		else if (next->interface != outer->interface &&
			 !is_host_of_loopback(loader->config, next))
			complain_of_overlap(loader->config, map, next, outer);
	}
	loader->subnet_count = (size_t)(outer - loader->subnets) + 1;
}

static int compare_with_subnet(const void *key, const void *element)
{
	const struct tp_subnet *sought = key, *subnet = element;

	if (sought->router != subnet->router)
		return (int)sought->router - (int)subnet->router;
	if (tp_prefix_contains(subnet->prefix, sought->prefix.address))
		return 0;
	return compare_addresses(sought->prefix.address, subnet->prefix.address);
}

const struct tp_subnet *tp_find_subnet(const struct tp_loader *loader, unsigned router,
				       struct tp_address address)
{
	struct tp_subnet sought = {.prefix.address = address, .router = router};

	if (loader->subnet_count == 0)
		return NULL;
	return bsearch(&sought, loader->subnets, loader->subnet_count, sizeof(*loader->subnets),
		       compare_with_subnet);
}
