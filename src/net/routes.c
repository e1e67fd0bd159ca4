#include "net/routes.h"

#include "base/heap.h"

#include <stdlib.h>

static struct tp_route *add_route(struct tp_routes *table, struct tp_prefix prefix,
				  enum tp_route_kind kind, unsigned path_count)
{
	table->routes =
		tp_grow(table->routes, &table->capacity, table->count + 1, sizeof(struct tp_route));
	prefix.address.value = tp_prefix_first(prefix);
	table->routes[table->count] = (struct tp_route){
		prefix, kind, path_count, tp_allocate(path_count + 1, sizeof(struct tp_path))};
	return &table->routes[table->count++];
}

static void add_host_route(struct tp_routes *table, struct tp_address address,
			   enum tp_route_kind kind)
{
	add_route(table, (struct tp_prefix){address, tp_family_bits(address.family)}, kind, 0);
}

static void add_connected(struct tp_routes *table, unsigned interface, struct tp_prefix own)
{
	add_route(table, own, TP_ROUTE_FORWARD, 1)->paths[0].interface = (uint16_t)interface;
	add_host_route(table, own.address, TP_ROUTE_LOCAL);
	if (own.address.family == TP_IPV4 && own.length < 31)
		add_host_route(table, (struct tp_address){tp_prefix_last(own), TP_IPV4},
			       TP_ROUTE_BROADCAST);
}

static bool add_static(struct tp_routes *table, const struct tp_route_config *config,
		       const uint32_t *interface_ids, struct tp_neighbors *neighbors,
		       unsigned holder)
{
	enum tp_route_kind kind = config->via_count > 0 ? TP_ROUTE_FORWARD : TP_ROUTE_DISCARD;
	struct tp_route *route =
		add_route(table, config->prefix, kind, (unsigned)config->via_count);

	for (size_t i = 0; i < config->via_count; i++) {
		const struct tp_via_config *via = &config->via[i];
		struct tp_path *path = &route->paths[i];

		path->interface = (uint16_t)interface_ids[via->interface];
		if (!via->has_gateway)
			continue;
		path->gateway =
			tp_neighbors_acquire(neighbors, holder, path->interface, via->gateway);
		if (path->gateway == TP_NO_HOP)
			return false;
	}
	return true;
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

bool tp_routes_build(struct tp_routes *table, const struct tp_config *config,
		     const uint32_t *interface_ids, struct tp_neighbors *neighbors, unsigned holder)
{
	*table = (struct tp_routes){0};
	add_route(table, (struct tp_prefix){0}, TP_ROUTE_NONE, 0);
	for (unsigned i = 0; i < config->interface_count; i++)
		for (size_t j = 0; j < config->interfaces[i].address_count; j++)
			add_connected(table, interface_ids[i], config->interfaces[i].addresses[j]);
	for (size_t i = 0; i < config->route_count; i++)
		if (!add_static(table, &config->routes[i], interface_ids, neighbors, holder))
			return false;
	qsort(table->routes + 1, table->count - 1, sizeof(struct tp_route), outermost_first);
	flatten(table, TP_IPV4);
	flatten(table, TP_IPV6);
	return true;
}

void tp_routes_clear(struct tp_routes *table, struct tp_neighbors *neighbors, unsigned holder)
{
	for (size_t i = 0; i < table->count; i++) {
		const struct tp_route *route = &table->routes[i];

		for (unsigned j = 0; j < route->path_count; j++)
			if (route->paths[j].gateway != TP_NO_HOP)
				tp_neighbors_release(neighbors, holder, route->paths[j].gateway);
		free(route->paths);
	}
	free(table->routes);
	tp_range_map_clear(&table->maps[TP_IPV4]);
	tp_range_map_clear(&table->maps[TP_IPV6]);
	*table = (struct tp_routes){0};
}
