/* The description of the configuration as a JSON Schema (draft 2020-12), for editors. */
#pragma once

#include <jansson.h>

/* A new object. The schema has keys, types and ranges; it knows nothing of names and literals. */
json_t *tp_config_schema(void);
/* The same for a tenant's `config`. */
json_t *tp_tenant_schema(void);
