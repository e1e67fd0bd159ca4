/* The routes that one router has learned, in a trie that takes four bits at each step. It starts at
 * two nodes, and a change is a single store.
 *
 * Ownership: housekeeping changes it while cores search it. What it takes out stays readable until
 * tp_learned_collect. */
#pragma once

#include "net/route_pool.h"

struct tp_learned {
	struct tp_learned_node *roots[TP_FAMILIES];
	struct tp_route_pool *pool;
	size_t count, node_count;
	struct tp_learned_node **retired;
	size_t retired_count, retired_capacity;
};

struct tp_learned *tp_learned_create(struct tp_route_pool *pool);
/* No core may still be reading it. */
void tp_learned_destroy(struct tp_learned *table);

/* Takes over the reference to `route`; 0 removes the prefix. Returns whether that is a change. */
bool tp_learned_put(struct tp_learned *table, struct tp_prefix prefix, tp_route_id route);
tp_route_id tp_learned_get(const struct tp_learned *table, struct tp_prefix prefix);
/* A grace period must have passed since the last change. */
void tp_learned_collect(struct tp_learned *table);

/* The longest match and its length, or NULL. */
const struct tp_route *tp_learned_find(const struct tp_learned *table, struct tp_address address,
				       unsigned *length);

/* Returns false to stop. */
typedef bool tp_learned_visitor(struct tp_prefix prefix, const struct tp_route *route,
				void *context);

/* Visits those in `within`, in order. False means that it was stopped. */
bool tp_learned_walk(const struct tp_learned *table, struct tp_prefix within,
		     tp_learned_visitor *visit, void *context);
