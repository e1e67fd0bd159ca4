/* What a commit should say of a valid configuration in which nobody could sign in. */
#pragma once

#include <jansson.h>

void tp_warn_of_users(json_t *document, const char *state_dir, json_t *warnings);
