/* Keeps a router and the main table of its network namespace in step: what a routing daemon puts
 * there is learned, and the router's static routes are put there.
 *
 * Ownership: housekeeping makes every call, and the feed works on its loop in bounded steps. The
 * daemon's route keeper must run for as long as a feed is open. */
#pragma once

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

struct tp_daemon;

struct tp_tap_place {
	unsigned ifindex;
	uint16_t interface; /* Its identifier. */
};

/* The caller keeps `namespace_fd`. */
struct tp_route_feed *tp_route_feed_open(struct tp_daemon *daemon, unsigned router_id,
					 int namespace_fd, struct tp_error *error);
/* After opening and after each commit, before the loop runs again. It copies `taps`. */
void tp_route_feed_update(struct tp_route_feed *feed, const struct tp_tap_place *taps,
			  size_t count);
/* Forgets what it has learned. A commit may have removed the router. */
void tp_route_feed_close(struct tp_route_feed *feed);
