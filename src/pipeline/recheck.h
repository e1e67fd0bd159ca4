/* What another snapshot would make of an open session. It changes nothing, so a commit and its
 * preview come to the same answer. */
#pragma once

#include "pipeline/decide.h"
#include "pipeline/pipeline.h"

struct tp_recheck {
	struct tp_precedent precedent;
	struct tp_decision decision;
};

/* NULL if the session may go on, as `out->decision` says. Otherwise a name for why it must end. */
const char *tp_recheck(const struct tp_pipeline *pipeline, const struct tp_snapshot *snapshot,
		       tp_session_id id, struct tp_recheck *out);
/* The same for a flow that need not have a session any more, given `out->precedent`. */
const char *tp_recheck_flow(const struct tp_snapshot *snapshot, const struct tp_tuple *request,
			    unsigned ingress_id, struct tp_recheck *out);

enum tp_fate {
	TP_GOES_ON,
	TP_WAITS_FOR_ROUTE,
	TP_ENDS,
};

/* For an up-to-date session whose routes have changed. Its client may move to another zone too. */
enum tp_fate tp_recheck_route(const struct tp_pipeline *pipeline,
			      const struct tp_snapshot *snapshot, tp_session_id id,
			      struct tp_recheck *out);
