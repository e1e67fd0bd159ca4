/* A book on disk: {"version": 1, LIST: [an object for each entry]}. */
#pragma once

#include "base/error.h"

#include <jansson.h>

struct tp_book_file {
	const char *name, *list;
	const char *if_damaged; /* What to say of it. */
	bool (*read)(json_t *item, json_t *entries);
	json_t *(*write)(const char *key, const json_t *entry);
};

/* A file that is missing has no entries. */
json_t *tp_book_file_load(const struct tp_book_file *file, const char *state_dir,
			  struct tp_error *error);
bool tp_book_file_store(const struct tp_book_file *file, const char *state_dir, json_t *entries,
			struct tp_error *error);
