/* Notes where a standby's table differs from the master's, while both change. A difference is only
 * a suspicion at first: it is cleared if the master goes on to say that the session has changed. */
#pragma once

#include "pipeline/cluster/follower.h"

/* Before a listed record is followed. `id` is the same session here, or 0. */
void tp_audit_compare(struct tp_slow *core, tp_session_id id, const struct tp_record *record);
void tp_audit_suspect(struct tp_follower *follower, struct tp_suspect suspect);
void tp_audit_clear(struct tp_follower *follower, uint32_t slot);
