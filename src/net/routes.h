/* What the configuration tells a router: its own addresses, connected subnets and static routes.
 *
 * Ownership: immutable once built. It holds a reference to each gateway's next hop. */
#pragma once

#include "base/range_map.h"
#include "config/model.h"
#include "net/neighbors.h"

enum tp_route_kind {
	TP_ROUTE_NONE,
	TP_ROUTE_FORWARD,
	TP_ROUTE_DISCARD,
	TP_ROUTE_ROUTER, /* The search goes on in another. */
	TP_ROUTE_LOCAL, /* One of the firewall's own addresses. */
	TP_ROUTE_BROADCAST,
};

struct tp_path {
	uint16_t interface; /* Its identifier. */
	tp_hop_id gateway; /* TP_NO_HOP: the destination is itself the next hop. */
	uint8_t preference; /* The lowest is the best. A connected subnet has 0. */
};

struct tp_route {
	struct tp_prefix prefix; /* Learned ones have none, as many prefixes share each. */
	enum tp_route_kind kind;
	unsigned path_count;
	struct tp_path *paths;
	const char *origin; /* Such as "static" or "bgp". It lives for ever. */
	uint16_t router; /* Its index, for TP_ROUTE_ROUTER. */
	uint8_t preference; /* Of one without paths. */
};

struct tp_routes {
	struct tp_range_map maps[TP_FAMILIES]; /* To indices of `routes`. */
	struct tp_route *routes; /* The first is TP_ROUTE_NONE. */
	size_t count, capacity;
};

struct tp_route_needs {
	const struct tp_config *config;
	const uint32_t *interface_ids; /* Indexed like the configuration's interfaces. */
	struct tp_neighbors *neighbors;
};

/* These are housekeeping's. False means that the next hops do not fit; clear in either case. */
bool tp_routes_build(struct tp_routes *table, unsigned router, const struct tp_route_needs *needs);
void tp_routes_clear(struct tp_routes *table, struct tp_neighbors *neighbors);
bool tp_route_build(struct tp_route *route, const struct tp_route_config *config,
		    const struct tp_route_needs *needs);
void tp_route_clear(struct tp_route *route, struct tp_neighbors *neighbors);

/* The longest match; never NULL. */
static inline const struct tp_route *tp_routes_find(const struct tp_routes *table,
						    struct tp_address address)
{
	return &table->routes[tp_range_map_find(&table->maps[address.family], address.value)];
}
