#include "net/route_pool.h"

#include "base/heap.h"

#include <search.h>
#include <stdlib.h>

struct pooled {
	struct tp_route route;
	struct tp_path paths[TP_MAX_NEXT_HOPS];
	size_t references;
	tp_route_id id;
};

static struct pooled *entry_of(const struct tp_route_pool *pool, tp_route_id id)
{
	return (struct pooled *)pool->routes[id];
}

static int compare_paths(const void *left, const void *right)
{
	const struct tp_path *a = left, *b = right;

	return a->interface - b->interface ?: a->gateway - b->gateway;
}

static int compare_entries(const void *left, const void *right)
{
	const struct pooled *a = left, *b = right;
	int order = (int)a->route.path_count - (int)b->route.path_count
			    ?: a->route.preference - b->route.preference
			    ?: strcmp(a->route.origin, b->route.origin);

	for (unsigned i = 0; order == 0 && i < a->route.path_count; i++)
		order = compare_paths(&a->paths[i], &b->paths[i]);
	return order;
}

struct tp_route_pool *tp_route_pool_create(struct tp_neighbors *neighbors)
{
	struct tp_route_pool *pool = tp_allocate(1, sizeof(*pool));

	pool->neighbors = neighbors;
	return pool;
}

static void release_hops(const struct tp_route_pool *pool, const struct pooled *entry)
{
	for (unsigned i = 0; i < entry->route.path_count; i++)
		if (entry->paths[i].gateway != TP_NO_HOP)
			tp_neighbors_release(pool->neighbors, TP_HOUSEKEEPING_HOLDER,
					     entry->paths[i].gateway);
}

void tp_route_pool_destroy(struct tp_route_pool *pool)
{
	if (!pool)
		return;
	tp_route_pool_collect(pool);
	free(pool);
}

static bool acquire_hops(const struct tp_route_pool *pool, const struct tp_lesson *lesson,
			 struct pooled *entry)
{
	bool has_all = true;

	for (unsigned i = 0; i < lesson->via_count; i++) {
		const struct tp_via_config *via = &lesson->via[i];
		struct tp_path *path = &entry->paths[i];

		*path = (struct tp_path){(uint16_t)via->interface, TP_NO_HOP, lesson->preference};
		if (!via->has_gateway)
			continue;
		path->gateway =
			tp_neighbors_acquire_learned(pool->neighbors, via->interface, via->gateway);
		has_all &= path->gateway != TP_NO_HOP;
	}
	qsort(entry->paths, lesson->via_count, sizeof(*entry->paths), compare_paths);
	return has_all;
}

static tp_route_id add(struct tp_route_pool *pool, const struct pooled *model)
{
	struct pooled *entry = tp_allocate(1, sizeof(*entry));

	while (++pool->last == 0 || pool->routes[pool->last])
		;
	*entry = *model;
	entry->route.paths = entry->paths;
	entry->id = pool->last;
	entry->references = 1;
	pool->count++;
	tsearch(entry, &pool->tree, compare_entries);
	tp_publish(pool->routes[entry->id], &entry->route);
	return entry->id;
}

tp_route_id tp_route_pool_acquire(struct tp_route_pool *pool, const struct tp_lesson *lesson)
{
	struct pooled sought = {
		.route = {
			.kind = lesson->via_count > 0 ? TP_ROUTE_FORWARD : TP_ROUTE_DISCARD,
			.path_count = lesson->via_count,
			.origin = lesson->origin,
			.preference = lesson->preference,
		}};
	bool has_hops = acquire_hops(pool, lesson, &sought);
	struct pooled **found = has_hops ? tfind(&sought, &pool->tree, compare_entries) : NULL;

	if (has_hops && !found && pool->count < TP_POOLED_ROUTES - 1)
		return add(pool, &sought);
	release_hops(pool, &sought);
	if (!found)
		return 0;
	(*found)->references++;
	return (*found)->id;
}

void tp_route_pool_release(struct tp_route_pool *pool, tp_route_id id)
{
	pool->has_unused |= --entry_of(pool, id)->references == 0;
}

void tp_route_pool_collect(struct tp_route_pool *pool)
{
	for (unsigned id = 1; pool->has_unused && id < TP_POOLED_ROUTES; id++) {
		struct pooled *entry = entry_of(pool, (tp_route_id)id);

		if (!entry || entry->references > 0)
			continue;
		tdelete(entry, &pool->tree, compare_entries);
		release_hops(pool, entry);
		pool->routes[id] = NULL;
		pool->count--;
		free(entry);
	}
	pool->has_unused = false;
}
