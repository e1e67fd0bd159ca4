/* What is known of each prefix that is or was blocked: an object with, for each, [stamp, since,
 * until], or just [stamp] for a tombstone. Of two marks for one prefix, the higher stamp stands.
 *
 * Marks follow from comparing the stored blocks with the marks before, so a change that was made
 * just before a crash, or without a cluster, is not missed. */
#pragma once

#include "config/block_file.h"

enum {
	TP_MOST_TOMBSTONES = 2 * TP_MAX_BLOCKS /* The newest are kept. */
};

/* Marks what has changed in `blocks`, none of which has lapsed at `now`. */
void tp_marks_follow(json_t *marks, const struct tp_blocks *blocks, int64_t now, unsigned member);
/* Returns false if the peer's are malformed. */
bool tp_marks_merge(json_t *marks, json_t *peers);

/* Oldest first. The caller clears them. */
struct tp_blocks tp_marks_to_blocks(json_t *marks);
json_int_t tp_marks_digest(json_t *marks);
