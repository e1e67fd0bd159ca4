/* Routes and links that change between commits, and the sessions that follow them.
 *
 * Ownership: housekeeping makes every call. A change counts for new flows at once, and for open
 * sessions with the next tp_routing_settle. `router` is one of the current snapshot's. */
#pragma once

#include "pipeline/sweep.h"

struct tp_routing *tp_routing_create(struct tp_neighbors *neighbors);
void tp_routing_destroy(struct tp_routing *routing);
const struct tp_reach *tp_routing_reach(const struct tp_routing *routing);

/* Replaces what the router has for that prefix. False means that there is no room: the route is
 * counted as refused, and the prefix forgotten. */
bool tp_routing_learn(struct tp_pipeline *pipeline, const struct tp_router *router,
		      const struct tp_lesson *lesson, struct tp_patience patience);
void tp_routing_forget(struct tp_pipeline *pipeline, const struct tp_router *router,
		       struct tp_prefix prefix);
/* For a route that found no room before it came here. */
void tp_routing_count_refusal(struct tp_pipeline *pipeline, const struct tp_router *router);

/* Between these two, what is learned and forgotten goes into a new table, which then takes the
 * place of the old one as a whole. To begin again starts over. */
void tp_routing_begin_refresh(struct tp_pipeline *pipeline, const struct tp_router *router);
void tp_routing_end_refresh(struct tp_pipeline *pipeline, const struct tp_router *router,
			    struct tp_patience patience);

void tp_routing_set_down_ports(struct tp_pipeline *pipeline, uint64_t down_ports);
void tp_routing_set_tunnel(struct tp_pipeline *pipeline, unsigned interface, bool is_up);

bool tp_routing_is_settled(const struct tp_pipeline *pipeline);
void tp_routing_settle(struct tp_pipeline *pipeline, struct tp_patience patience);

/* Forgets the routers that a commit has removed. No core may have the snapshot before. */
void tp_routing_prune(struct tp_pipeline *pipeline, const struct tp_snapshot *previous);

struct tp_routing_facts {
	size_t learned;
	uint64_t refused;
};

struct tp_routing_facts tp_routing_facts(const struct tp_pipeline *pipeline,
					 const struct tp_router *router);
