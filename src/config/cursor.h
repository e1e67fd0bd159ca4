/* Follows a path into a draft of a document. The draft has its own copy of each list and object on
 * the way and shares the rest, so an edit that fails half way leaves the document alone.
 *
 * Each function that returns false has reported why, at the path as far as it was followed. */
#pragma once

#include "config/report.h"

struct tp_cursor {
	json_t *draft;
	json_t *parent; /* The list or object that holds the value. NULL at the top. */
	const struct tp_shape *parent_shape;
	char *name; /* The last step. */
	size_t index; /* Of the value in a list; the list's size if it is absent. */
	json_t *value; /* NULL if it is absent. */
	const struct tp_shape *shape;
	char *place;
	struct tp_report report;
	struct tp_node node; /* For tp_complain. */
};

/* Only the last step may be absent, unless `create` is set. Close the cursor whatever the result,
 * and do not move it in memory. */
bool tp_cursor_open(struct tp_cursor *cursor, json_t *document, const char *path, bool create,
		    struct tp_problems *problems);
void tp_cursor_close(struct tp_cursor *cursor);

/* Fails, with the nearest name, if the value is absent. */
bool tp_cursor_require(struct tp_cursor *cursor);
/* Takes over `value` and puts it at the cursor, which must not be at the top. */
void tp_cursor_put(struct tp_cursor *cursor, json_t *value);
/* Makes the value, which may be absent or a lone entry, a list that is the draft's own, and makes
 * that the parent. */
bool tp_cursor_enter_list(struct tp_cursor *cursor);
/* Goes to another name in the same parent. */
bool tp_cursor_seek(struct tp_cursor *cursor, const char *name);
