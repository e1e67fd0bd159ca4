/* The ways of a flow to its server and back. Like all of a decision, it changes nothing. */
#pragma once

#include "pipeline/decide.h"

enum {
	TP_MOST_ROUTERS_CROSSED = 8
};

/* Goes on from a route that leads to another router. A loop has no route. */
const struct tp_route *tp_route_follow(const struct tp_snapshot *snapshot,
				       const struct tp_route *route, struct tp_address address,
				       const struct tp_router **router);

/* `router` is the one to ask, and becomes the one that has answered. */
static inline const struct tp_route *tp_route_across(const struct tp_snapshot *snapshot,
						     struct tp_address address,
						     const struct tp_router **router)
{
	const struct tp_route *route = tp_router_find(*router, address);

	return likely(route->kind != TP_ROUTE_ROUTER)
		       ? route
		       : tp_route_follow(snapshot, route, address, router);
}

/* Each sets its path in the decision, or says why there is none. */
enum tp_drop tp_choose_path_back(struct tp_decision *decision);
/* Among those of the decision's route to its server. It sets the egress too. */
enum tp_drop tp_choose_path(struct tp_decision *decision);

/* Gives the decision the route that this policy asks for, unless none of that has a link. */
bool tp_steer(const struct tp_snapshot *snapshot, size_t policy, struct tp_decision *decision);
