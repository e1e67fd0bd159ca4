/* Guarantees and priorities that an interface cannot honour. */
#pragma once

#include "config/model.h"

#include <jansson.h>

/* `tenant` is whose view it is, or NULL. */
void tp_warn_of_bandwidth(const struct tp_config *config, const char *tenant, json_t *warnings);
