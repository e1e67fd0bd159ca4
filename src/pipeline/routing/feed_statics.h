/* A router's static routes, as its namespace is to have them.
 *
 * Ownership: one feed's. It starts zeroed, and keeps nothing of a snapshot. */
#pragma once

#include "pipeline/routing/feed_message.h"
#include "pipeline/snapshot.h"

struct mnl_socket;

struct tp_feed_statics {
	struct tp_feed_static *wanted; /* By ascending key. */
	size_t count, capacity;
	size_t written; /* None before this one is due. */
	struct tp_kernel_key *unwanted;
	size_t unwanted_count, unwanted_capacity;
	bool has_complained; /* Since the last commit. */
};

void tp_feed_statics_update(struct tp_feed_statics *statics, const struct tp_snapshot *snapshot,
			    const struct tp_router *router, const struct tp_tap_places *taps);
void tp_feed_statics_clear(struct tp_feed_statics *statics);

/* The kernel has, or no longer has, a route under our protocol number. */
void tp_feed_statics_notice(struct tp_feed_statics *statics, struct tp_kernel_key key,
			    bool is_there);
/* The kernel may have dropped any of them. */
void tp_feed_statics_doubt(struct tp_feed_statics *statics);

bool tp_feed_statics_are_due(const struct tp_feed_statics *statics);
/* Makes up to `count` of the changes that are due. */
void tp_feed_statics_write(struct tp_feed_statics *statics, struct mnl_socket *socket,
			   unsigned count);
