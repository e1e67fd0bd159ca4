#include "net/router.h"

enum {
	LINK_IS_UP = 2 * (UINT8_MAX + 1)
};

static unsigned rank_with(uint8_t preference, bool is_up)
{
	return 1 + UINT8_MAX - preference + (is_up ? LINK_IS_UP : 0);
}

unsigned tp_router_rank(const struct tp_router *router, struct tp_path path)
{
	const struct tp_interface *egress = tp_router_egress(router, path);
	uint64_t out_of_service = router->disabled_ports | tp_load(router->reach->down_ports);

	if (!egress || egress->port == TP_NO_PORT)
		return 0;
	return rank_with(path.preference, !(out_of_service >> egress->port & 1));
}

bool tp_rank_is_up(unsigned rank)
{
	return rank > LINK_IS_UP;
}

static unsigned rank_of_route(const struct tp_router *router, const struct tp_route *route)
{
	unsigned best = route->kind == TP_ROUTE_FORWARD || route->kind == TP_ROUTE_NONE
				? 0
				: rank_with(route->preference, true);

	for (unsigned i = 0; i < route->path_count; i++)
		best = RTE_MAX(best, tp_router_rank(router, route->paths[i]));
	return best;
}

const struct tp_route *tp_router_contest(const struct tp_router *router,
					 const struct tp_route *fixed, struct tp_address address,
					 unsigned *length)
{
	const struct tp_learned *table = tp_observe(router->reach->learned[router->id]);
	const struct tp_route *learned = table ? tp_learned_find(table, address, length) : NULL;

	if (learned && (*length > fixed->prefix.length ||
			(*length == fixed->prefix.length &&
			 rank_of_route(router, learned) > rank_of_route(router, fixed))))
		return learned;
	*length = fixed->prefix.length;
	return fixed;
}

struct tp_prefix tp_router_match(const struct tp_router *router, struct tp_address address)
{
	struct tp_prefix prefix = {.address = address};
	unsigned length;

	tp_router_contest(router, tp_routes_find(&router->fixed, address), address, &length);
	prefix.length = (uint8_t)length;
	prefix.address.value = tp_prefix_first(prefix);
	return prefix;
}
