/* Reads a published list, plain or gzip, as a stream: it holds only the entries.
 *
 * Ownership: the caller clears the list, and keeps the descriptor. */
#pragma once

#include "base/error.h"
#include "config/feed_kind.h"

enum {
	TP_MAX_LIST_SIZE = 256 << 20, /* Both packed and unpacked. */
	TP_MAX_LIST_ENTRIES = 4000000,
	TP_MAX_LIST_LINE = 4096, /* A longer line is skipped, unless it is a comment. */
	TP_MAX_QUOTED_LINES = 20, /* Further skipped lines are only counted. */
};

struct tp_skipped_line {
	size_t number;
	char text[64]; /* Its start, with `?` for whatever is not printable ASCII. */
};

struct tp_list_report {
	size_t entries, skipped;
	struct tp_skipped_line lines[TP_MAX_QUOTED_LINES];
};

/* Reads to the end of `descriptor`. Fails, and leaves `list` empty, if the input is past a limit,
 * damaged, without entries, or something else than a list. */
bool tp_list_read(int descriptor, const struct tp_feed_kind *kind, union tp_feed_set *list,
		  struct tp_list_report *report, struct tp_error *error);
/* The same for a regular file alone, since a pipe or a device might never end. */
bool tp_list_read_file(int descriptor, const struct tp_feed_kind *kind, union tp_feed_set *list,
		       struct tp_list_report *report, struct tp_error *error);
bool tp_list_read_path(const char *path, const struct tp_feed_kind *kind, union tp_feed_set *list,
		       struct tp_list_report *report, struct tp_error *error);

/* An array of {"line", "text"}. */
json_t *tp_skipped_lines_to_json(const struct tp_list_report *report);
