/* The feeds that the newest revision declares: keeps each up with its source, and carries out the
 * commands that change it.
 *
 * Threads: the loop owns all this, and holds only notes on each feed. One worker makes every
 * update, in order, so the stored files need no lock. */
#pragma once

#include "control/methods.h"

struct tp_feeds *tp_feeds_create(struct event_base *loop, struct tp_control *control,
				 struct tp_error *error);
/* Gives up the downloads, ends the updates that are under way, and starts no more. */
void tp_feeds_stop(struct tp_feeds *feeds);
void tp_feeds_destroy(struct tp_feeds *feeds);

/* Follows a valid configuration, and keeps no reference. */
void tp_feeds_configure(struct tp_feeds *feeds, const json_t *document);
/* Runs `then`, perhaps at once, when every new file has been tried and what it gave is in force,
 * or has taken too long.
 * Only the holder of the lane of changes may wait for this. */
void tp_feeds_settle(struct tp_feeds *feeds, tp_job_step *then, void *context);

/* The array of feeds.list, with any secrets that URLs hold. */
json_t *tp_feeds_report(const struct tp_feeds *feeds);

tp_handler tp_list_feeds, tp_start_upload, tp_load_feed, tp_refresh_feed;
tp_handler tp_add_to_feed, tp_remove_from_feed;
