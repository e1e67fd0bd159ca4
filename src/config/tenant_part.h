/* A tenant's part of a document, and how problems with it read to that tenant. Nothing here changes
 * a document that it is given. */
#pragma once

#include "config/load.h"

#include <time.h>

/* What a tenant's own changes write. Both values are borrowed. */
struct tp_tenant_part {
	json_t *config; /* NULL is as good as an empty one. */
	json_t *fallback; /* NULL unless `config` waits for a confirmation... */
	time_t until; /* ...and 0 likewise. */
};

bool tp_tenant_exists(const json_t *document, const char *tenant);
struct tp_tenant_part tp_tenant_part_of(const json_t *document, const char *tenant);
/* A new reference to its `config`, or to an empty one. */
json_t *tp_tenant_config_of(const json_t *document, const char *tenant);
/* A new document that shares all else with `document`, which may be NULL. */
json_t *tp_tenant_replace(json_t *document, const char *tenant, struct tp_tenant_part part);

/* On the heap: the path in the whole document that a tenant's own path stands for. */
char *tp_tenant_path(const char *tenant, const char *path);
/* Makes the places the tenant's own. What is wrong elsewhere becomes one problem that tells nothing
 * of it. */
void tp_tenant_localise(struct tp_problems *problems, const char *tenant);

/* Takes the firewall's new document, and returns it without the waits that are over: a tenant's
 * deadline must undo neither what the firewall's administrator has written since, nor what
 * the tenant has confirmed since a saved file or an earlier revision was written. */
json_t *tp_tenant_end_waits(const json_t *old, json_t *new, bool is_rollback);
