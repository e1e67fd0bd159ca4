#include "pipeline/routing/routing.h"

#include "base/heap.h"
#include "pipeline/commit.h"
#include "pipeline/routing/reroute.h"

#include <stdlib.h>

enum {
	MOST_NODES = 4 << 20 /* 768 MB. The Internet's routes take a tenth of that. */
};

struct tp_routing {
	struct tp_reach reach;
	struct tp_route_pool *pool;
	struct tp_learned *drafts[TP_ROUTER_IDS];
	uint64_t refused[TP_ROUTER_IDS];
	size_t route_count, node_count; /* In all tables. */
	bool is_unsettled, have_tunnels_changed;
	struct tp_stirred stirred;
};

struct tp_routing *tp_routing_create(struct tp_neighbors *neighbors)
{
	struct tp_routing *routing = tp_allocate(1, sizeof(*routing));

	routing->pool = tp_route_pool_create(neighbors);
	return routing;
}

static void count_table(struct tp_routing *routing, const struct tp_learned *table, int sign)
{
	routing->route_count += sign * table->count;
	routing->node_count += sign * table->node_count;
}

static struct tp_learned *create_table(struct tp_routing *routing)
{
	struct tp_learned *table = tp_learned_create(routing->pool);

	count_table(routing, table, +1);
	return table;
}

static void destroy_table(struct tp_routing *routing, struct tp_learned **table)
{
	if (*table)
		count_table(routing, *table, -1);
	tp_learned_destroy(*table);
	*table = NULL;
}

static void forget_router(struct tp_routing *routing, unsigned id)
{
	destroy_table(routing, &routing->reach.learned[id]);
	destroy_table(routing, &routing->drafts[id]);
	routing->refused[id] = 0;
}

void tp_routing_destroy(struct tp_routing *routing)
{
	if (!routing)
		return;
	for (unsigned id = 0; id < TP_ROUTER_IDS; id++)
		forget_router(routing, id);
	tp_route_pool_destroy(routing->pool);
	free(routing);
}

const struct tp_reach *tp_routing_reach(const struct tp_routing *routing)
{
	return &routing->reach;
}

static struct tp_learned *table_to_change(struct tp_routing *routing, unsigned id)
{
	if (!routing->drafts[id] && !routing->reach.learned[id])
		tp_publish(routing->reach.learned[id], create_table(routing));
	return routing->drafts[id] ?: routing->reach.learned[id];
}

static void put(struct tp_routing *routing, unsigned id, struct tp_prefix prefix, tp_route_id route)
{
	struct tp_learned *table = table_to_change(routing, id);

	count_table(routing, table, -1);

	bool is_change = tp_learned_put(table, prefix, route);

	count_table(routing, table, +1);
	if (is_change && table != routing->drafts[id]) {
		tp_stirred_add(&routing->stirred, prefix);
		routing->is_unsettled = true;
	}
}

static bool has_room(struct tp_routing *routing, const struct tp_router *router,
		     struct tp_prefix prefix)
{
	const struct tp_tenant_config *tenant = router->config->tenant;
	const struct tp_learned *table = table_to_change(routing, router->id);

	return (routing->route_count < TP_MAX_LEARNED_ROUTES && routing->node_count < MOST_NODES &&
		(!tenant || table->count < tenant->max_learned_routes)) ||
	       tp_learned_get(table, prefix) != 0;
}

/* A configuration without an IPv6 address has given sessions no room for those. */
static bool has_room_for_sessions(struct tp_pipeline *pipeline, enum tp_family family,
				  struct tp_patience patience)
{
	if (family == TP_IPV4 || pipeline->table.wings6)
		return true;
	if (!tp_table_enable_ipv6(&pipeline->table))
		return false;
	tp_wait_for_readers(pipeline, patience);
	return true;
}

bool tp_routing_learn(struct tp_pipeline *pipeline, const struct tp_router *router,
		      const struct tp_lesson *lesson, struct tp_patience patience)
{
	struct tp_routing *routing = pipeline->routing;
	tp_route_id route = 0;

	if (has_room(routing, router, lesson->prefix) &&
	    has_room_for_sessions(pipeline, lesson->prefix.address.family, patience))
		route = tp_route_pool_acquire(routing->pool, lesson);
	put(routing, router->id, lesson->prefix, route);
	routing->refused[router->id] += route == 0;
	return route != 0;
}

void tp_routing_forget(struct tp_pipeline *pipeline, const struct tp_router *router,
		       struct tp_prefix prefix)
{
	put(pipeline->routing, router->id, prefix, 0);
}

void tp_routing_count_refusal(struct tp_pipeline *pipeline, const struct tp_router *router)
{
	pipeline->routing->refused[router->id]++;
}

void tp_routing_begin_refresh(struct tp_pipeline *pipeline, const struct tp_router *router)
{
	struct tp_routing *routing = pipeline->routing;

	destroy_table(routing, &routing->drafts[router->id]);
	routing->drafts[router->id] = create_table(routing);
}

static void stir_everything(struct tp_routing *routing)
{
	for (enum tp_family family = 0; family < TP_FAMILIES; family++)
		tp_stirred_add(&routing->stirred, (struct tp_prefix){.address.family = family});
	routing->is_unsettled = true;
}

void tp_routing_end_refresh(struct tp_pipeline *pipeline, const struct tp_router *router,
			    struct tp_patience patience)
{
	struct tp_routing *routing = pipeline->routing;
	struct tp_learned *before = routing->reach.learned[router->id];

	if (routing->drafts[router->id]->count == 0)
		destroy_table(routing, &routing->drafts[router->id]);
	if (!before && !routing->drafts[router->id])
		return;
	tp_publish(routing->reach.learned[router->id], routing->drafts[router->id]);
	routing->drafts[router->id] = NULL;
	tp_wait_for_readers(pipeline, patience);
	destroy_table(routing, &before);
	stir_everything(routing);
}

static bool offers_a_choice(const struct tp_snapshot *snapshot, const struct tp_reach *reach)
{
	const struct tp_config *config = snapshot->config;
	bool has_choice = snapshot->next_hops != NULL;

	for (size_t i = 0; i < config->route_count; i++)
		has_choice |= config->routes[i].via_count > 1;
	for (size_t i = 0; i < config->router_count; i++)
		has_choice |= reach->learned[snapshot->routers[i].id] != NULL;
	return has_choice;
}

void tp_routing_set_down_ports(struct tp_pipeline *pipeline, uint64_t down_ports)
{
	struct tp_reach *reach = &pipeline->routing->reach;

	if (down_ports == reach->down_ports)
		return;
	tp_store(reach->down_ports, down_ports);
	if (offers_a_choice(pipeline->snapshot, reach))
		stir_everything(pipeline->routing);
}

void tp_routing_set_tunnel(struct tp_pipeline *pipeline, unsigned interface, bool is_up)
{
	struct tp_routing *routing = pipeline->routing;

	tp_store(routing->reach.is_tunnel_up[interface], is_up);
	routing->have_tunnels_changed = true;
}

bool tp_routing_is_settled(const struct tp_pipeline *pipeline)
{
	return !pipeline->routing->is_unsettled && !pipeline->routing->have_tunnels_changed;
}

void tp_routing_settle(struct tp_pipeline *pipeline, struct tp_patience patience)
{
	struct tp_routing *routing = pipeline->routing;
	const struct tp_snapshot *snapshot = pipeline->snapshot;

	if (routing->have_tunnels_changed && offers_a_choice(snapshot, &routing->reach))
		stir_everything(routing);
	routing->have_tunnels_changed = false;
	if (!routing->is_unsettled)
		return;
	/* By now, every session that an old route let in can be found. */
	tp_wait_for_readers(pipeline, patience);
	tp_reroute_sessions(pipeline, &routing->stirred, patience);
	for (size_t i = 0; i < snapshot->config->router_count; i++)
		if (routing->reach.learned[snapshot->routers[i].id])
			tp_learned_collect(routing->reach.learned[snapshot->routers[i].id]);
	tp_route_pool_collect(routing->pool);
	routing->stirred = (struct tp_stirred){0};
	routing->is_unsettled = false;
}

void tp_routing_prune(struct tp_pipeline *pipeline, const struct tp_snapshot *previous)
{
	for (size_t i = 0; i < previous->config->router_count; i++)
		if (!pipeline->snapshot->router_numbers.has_heir[i])
			forget_router(pipeline->routing, previous->routers[i].id);
}

struct tp_routing_facts tp_routing_facts(const struct tp_pipeline *pipeline,
					 const struct tp_router *router)
{
	const struct tp_learned *table = pipeline->routing->reach.learned[router->id];

	return (struct tp_routing_facts){table ? table->count : 0,
					 pipeline->routing->refused[router->id]};
}
