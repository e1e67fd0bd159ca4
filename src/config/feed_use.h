/* Questions about the feeds of a valid document, which commands and turnpiked both ask. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

/* Where the `file` of a feed's settings is, on the heap. NULL if they have none. */
char *tp_feed_path(const json_t *settings, const char *state_dir);

/* A sentence for each feed that is in use but is known to have no stored set, or NULL if there are
 * none. Before a commit, a feed whose file exists is about to get its set. */
json_t *tp_feed_warnings(json_t *document, const char *state_dir, bool is_committed);
