/* A secret that people write, in the document or in a file of its own. Line ends, and blanks around
 * a line, are no part of it. No message quotes it. */
#pragma once

#include "base/error.h"

enum {
	TP_MOST_SECRET_BYTES = 4096,
};

/* At most one is set. A file is from the state folder, if it is relative. */
struct tp_secret_source {
	const char *text, *file;
};

/* Wipe it after use. */
struct tp_secret {
	char text[2 * TP_MOST_SECRET_BYTES]; /* UTF-16 grows by at most a half as UTF-8. */
};

/* `noun` is for messages, such as "the cluster's key". `least` counts characters. */
bool tp_secret_read(struct tp_secret_source source, const char *state_dir, const char *noun,
		    unsigned least, struct tp_secret *secret, struct tp_error *error);
