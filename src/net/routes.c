#include "net/routes.h"

#include "base/heap.h"

#include <stdlib.h>

static struct tp_route *add_route(struct tp_routes *table)
{
	table->routes =
		tp_grow(table->routes, &table->capacity, table->count + 1, sizeof(struct tp_route));
	return &table->routes[table->count++];
}

static struct tp_route *add_own(struct tp_routes *table, struct tp_prefix prefix,
				enum tp_route_kind kind)
{
	struct tp_route *route = add_route(table);

	prefix.address.value = tp_prefix_first(prefix);
	*route = (struct tp_route){prefix, kind, kind == TP_ROUTE_FORWARD,
				   tp_allocate(1, sizeof(struct tp_path)), .origin = "connected"};
	return route;
}

static void add_host_route(struct tp_routes *table, struct tp_address address,
			   enum tp_route_kind kind)
{
	add_own(table, (struct tp_prefix){address, tp_family_bits(address.family)}, kind);
}

static void add_connected(struct tp_routes *table, const struct tp_interface_config *interface,
			  unsigned id)
{
	bool has_link = interface->kind != TP_INTERFACE_LOOPBACK;

	for (size_t i = 0; i < interface->address_count; i++) {
		struct tp_prefix own = interface->addresses[i];

		if (has_link)
			add_own(table, own, TP_ROUTE_FORWARD)->paths->interface = (uint16_t)id;
		else if (own.length < tp_family_bits(own.address.family))
			add_own(table, own, TP_ROUTE_DISCARD);
		add_host_route(table, own.address, TP_ROUTE_LOCAL);
		if (has_link && own.address.family == TP_IPV4 && own.length < 31)
			add_host_route(table, (struct tp_address){tp_prefix_last(own), TP_IPV4},
				       TP_ROUTE_BROADCAST);
	}
}

bool tp_route_build(struct tp_route *route, const struct tp_route_config *config,
		    const struct tp_route_needs *needs)
{
	*route = (struct tp_route){
		.prefix = config->prefix,
		.kind = config->leads_to_router ? TP_ROUTE_ROUTER
			: config->via_count > 0 ? TP_ROUTE_FORWARD
						: TP_ROUTE_DISCARD,
		.path_count = (unsigned)config->via_count,
		.paths = tp_allocate(config->via_count + 1, sizeof(struct tp_path)),
		.origin = "static",
		.router = (uint16_t)config->router,
		.preference = config->preference,
	};
	for (size_t i = 0; i < config->via_count; i++) {
		const struct tp_via_config *via = &config->via[i];
		struct tp_path *path = &route->paths[i];

		path->interface = (uint16_t)needs->interface_ids[via->interface];
		path->preference = via->preference;
		if (!via->has_gateway)
			continue;
		path->gateway = tp_neighbors_acquire(needs->neighbors, TP_HOUSEKEEPING_HOLDER,
						     path->interface, via->gateway);
		if (path->gateway == TP_NO_HOP)
			return false;
	}
	return true;
}

void tp_route_clear(struct tp_route *route, struct tp_neighbors *neighbors)
{
	for (unsigned i = 0; i < route->path_count; i++)
		if (route->paths[i].gateway != TP_NO_HOP)
			tp_neighbors_release(neighbors, TP_HOUSEKEEPING_HOLDER,
					     route->paths[i].gateway);
	free(route->paths);
}

/* A prefix comes after those that contain it. Of equal ones, the later kind is the one to use. */
static int outermost_first(const void *left, const void *right)
{
	const struct tp_route *a = left, *b = right;

	if (a->prefix.address.value != b->prefix.address.value)
		return a->prefix.address.value < b->prefix.address.value ? -1 : 1;
	if (a->prefix.length != b->prefix.length)
		return a->prefix.length - b->prefix.length;
	return (int)a->kind - (int)b->kind;
}

/* The prefixes that contain the place which a sweep has reached, outermost first. */
struct nest {
	uint32_t *routes;
	size_t depth;
};

/* Leaves the prefixes that end before `place`, giving what follows each to the one around it. */
static void leave_before(const struct tp_routes *table, struct tp_range_map *map, struct nest *nest,
			 tp_u128 place)
{
	while (nest->depth > 0) {
		tp_u128 last = tp_prefix_last(table->routes[nest->routes[nest->depth]].prefix);

		if (last >= place)
			return;
		tp_range_map_set_from(map, last + 1, nest->routes[--nest->depth]);
	}
}

static void flatten(struct tp_routes *table, enum tp_family family)
{
	struct tp_range_map *map = &table->maps[family];
	struct nest nest = {.routes = tp_allocate(table->count, sizeof(uint32_t))};

	tp_range_map_set_from(map, 0, 0);
	for (uint32_t i = 1; i < table->count; i++) {
		struct tp_address first = table->routes[i].prefix.address;

		if (first.family != family)
			continue;
		leave_before(table, map, &nest, first.value);
		nest.routes[++nest.depth] = i;
		tp_range_map_set_from(map, first.value, i);
	}
	leave_before(table, map, &nest, ~(tp_u128)0);
	free(nest.routes);
}

bool tp_routes_build(struct tp_routes *table, unsigned router, const struct tp_route_needs *needs)
{
	const struct tp_config *config = needs->config;
	const struct tp_router_config *own = &config->routers[router];

	*table = (struct tp_routes){0};
	add_own(table, (struct tp_prefix){0}, TP_ROUTE_NONE);
	for (unsigned i = 0; i < config->interface_count; i++)
		if (config->zones[config->interfaces[i].zone].router == router)
			add_connected(table, &config->interfaces[i], needs->interface_ids[i]);
	for (size_t i = 0; i < own->route_count; i++)
		if (!tp_route_build(add_route(table), &config->routes[own->first_route + i], needs))
			return false;
	qsort(table->routes + 1, table->count - 1, sizeof(struct tp_route), outermost_first);
	flatten(table, TP_IPV4);
	flatten(table, TP_IPV6);
	return true;
}

void tp_routes_clear(struct tp_routes *table, struct tp_neighbors *neighbors)
{
	for (size_t i = 0; i < table->count; i++)
		tp_route_clear(&table->routes[i], neighbors);
	free(table->routes);
	tp_range_map_clear(&table->maps[TP_IPV4]);
	tp_range_map_clear(&table->maps[TP_IPV6]);
	*table = (struct tp_routes){0};
}
