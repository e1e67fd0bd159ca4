/* The stored blocks as the entries of a shared set: [since, until] for each prefix. */
#pragma once

#include "base/error.h"

#include <jansson.h>

json_t *tp_block_entries_read(const char *state_dir, struct tp_error *error);
bool tp_block_entries_write(const char *state_dir, json_t *entries, struct tp_error *error);
