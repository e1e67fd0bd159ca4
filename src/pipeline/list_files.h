/* Fills a snapshot's feeds and countries from files, before any core sees it. */
#pragma once

#include "base/error.h"
#include "policy/lists.h"

/* The set that turnpiked has stored for a feed, which may be none. NULL after a failure. */
struct tp_list *tp_stored_feed_list(const char *state_dir, const struct tp_feed_config *feed,
				    struct tp_error *error);
/* The configured country database, or NULL. */
struct tp_list *tp_configured_countries(const struct tp_config *config, const char *folder,
					struct tp_error *error);

/* Reads the feeds that `lists` lacks, or has an older set of. A feed whose stored set is bad or
 * gone keeps what it has, which may be nothing. `running` is NULL at the start. */
void tp_lists_read_feeds(struct tp_lists *lists, const struct tp_config *running,
			 const char *state_dir);
/* Reads the country database, if `lists` needs one and has none. */
bool tp_lists_read_countries(struct tp_lists *lists, const char *folder, struct tp_error *error);
/* The same where a bad file must stop nothing: it takes the last good database, or else none. */
void tp_lists_recover_countries(struct tp_lists *lists, const char *state_dir);
/* Without a state folder: reads each feed's own file, and says which feeds have none. */
bool tp_lists_read_sources(struct tp_lists *lists, const char *folder, struct tp_error *error);
