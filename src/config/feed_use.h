/* Questions about the feeds of a valid document, which commands and turnpiked both ask. */
#pragma once

#include "config/feed_kind.h"

/* A path of the configuration's, which starts in `folder` if it is relative. On the heap. */
char *tp_list_path(const char *folder, const char *file);
const struct tp_feed_kind *tp_feed_kind_in(const json_t *settings);
/* Where the `file` of a feed's settings is, on the heap. NULL if they have none. */
char *tp_feed_path(const json_t *settings, const char *state_dir);

/* A file's stamp as the one number that a feed's notes keep. 0 if there is no such file. */
json_int_t tp_feed_stamp(const char *path);
/* Whether a stored feed's last refresh was from this source, when it had this stamp. */
bool tp_feed_was_read_from(const json_t *notes, const char *source, json_int_t stamp);

/* A sentence for each feed that is in use but is known to have no stored set, or NULL if there are
 * none. Before a commit, a feed whose file exists is about to get its set. */
json_t *tp_feed_warnings(json_t *document, const char *state_dir, bool is_committed);
