/* A feed as it is stored, in DIR/feeds. turnpiked alone writes these files.
 *
 * Ownership: whoever reads one clears what it got. A read that fails leaves nothing to clear. */
#pragma once

#include "base/error.h"
#include "config/feed_kind.h"

#include <stdio.h>

#define TP_FEED_FOLDER "feeds"

enum tp_feed_part {
	TP_FEED_SET, /* What policies match. The two below are already applied to it. */
	TP_FEED_ADDED, /* By commands, and to be applied again to the source's next list. */
	TP_FEED_REMOVED,
	TP_FEED_PARTS,
};

/* Each kind has a file of its own, so a feed that changes its type starts afresh. */
struct tp_feed_file {
	const char *state_dir, *name;
	const struct tp_feed_kind *kind;
};

struct tp_stored_feed {
	const struct tp_feed_kind *kind;
	json_t *notes; /* An object of turnpiked's. NULL if nothing is stored. */
	union tp_feed_set parts[TP_FEED_PARTS];
};

/* On the heap. */
char *tp_feed_file_path(struct tp_feed_file file);

/* A feed with no file reads as empty. */
bool tp_feed_file_read_set(struct tp_feed_file file, union tp_feed_set *set,
			   struct tp_error *error);
/* Reads the notes, and the parts whose bits, such as 1 << TP_FEED_SET, are in `wanted`. */
bool tp_feed_file_read(struct tp_feed_file file, unsigned wanted, struct tp_stored_feed *feed,
		       struct tp_error *error);
bool tp_feed_file_write(struct tp_feed_file file, const struct tp_stored_feed *feed,
			struct tp_error *error);
/* The same form in any file. `feed` has its kind and is otherwise empty; clear it whatever comes.
 */
bool tp_stored_feed_read(FILE *stream, struct tp_stored_feed *feed);
bool tp_stored_feed_write(FILE *stream, const struct tp_stored_feed *feed);
/* Applies the edits to a set that has just come from the source. */
void tp_stored_feed_repeat_edits(struct tp_stored_feed *feed);
void tp_stored_feed_clear(struct tp_stored_feed *feed);
