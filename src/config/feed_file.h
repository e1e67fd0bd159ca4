/* A feed as it is stored, in DIR/feeds/NAME.list. turnpiked alone writes these files.
 *
 * Ownership: whoever reads one clears what it got. A read that fails leaves nothing to clear. */
#pragma once

#include "base/address_list.h"
#include "base/error.h"

#include <jansson.h>

#define TP_FEED_FOLDER "feeds"
#define TP_FEED_SUFFIX ".list"

enum tp_feed_part {
	TP_FEED_SET, /* What policies match. The two below are already applied to it. */
	TP_FEED_ADDED, /* By commands, and to be applied again to the source's next list. */
	TP_FEED_REMOVED,
	TP_FEED_PARTS,
};

struct tp_stored_feed {
	json_t *notes; /* An object of turnpiked's. NULL if nothing is stored. */
	struct tp_address_list parts[TP_FEED_PARTS];
};

/* On the heap. */
char *tp_feed_file_path(const char *state_dir, const char *name);

/* A feed with no file reads as empty. */
bool tp_feed_file_read_set(const char *state_dir, const char *name, struct tp_address_list *set,
			   struct tp_error *error);
/* Reads the notes, and the parts whose bits, such as 1 << TP_FEED_SET, are in `wanted`. */
bool tp_feed_file_read(const char *state_dir, const char *name, unsigned wanted,
		       struct tp_stored_feed *feed, struct tp_error *error);
bool tp_feed_file_write(const char *state_dir, const char *name, const struct tp_stored_feed *feed,
			struct tp_error *error);
/* Applies the edits to a set that has just come from the source. */
void tp_stored_feed_repeat_edits(struct tp_stored_feed *feed);
void tp_stored_feed_clear(struct tp_stored_feed *feed);
