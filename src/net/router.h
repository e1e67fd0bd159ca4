/* A virtual router: its fixed and learned routes as one table, and the choice among their paths.
 * It is part of a snapshot, and reads what changes between commits through `reach`. */
#pragma once

#include "net/interface.h"
#include "net/learned.h"

enum {
	TP_ROUTER_IDS = 2 * TP_MAX_ROUTERS
};

/* Housekeeping changes it in place. */
struct tp_reach {
	uint64_t down_ports; /* A bit for each running port that has no link. */
	bool is_tunnel_up[TP_INTERFACE_IDS];
	struct tp_learned *learned[TP_ROUTER_IDS]; /* By router. NULL until it has a route. */
};

struct tp_router {
	struct tp_routes fixed;
	const struct tp_reach *reach;
	const struct tp_interface *interfaces; /* All there are, by identifier. */
	uint64_t disabled_ports;
	const struct tp_router_config *config;
	uint16_t id; /* It stays the same across commits. */
};

/* NULL if a commit has taken a learned path's interface away. */
static inline const struct tp_interface *tp_router_egress(const struct tp_router *router,
							  struct tp_path path)
{
	const struct tp_interface *egress = &router->interfaces[path.interface];

	return egress->router == router && !egress->bridge && !egress->mirror_hop ? egress : NULL;
}

/* The higher is the better. 0 is of no use, and any whose link is up beats any whose link is not. A
 * tunnel always counts as up here, so that what is meant for it never takes a path in the clear. */
unsigned tp_router_rank(const struct tp_router *router, struct tp_path path);
bool tp_rank_is_up(unsigned rank);

static inline bool tp_router_tunnel_is_down(const struct tp_router *router, struct tp_path path)
{
	return tp_is_tunnel(&router->interfaces[path.interface]) &&
	       !tp_load(router->reach->is_tunnel_up[path.interface]);
}

/* The next hop that a session takes on this path; TP_NO_HOP means its destination. */
static inline tp_hop_id tp_path_hop(const struct tp_interface *interfaces, struct tp_path path)
{
	const struct tp_interface *egress = &interfaces[path.interface];

	return unlikely(tp_is_tunnel(egress)) ? egress->stub : path.gateway;
}

/* The better of a fixed route and what has been learned. `length` gets that of its prefix. */
const struct tp_route *tp_router_contest(const struct tp_router *router,
					 const struct tp_route *fixed, struct tp_address address,
					 unsigned *length);

/* The longest match, and of two that are as long the preferred one; never NULL. */
static inline const struct tp_route *tp_router_find(const struct tp_router *router,
						    struct tp_address address)
{
	const struct tp_route *fixed = tp_routes_find(&router->fixed, address);
	unsigned length;

	return likely(!tp_load(router->reach->learned[router->id]))
		       ? fixed
		       : tp_router_contest(router, fixed, address, &length);
}

/* The prefix by which that finds its route. */
struct tp_prefix tp_router_match(const struct tp_router *router, struct tp_address address);
