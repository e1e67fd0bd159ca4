/* What differs for a change of one tenant's. It is drafted against the tenant's journal, and stored
 * as a revision of the whole firewall in which nothing else differs.
 *
 * Its wait for a confirmation is written into the tenant's part of the document, so it outlasts a
 * restart, reaches the other member, and concerns no one else. */
#pragma once

#include "control/change.h"

/* Sets the change's `document`, `differences` and `makes_revision`, or fails its outcome. */
bool tp_tenant_change_draft(struct tp_change *change);
/* Once the firewall's revision is stored. */
void tp_tenant_change_record(struct tp_change *change, const struct tp_revision_note *note);
/* Rewrites the result of any change as the tenant may see it. */
void tp_tenant_change_localise(const struct tp_change *change, json_t *result);

/* Rejects a tenant's `config` that is not valid in `whole`, with the tenant's own places. */
bool tp_tenant_validate(struct tp_outcome *outcome, json_t *whole, const char *tenant);
