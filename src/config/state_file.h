/* Files in the state folder that are replaced whole, so that a reader or a power loss finds the old
 * one or the new. Each has one writer at a time. Links are not followed: the data plane is root,
 * and the folder may be another user's. */
#pragma once

#include "base/error.h"

#include <stdio.h>

struct tp_state_file {
	const char *state_dir;
	const char *folder; /* Inside the state folder, or ".". It is made when first written to. */
	const char *name;
	bool is_private; /* It is trusted, so only the user that reads it may have written it. */
};

/* On failure it leaves the cause in errno. */
typedef bool tp_state_writer(FILE *stream, const void *contents);

/* A file that is missing is no failure: `*stream` is then NULL. */
bool tp_state_file_open(struct tp_state_file file, FILE **stream, struct tp_error *error);
bool tp_state_file_replace(struct tp_state_file file, tp_state_writer *write, const void *contents,
			   struct tp_error *error);
/* Says what is wrong with the file, such as "is damaged". Always returns false. */
bool tp_state_file_fail(struct tp_state_file file, const char *fault, struct tp_error *error);
