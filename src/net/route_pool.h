/* What learned routes lead to. A million prefixes have only a few sets of paths, so each set is
 * kept once, under a small number.
 *
 * Ownership: housekeeping makes every call. Cores read `routes`. */
#pragma once

#include "config/bounds.h"
#include "net/routes.h"

enum {
	TP_POOLED_ROUTES = 1 << 16
};

typedef uint16_t tp_route_id; /* 0 is none. */

/* A route as a routing daemon gives it. */
struct tp_lesson {
	struct tp_prefix prefix;
	const char *origin; /* As in a tp_route. */
	uint8_t preference;
	unsigned via_count; /* 0 means discard. */
	struct tp_via_config via[TP_MAX_NEXT_HOPS]; /* With the identifiers of interfaces. */
};

struct tp_route_pool {
	const struct tp_route *routes[TP_POOLED_ROUTES];
	struct tp_neighbors *neighbors;
	void *tree; /* Of tsearch. */
	tp_route_id last; /* The one that was given out last. */
	unsigned count;
	bool has_unused;
};

struct tp_route_pool *tp_route_pool_create(struct tp_neighbors *neighbors);
void tp_route_pool_destroy(struct tp_route_pool *pool);

/* Counts a reference. 0 means that there is no room for it, or for its next hops. */
tp_route_id tp_route_pool_acquire(struct tp_route_pool *pool, const struct tp_lesson *lesson);
void tp_route_pool_release(struct tp_route_pool *pool, tp_route_id id);
/* Frees those without references. A grace period must have passed since the last release. */
void tp_route_pool_collect(struct tp_route_pool *pool);
