/* The file of a country database, which others replace or overwrite whenever they like. So it is
 * read from a private copy, and the copy of the last good one is kept in the state folder. */
#pragma once

#include "base/error.h"
#include "policy/lists.h"

enum {
	TP_MAX_COUNTRY_FILE_MB = 1024
};

/* Each returns a list of this name, or NULL. */
struct tp_list *tp_country_file_read(const char *path, const char *name, struct tp_error *error);
struct tp_list *tp_country_file_restore(const char *state_dir, const char *name,
					struct tp_error *error);

/* Stores the copy that tp_country_file_read left with the list, and lets go of it in any case. */
bool tp_country_file_keep(const char *state_dir, struct tp_list *list, struct tp_error *error);

/* Whether a program has it open for writing. The kernel tells that to the file's owner alone, so
 * false proves nothing. */
bool tp_country_file_is_busy(const char *path);
