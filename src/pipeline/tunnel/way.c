#include "pipeline/tunnel/way.h"

#include "pipeline/routing/paths.h"

/* Of equal paths each peer gets one, and keeps it for as long as that is there. */
static uint64_t merit_of(const struct tp_router *router, struct tp_path path,
			 struct tp_address peer)
{
	uint64_t rank = tp_router_rank(router, path);
	uint64_t lot = tp_scatter(tp_scatter(tp_hash_fold(peer.value)) + path.gateway +
				  ((uint64_t)path.interface << 16));

	return !tp_rank_is_up((unsigned)rank) || tp_is_tunnel(&router->interfaces[path.interface])
		       ? 0
		       : rank << 32 | lot >> 32;
}

bool tp_way_to_peer(const struct tp_pipeline *pipeline, const struct tp_router *router,
		    struct tp_address peer, struct tp_neighbor_probe *way)
{
	const struct tp_route *route = tp_route_across(pipeline->snapshot, peer, &router);
	struct tp_neighbor_facts gateway;
	struct tp_path path = {0};
	uint64_t best = 0;

	for (unsigned i = 0; route->kind == TP_ROUTE_FORWARD && i < route->path_count; i++) {
		uint64_t merit = merit_of(router, route->paths[i], peer);

		if (merit > best)
			path = route->paths[i];
		best = RTE_MAX(best, merit);
	}
	*way = (struct tp_neighbor_probe){path.interface, peer};
	if (path.gateway != TP_NO_HOP &&
	    tp_neighbors_describe(pipeline->neighbors, path.gateway, &gateway))
		*way = gateway.where;
	return best > 0;
}

bool tp_way_resolve(const struct tp_pipeline *pipeline, tp_hop_id hop, uint64_t now_ms)
{
	if (tp_load(pipeline->neighbors->hops[hop]) & TP_HOP_RESOLVED)
		return true;
	tp_neighbors_request(pipeline->neighbors, hop, now_ms);
	return false;
}
