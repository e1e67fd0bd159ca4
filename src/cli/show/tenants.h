/* How tenants are shown. */
#pragma once

#include <jansson.h>

/* The result of status.get in a tenant's view. */
void tp_print_tenant_status(const json_t *status);
