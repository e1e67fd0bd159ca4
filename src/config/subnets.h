/* The connected subnets of all interfaces, and what counts as a host in one. */
#pragma once

#include "config/loader.h"

/* Fills in the loader's subnets from its interfaces, which `map` defines, and reports overlaps. */
void tp_index_subnets(struct tp_loader *loader, const struct tp_node *map);
/* NULL if none of the router's interfaces is on the address's subnet. */
const struct tp_subnet *tp_find_subnet(const struct tp_loader *loader, unsigned router,
				       struct tp_address address);

/* In fe80::/10, which every link has for itself. */
bool tp_is_link_local(struct tp_address address);
/* Reports an address that no host in a subnet of its length can have. */
bool tp_check_host(const struct tp_node *node, struct tp_prefix host);
