/* Changes the configuration of a pipeline that is forwarding. For housekeeping.
 *
 * All that can fail is in preparing, which no packet notices. Activating puts the new rules in
 * force first and ends old sessions second, so that nothing can open again what has just been
 * ended. */
#pragma once

#include "pipeline/sweep.h"

/* A snapshot to succeed the current one, or NULL. Free it if it is not activated next. */
struct tp_snapshot *tp_commit_prepare(struct tp_pipeline *pipeline, const struct tp_config *config,
				      struct tp_patience patience, struct tp_error *error);
/* Returns, with how many sessions it ended, once every session obeys the snapshot. The previous
 * snapshot is then freed, and its configuration no longer borrowed for it. */
uint64_t tp_commit_activate(struct tp_pipeline *pipeline, struct tp_snapshot *snapshot,
			    struct tp_patience patience);

/* Returns once no core can still see what was unpublished before the call. */
void tp_wait_for_readers(struct tp_pipeline *pipeline, struct tp_patience patience);
