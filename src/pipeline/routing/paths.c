#include "pipeline/routing/paths.h"

TP_RARE const struct tp_route *tp_route_follow(const struct tp_snapshot *snapshot,
					       const struct tp_route *route,
					       struct tp_address address,
					       const struct tp_router **router)
{
	for (unsigned crossed = 0; route->kind == TP_ROUTE_ROUTER; crossed++) {
		if (crossed == TP_MOST_ROUTERS_CROSSED)
			return (*router)->fixed.routes;
		*router = &snapshot->routers[route->router];
		route = tp_router_find(*router, address);
	}
	return route;
}

/* Replies go back the way that the packet came while that has a link, whatever its preference.
 * Failing that, they take the best path into the same zone, but from a tunnel only another. */
static unsigned merit_of_path_back(const struct tp_interface *ingress, struct tp_path path)
{
	const struct tp_interface *interface = tp_router_egress(ingress->router, path);
	unsigned rank = tp_router_rank(ingress->router, path);

	if (!interface || interface->scope != ingress->scope ||
	    (tp_is_tunnel(ingress) && !tp_is_tunnel(interface)))
		return 0;

	bool is_up = tp_rank_is_up(rank) &&
		     !(tp_is_tunnel(ingress) && tp_router_tunnel_is_down(ingress->router, path));

	return 1 + rank + ((2 * is_up + (interface == ingress)) << 16);
}

enum tp_drop tp_choose_path_back(struct tp_decision *decision)
{
	const struct tp_interface *ingress = decision->ingress;
	const struct tp_route *route = tp_router_find(ingress->router, decision->original.source);
	unsigned best = 0;

	decision->routes[TP_TO_CLIENT] = route;
	if (likely(route->path_count == 1 && route->paths->interface == ingress->id)) {
		decision->paths[TP_TO_CLIENT] = *route->paths;
		return TP_PASS;
	}
	if (route->kind == TP_ROUTE_LOCAL || route->kind == TP_ROUTE_BROADCAST)
		return TP_DROP_BAD_ADDRESS;
	for (unsigned i = 0; i < route->path_count; i++) {
		unsigned merit = merit_of_path_back(ingress, route->paths[i]);

		if (merit > best)
			decision->paths[TP_TO_CLIENT] = route->paths[i];
		best = RTE_MAX(best, merit);
	}
	return best > 0 ? TP_PASS : TP_DROP_NO_RETURN_ROUTE;
}

/* Among equal paths, an open session would rather keep its gateway, or else its interface, or else
 * its zone. */
static unsigned merit_of(const struct tp_decision *decision, struct tp_path path)
{
	const struct tp_precedent *precedent = decision->precedent;
	const struct tp_router *router = decision->router;
	unsigned rank = tp_router_rank(router, path);

	if (rank == 0 || !precedent)
		return 4 * rank;
	return 4 * rank + (router->interfaces[path.interface].scope == precedent->egress_scope) +
	       (path.interface == precedent->path.interface) +
	       (path.gateway == precedent->path.gateway);
}

static uint64_t hash_of(const struct tp_endpoints *ends)
{
	uint64_t client = tp_scatter(tp_hash_fold(ends->source.value)) + ends->source_port;

	return tp_scatter(client ^ tp_hash_fold(ends->destination.value));
}

static bool is_live_tunnel(const struct tp_router *router, struct tp_path path)
{
	return tp_is_tunnel(&router->interfaces[path.interface]) &&
	       !tp_router_tunnel_is_down(router, path);
}

/* It leaves `chosen` alone if there is none. */
static void choose_among(const struct tp_decision *decision, const struct tp_route *route,
			 bool only_live_tunnels, struct tp_path *chosen)
{
	unsigned equals[TP_MAX_NEXT_HOPS] = {0}, count = 0, best = 0;

	for (unsigned i = 0; i < route->path_count; i++) {
		unsigned merit = merit_of(decision, route->paths[i]);

		if (only_live_tunnels && !is_live_tunnel(decision->router, route->paths[i]))
			continue;
		if (merit > best)
			count = 0;
		if (merit >= best)
			equals[count++] = i;
		best = RTE_MAX(best, merit);
	}
	if (count > 0)
		*chosen = route->paths[equals[tp_hash_pick(hash_of(&decision->original), count)]];
}

/* A tunnel that is down gives way to another tunnel, and to nothing else. */
static struct tp_path best_path(const struct tp_decision *decision, const struct tp_route *route)
{
	struct tp_path path = *route->paths;

	choose_among(decision, route, false, &path);
	if (tp_router_tunnel_is_down(decision->router, path))
		choose_among(decision, route, true, &path);
	return path;
}

enum tp_drop tp_choose_path(struct tp_decision *decision)
{
	const struct tp_route *route = decision->routes[TP_TO_SERVER];

	if (route->kind != TP_ROUTE_FORWARD)
		return route->kind == TP_ROUTE_NONE      ? TP_DROP_NO_ROUTE
		       : route->kind == TP_ROUTE_DISCARD ? TP_DROP_DISCARD_ROUTE
							 : TP_DROP_BAD_ADDRESS;

	struct tp_path path = route->path_count > 1 ? best_path(decision, route) : *route->paths;

	decision->paths[TP_TO_SERVER] = path;
	decision->egress = tp_router_egress(decision->router, path);
	return decision->egress && decision->egress->port != TP_NO_PORT ? TP_PASS
									: TP_DROP_NO_ROUTE;
}

TP_RARE bool tp_steer(const struct tp_snapshot *snapshot, size_t policy,
		      struct tp_decision *decision)
{
	const struct tp_router *router = decision->ingress->router;
	const struct tp_route *route =
		tp_route_follow(snapshot, &snapshot->next_hops[policy],
				decision->translation.endpoints.destination, &router);
	bool is_of_use = route->kind == TP_ROUTE_DISCARD;

	for (unsigned i = 0; i < route->path_count; i++)
		is_of_use |= tp_rank_is_up(tp_router_rank(router, route->paths[i]));
	if (!is_of_use)
		return false;
	decision->router = router;
	decision->routes[TP_TO_SERVER] = route;
	decision->steered_by = tp_snapshot_policy(snapshot, policy);
	return true;
}
