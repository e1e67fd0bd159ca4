/* Routers and their routes. */
#include "pipeline/query/query.h"
#include "pipeline/query/views.h"
#include "pipeline/routing/routing.h"

enum {
	USUAL_LIMIT = 1000,
	LARGEST_LIMIT = 100000,
};

#define EVERY_ROUTER SIZE_MAX

struct listing {
	const struct tp_pipeline *pipeline;
	const struct tp_router *router;
	const char *viewer;
	bool has_prefix;
	struct tp_prefix within;
	uint64_t room; /* For learned routes. */
	bool is_cut_short;
	json_t *routes;
};

static json_t *paths_view(const struct listing *listing, const struct tp_route *route)
{
	json_t *paths = json_array();

	for (unsigned i = 0; i < route->path_count; i++) {
		struct tp_path path = route->paths[i];
		const struct tp_interface *egress = tp_router_egress(listing->router, path);
		struct tp_neighbor_facts gateway;
		bool has_gateway =
			tp_neighbors_describe(listing->pipeline->neighbors, path.gateway, &gateway);

		if (egress)
			json_array_append_new(
				paths,
				json_pack("{s:s, s:s?, s:i}", "interface",
					  tp_name_for(listing->viewer, egress->config->name),
					  "gateway",
					  has_gateway ? tp_address_text(gateway.where.address).text
						      : NULL,
					  "preference", path.preference));
	}
	return paths;
}

static void list_route(const struct listing *listing, struct tp_prefix prefix,
		       const struct tp_route *route)
{
	static const char *const kinds[] = {[TP_ROUTE_FORWARD] = "forward",
					    [TP_ROUTE_DISCARD] = "discard",
					    [TP_ROUTE_ROUTER] = "router",
					    [TP_ROUTE_LOCAL] = "local",
					    [TP_ROUTE_BROADCAST] = "broadcast"};
	const struct tp_router_config *routers = listing->pipeline->snapshot->config->routers;

	json_array_append_new(
		listing->routes,
		json_pack("{s:s, s:s, s:s, s:s, s:o, s:s?}", "prefix", tp_prefix_text(prefix).text,
			  "router", tp_name_for(listing->viewer, listing->router->config->name),
			  "origin", route->origin, "kind", kinds[route->kind], "via",
			  paths_view(listing, route), "next-router",
			  route->kind == TP_ROUTE_ROUTER
				  ? tp_name_for(listing->viewer, routers[route->router].name)
				  : NULL));
}

static bool list_learned(struct tp_prefix prefix, const struct tp_route *route, void *context)
{
	struct listing *listing = context;

	if (listing->room == 0) {
		listing->is_cut_short = true;
		return false;
	}
	listing->room--;
	list_route(listing, prefix, route);
	return true;
}

static void list_family(struct listing *listing, enum tp_family family)
{
	const struct tp_router *router = listing->router;
	const struct tp_learned *learned = router->reach->learned[router->id];
	struct tp_prefix within = listing->has_prefix
					  ? listing->within
					  : (struct tp_prefix){.address.family = family};

	if (within.address.family != family)
		return;
	for (size_t i = 1; i < router->fixed.count; i++) {
		const struct tp_route *route = &router->fixed.routes[i];

		if (route->prefix.length >= within.length &&
		    tp_prefix_contains(within, route->prefix.address))
			list_route(listing, route->prefix, route);
	}
	if (learned)
		tp_learned_walk(learned, within, list_learned, listing);
}

/* The index of the router that is asked for. */
static size_t take_router(struct tp_params *params, const struct tp_snapshot *snapshot)
{
	const char *name;

	if (!tp_param_text(params, "router", &name))
		return EVERY_ROUTER;
	for (size_t i = 0; i < snapshot->config->router_count; i++)
		if (tp_is_meant_by(params->viewer, name, snapshot->config->routers[i].name))
			return i;
	tp_params_fault(params, "router", "one that is configured");
	return EVERY_ROUTER;
}

json_t *tp_query_routes(struct tp_daemon *daemon, struct tp_params *params)
{
	const struct tp_snapshot *snapshot = daemon->pipeline->snapshot;
	size_t only = take_router(params, snapshot);
	struct listing listing = {
		.pipeline = daemon->pipeline, .viewer = params->viewer, .room = USUAL_LIMIT};

	listing.has_prefix = tp_param_prefix(params, "prefix", &listing.within);
	tp_param_number(params, "limit", 1, LARGEST_LIMIT, &listing.room);
	if (!tp_params_done(params))
		return NULL;

	json_t *routers = json_array();

	listing.routes = json_array();
	for (size_t i = 0; i < snapshot->config->router_count; i++) {
		const char *name = snapshot->config->routers[i].name;

		listing.router = &snapshot->routers[i];
		if ((only != EVERY_ROUTER && only != i) || !tp_is_seen_by(params->viewer, name))
			continue;

		struct tp_routing_facts facts = tp_routing_facts(daemon->pipeline, listing.router);

		for (enum tp_family family = 0; family < TP_FAMILIES; family++)
			list_family(&listing, family);
		json_array_append_new(routers, json_pack("{s:s, s:o, s:o}", "name",
							 tp_name_for(params->viewer, name),
							 "learned", tp_count_view(facts.learned),
							 "refused", tp_count_view(facts.refused)));
	}
	return json_pack("{s:o, s:o, s:b}", "routes", listing.routes, "routers", routers, "more",
			 listing.is_cut_short);
}
