/* Replaces the blocks, a feed or the countries in a pipeline that is forwarding. For housekeeping.
 *
 * As in a commit, the new list is in force before old sessions are ended. Housekeeping itself finds
 * the sessions whose addresses the two lists disagree on, so the slow cores decide on those alone.
 */
#pragma once

#include "pipeline/sweep.h"

/* Returns, with how many sessions it ended, once every session obeys `list`. `candidate` is NULL,
 * or a prepared snapshot, which gets the list too. The caller keeps its reference. */
uint64_t tp_list_change(struct tp_pipeline *pipeline, struct tp_snapshot *candidate,
			struct tp_list *list, struct tp_patience patience);
