/* Where a stored feed stands among the members' changes. It is kept in the feed's notes, under
 * "cluster", so that it is stored in the same step as the feed.
 *
 * A version's major part is the stamp of the last load, and its minor part that of the last edit
 * or refresh. The newer feed replaces the older whole. So that no edit is lost by that, each member
 * keeps a journal of its own, and repeats those that the newer feed has not seen.
 *
 * All but tp_feed_version are for the feeds' worker. */
#pragma once

#include "config/feed_file.h"
#include "control/cluster/version.h"

enum {
	TP_MOST_JOURNAL_ENTRIES = 10000
};

enum tp_feed_change {
	TP_FEED_LOADED,
	TP_FEED_EDITED,
	TP_FEED_REFRESHED, /* On request. */
	TP_FEED_RESET, /* The same, and its edits are forgotten. */
};

/* `notes` may be NULL. */
struct tp_version tp_feed_version(const json_t *notes, bool has_source);

/* Before the feed is stored. `before` is the version that it had. Returns the change's stamp. */
json_int_t tp_feed_stamp_change(json_t *notes, struct tp_version before, enum tp_feed_change change,
				unsigned member);
void tp_feed_journal_edit(struct tp_feed_file file, json_int_t stamp, bool adds, json_t *entries);

/* A new array of this member's edits that a feed with these notes lacks, as {"adds", "entries"},
 * oldest first. The notes are then stamped as having them. */
json_t *tp_feed_missing_edits(struct tp_feed_file file, json_t *notes, unsigned member);

static inline json_t *tp_feed_lineage(const json_t *notes, const char *key)
{
	return json_object_get(json_object_get(notes, "cluster"), key);
}

/* Whether the set is that of a load, which the peer cannot get from a source. */
static inline bool tp_feed_is_loaded(const json_t *notes)
{
	return json_is_true(tp_feed_lineage(notes, "is-loaded"));
}
