/* What is valid in a document, but may not be what its author meant. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

/* A sentence for each, or NULL if there are none. The document may be NULL. */
json_t *tp_config_warnings(json_t *document, const char *state_dir, bool is_committed);
/* Those that are about one tenant, in its own names. */
json_t *tp_tenant_warnings(json_t *document, const char *tenant);
