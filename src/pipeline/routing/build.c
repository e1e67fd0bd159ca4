#include "pipeline/routing/build.h"

#include "base/heap.h"

#include <stdlib.h>

static bool is_in_service(const struct tp_snapshot *snapshot, struct tp_path path)
{
	unsigned port = snapshot->interfaces[path.interface].port;

	return port != TP_NO_PORT && !tp_snapshot_disables(snapshot, port);
}

/* A route that has no path in service keeps them all, so that its sessions outlast the pause. */
static void withdraw_disabled_paths(const struct tp_snapshot *snapshot, struct tp_route *route,
				    struct tp_neighbors *neighbors)
{
	bool has_way_out = false;
	unsigned kept = 0;

	for (unsigned i = 0; i < route->path_count; i++)
		has_way_out |= is_in_service(snapshot, route->paths[i]);
	if (!has_way_out)
		return;
	for (unsigned i = 0; i < route->path_count; i++) {
		struct tp_path path = route->paths[i];

		if (!tp_snapshot_disables(snapshot, snapshot->interfaces[path.interface].port))
			route->paths[kept++] = path;
		else if (path.gateway != TP_NO_HOP)
			tp_neighbors_release(neighbors, TP_HOUSEKEEPING_HOLDER, path.gateway);
	}
	route->path_count = kept;
}

static bool build_router(struct tp_snapshot *snapshot, unsigned index, const struct tp_reach *reach,
			 const struct tp_route_needs *needs)
{
	struct tp_router *router = &snapshot->routers[index];

	*router = (struct tp_router){
		.reach = reach,
		.interfaces = snapshot->interfaces,
		.disabled_ports = snapshot->disabled_ports,
		.config = &snapshot->config->routers[index],
		.id = (uint16_t)snapshot->router_numbers.ids[index],
	};
	if (!tp_routes_build(&router->fixed, index, needs))
		return false;
	for (size_t i = 0; i < router->fixed.count; i++) {
		struct tp_route *route = &router->fixed.routes[i];

		withdraw_disabled_paths(snapshot, route, needs->neighbors);
		snapshot->has_ipv6 |=
			route->kind == TP_ROUTE_FORWARD && route->prefix.address.family == TP_IPV6;
	}
	return true;
}

static bool build_next_hops(struct tp_snapshot *snapshot, const struct tp_route_needs *needs)
{
	const struct tp_config *config = snapshot->config;

	for (size_t i = 0; i < config->policy_count; i++) {
		if (!config->policies[i].next_hop)
			continue;
		if (!snapshot->next_hops)
			snapshot->next_hops =
				tp_allocate(config->policy_count, sizeof(*snapshot->next_hops));
		if (!tp_route_build(&snapshot->next_hops[i], config->policies[i].next_hop, needs))
			return false;
		snapshot->next_hops[i].origin = "policy";
	}
	return true;
}

bool tp_routers_build(struct tp_snapshot *snapshot, const struct tp_hardware *hardware,
		      struct tp_neighbors *neighbors)
{
	struct tp_route_needs needs = {snapshot->config, snapshot->interface_numbers.ids,
				       neighbors};

	for (unsigned i = 0; i < snapshot->config->router_count; i++)
		if (!build_router(snapshot, i, hardware->reach, &needs))
			return false;
	return build_next_hops(snapshot, &needs);
}

void tp_routers_clear(struct tp_snapshot *snapshot, struct tp_neighbors *neighbors)
{
	for (size_t i = 0; i < snapshot->config->router_count; i++)
		tp_routes_clear(&snapshot->routers[i].fixed, neighbors);
	for (size_t i = 0; snapshot->next_hops && i < snapshot->config->policy_count; i++)
		tp_route_clear(&snapshot->next_hops[i], neighbors);
	free(snapshot->next_hops);
}
