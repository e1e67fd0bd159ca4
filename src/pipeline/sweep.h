/* Going through all sessions. Those that change them are done by each session's own slow core, a
 * few in each turn, while the sessions go on forwarding. Those that only read are done by
 * housekeeping. Only one runs at a time, because housekeeping starts them all and waits. */
#pragma once

#include "pipeline/session_filter.h"
#include "pipeline/slow.h"

/* For a slow core whose sweep number is behind the pipeline's. */
void tp_sweep_step(struct tp_slow *core);

/* How housekeeping passes the time until the cores have done something. */
struct tp_patience {
	void (*wait)(void *context);
	void *context;
};

/* Ends the sessions that match, or with NULL those that the snapshot no longer allows. Returns how
 * many ended. */
uint64_t tp_sweep(struct tp_pipeline *pipeline, const struct tp_session_filter *to_clear,
		  struct tp_patience patience);
/* Decides afresh on the sessions that have their bit in `suspects`. Returns how many ended. */
uint64_t tp_sweep_suspects(struct tp_pipeline *pipeline, const uint64_t *suspects,
			   enum tp_end_reason reason, struct tp_patience patience);

/* Returns false to stop. The session may end meanwhile, but stays readable. */
typedef bool tp_session_visitor(tp_session_id id, void *context);

/* Visits the live sessions after `cursor`. Returns where to go on, or 0 at the end. */
tp_session_id tp_walk_sessions(struct tp_pipeline *pipeline, tp_session_id cursor,
			       tp_session_visitor *visit, void *context);
