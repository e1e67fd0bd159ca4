/* Keeps a running data plane's lists as their files have them. It reads feeds and blocks when
 * turnpiked says so, lets blocks lapse, and watches the country database by itself.
 *
 * Ownership: housekeeping alone calls these, so no change meets another, or a commit half done. */
#pragma once

#include "base/file_stamp.h"
#include "config/block_file.h"

struct tp_daemon;

struct tp_country_watch {
	struct tp_file_stamp tried, seen; /* The file as it was last read, and a second ago. */
	struct tp_error failure; /* Why the file is not in force. No text while it is. */
	uint64_t failures;
	int64_t loaded; /* Unix time. */
};

struct tp_list_keeper {
	struct tp_blocks blocks;
	int64_t next_lapse; /* Unix time, or 0. */
	struct tp_country_watch countries;
	struct event *block_timer, *country_timer;
};

/* Reads every list, before the workers start. A bad one is logged and left empty, since only a
 * running firewall can be given a better one. */
void tp_list_keeper_start(struct tp_daemon *daemon);
void tp_list_keeper_stop(struct tp_list_keeper *keeper);

/* Follows every change of the lists in force: at the start, by a commit, or by themselves. */
void tp_lists_have_changed(struct tp_daemon *daemon);

/* Each returns once every session obeys the file, or else leaves the list as it was. */
bool tp_reload_blocks(struct tp_daemon *daemon, uint64_t *ended, struct tp_error *error);
bool tp_reload_feed(struct tp_daemon *daemon, const char *name, uint64_t *ended,
		    struct tp_error *error);
bool tp_reload_countries(struct tp_daemon *daemon, uint64_t *ended, struct tp_error *error);
