/* A copy of the kernel's routes, which says what a router is to learn when one of them changes.
 *
 * Ownership: one feed's. A dump is compared with it in place, and what the dump has not named is
 * swept out afterwards, so news counts at once even then. News outranks the dump under way. */
#pragma once

#include "pipeline/routing/feed_message.h"

struct tp_feed_pupil {
	void *context;
	/* The best route for a prefix; NULL if it has none. It may be what was said before. */
	void (*teach)(void *context, struct tp_prefix prefix, const struct tp_lesson *lesson);
	/* A route has found the copy full. */
	void (*refuse)(void *context);
};

struct tp_feed_table *tp_feed_table_create(size_t most_routes, struct tp_feed_pupil pupil);
void tp_feed_table_destroy(struct tp_feed_table *table);

enum tp_route_news {
	TP_ROUTE_SET, /* The first with its key, or in the place of that. */
	TP_ROUTE_APPENDED,
	TP_ROUTE_REMOVED,
};

/* False means that only a dump can tell the outcome: the kernel has several routes with this key,
 * or has changed a part of one. */
bool tp_feed_table_hear(struct tp_feed_table *table, enum tp_route_news news,
			const struct tp_kernel_route *route);

void tp_feed_table_begin_dump(struct tp_feed_table *table);
void tp_feed_table_confirm(struct tp_feed_table *table, const struct tp_kernel_route *route);
/* The kernel may skip IPv6 routes in a dump during which others are removed. Returns whether that
 * has been so; the sweep then spares those that the dump before has named. */
bool tp_feed_table_end_dump(struct tp_feed_table *table);
/* One step after a dump, over about `count` routes. Returns whether the sweep is complete. */
bool tp_feed_table_sweep(struct tp_feed_table *table, size_t count);
/* Whether that sweep kept a route which the dump did not have. Only another dump can tell. */
bool tp_feed_table_has_spared(const struct tp_feed_table *table);
