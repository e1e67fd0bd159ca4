/* What is known of each key that a shared set has or had: an object with, for each, its entry
 * behind a stamp, or just [stamp] for a tombstone. Of two marks for one key, the higher stamp
 * stands.
 *
 * Marks follow from comparing the stored entries with the marks before, so a change that was made
 * just before a crash, or without a cluster, is not missed. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

/* Marks what has changed in `entries`, and buries those that have lapsed at `now`. */
void tp_set_marks_follow(json_t *marks, json_t *entries, int64_t now, unsigned member);
/* Returns false if the peer's are malformed. */
bool tp_set_marks_merge(json_t *marks, json_t *peers);
/* Keeps the newest tombstones. */
void tp_set_marks_prune(json_t *marks, size_t most_tombstones);

/* A new object of the entries that have not lapsed. */
json_t *tp_set_marks_entries(json_t *marks, int64_t now);
json_int_t tp_set_marks_digest(json_t *marks);
