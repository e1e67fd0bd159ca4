/* What a commit should say of tunnels that are valid. */
#pragma once

#include "config/model.h"

#include <jansson.h>

void tp_warn_of_tunnels(const struct tp_config *config, const char *state_dir, json_t *warnings);
