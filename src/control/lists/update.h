/* One update of a stored feed: all of it that takes long. It runs on a worker, and touches nothing
 * but itself and the state folder. No list outlives it.
 *
 * A feed's notes have "entries", "ranges", "skipped", "skipped-lines", "added" and "removed" as
 * feeds.list shows them; "read-at", the Unix time of the last list; "digest", of the set; and
 * "source", "stamp" and "refreshed-at", of the last refresh; and "cluster" (feed_lineage.h). They
 * never change once they are made, so threads share them. */
#pragma once

#include "config/feed_kind.h"
#include "control/outcome.h"

enum tp_update_kind {
	TP_UPDATE_OPEN, /* Only checks what is stored, and gets its notes and the stamp. */
	TP_UPDATE_REFRESH,
	TP_UPDATE_LOAD,
	TP_UPDATE_ADD,
	TP_UPDATE_REMOVE,
	TP_UPDATE_ADOPT, /* Takes the other member's, if that is newer. */
};

struct tp_update {
	enum tp_update_kind kind;
	const char *state_dir;
	char *name;
	const struct tp_feed_kind *feed_kind;
	char *source; /* The feed's path or URL, or NULL. */
	bool is_file;
	bool has_set; /* As far as the loop knows. */
	int download; /* What the URL gave, which the update closes; or -1. */
	json_t *params; /* Borrowed. NULL if turnpiked makes the update unasked. */
	struct tp_caller user;
	bool is_shared; /* With another member of a cluster. */
	unsigned member;
	FILE *peers_feed; /* Borrowed. */

	json_int_t stamp; /* Of the source's file, whether or not that was a list. */
	struct tp_outcome outcome; /* Only ever a failure. The rest is set without one. */
	json_t *notes; /* NULL if nothing is stored. */
	json_t *result;
	char *summary; /* For the log. */
	bool needs_refresh; /* What it has adopted calls for its source's list. */
};

void tp_update_run(struct tp_update *update);
void tp_update_clear(struct tp_update *update);
