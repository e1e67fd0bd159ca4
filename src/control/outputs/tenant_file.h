/* Appends to one tenant's event log, and lets its groups read that. It waits for the disk. */
#pragma once

#include "control/tenants/roster.h"

/* `path` is NULL for the usual one. Returns 0 or an errno value, and moves `*done` past what it
 * wrote. With no lines it creates nothing, and only brings the rights up to date. */
int tp_tenant_file_append(const char *state_dir, const struct tp_roster_entry *tenant,
			  const char *path, const char *lines, size_t size, size_t *done);
