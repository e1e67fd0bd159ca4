/* DIR/tenants/NAME, which holds a tenant's revisions and by default its event log. Anyone may pass
 * through it, and no one else list it. These calls wait for the disk. */
#pragma once

#include <stdbool.h>

/* On the heap. */
char *tp_tenant_folder(const char *state_dir, const char *tenant);
/* Leaves the cause of a failure in errno. */
bool tp_tenant_folder_make(const char *state_dir, const char *tenant);
/* Moves it to DIR/tenants/.NAME.REVISION, closed to all but the owner. A failure is logged. */
void tp_tenant_folder_retire(const char *state_dir, const char *tenant, unsigned revision);
