/* Fills a snapshot's feeds and countries from files, before any core sees it. */
#pragma once

#include "base/error.h"
#include "policy/lists.h"

/* A path of the configuration's, which starts in `folder` if it is relative. The caller frees it.
 */
char *tp_list_path(const char *folder, const char *file);

/* The set that turnpiked has stored for a feed, which may be none. NULL after a failure. */
struct tp_list *tp_stored_feed_list(const char *state_dir, const char *name,
				    struct tp_error *error);
/* The configured country database, or NULL. */
struct tp_list *tp_configured_countries(const struct tp_config *config, const char *folder,
					struct tp_error *error);

/* Reads the feeds that `lists` lacks, or has an older set of. */
bool tp_lists_read_feeds(struct tp_lists *lists, const char *state_dir, struct tp_error *error);
/* Reads the country database, if `lists` needs one and has none. */
bool tp_lists_read_countries(struct tp_lists *lists, const char *folder, struct tp_error *error);
/* Without a state folder: reads each feed's own file, and says which feeds have none. */
bool tp_lists_read_sources(struct tp_lists *lists, const char *folder, struct tp_error *error);
