/* The numbered revisions of the configuration in a state folder.
 *
 * Invariant: a revision is whole or absent, also after a power loss, and never changes. */
#pragma once

#include "base/error.h"

#include <jansson.h>

/* Stores `document` as the newest revision and returns its number, or 0. Numbers start at 1. */
unsigned tp_store_add(const char *state_dir, json_t *document, struct tp_error *error);
/* The newest revision's configuration and number, or NULL. */
json_t *tp_store_newest(const char *state_dir, unsigned *revision, struct tp_error *error);
