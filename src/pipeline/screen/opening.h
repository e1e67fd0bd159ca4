/* The screens that a slow core applies to a flow's first packet: scans, sweeps and session limits.
 * Hosts are counted for each zone that they come from, and as policies see them. */
#pragma once

#include "pipeline/decide.h"
#include "pipeline/pipeline.h"

/* For what tp_screen_opening will read. */
void tp_screen_prefetch(const struct tp_role *role, const struct tp_decision *decision);
/* Why the flow is to be dropped, or TP_PASS. An attempt counts whether or not a policy permits it.
 */
enum tp_drop tp_screen_opening(const struct tp_role *role, const struct tp_packet *packet,
			       const struct tp_decision *decision);

/* The part of that which only reads. Any thread may call it. */
tp_screen_set tp_screen_limits_reached(const struct tp_pipeline *pipeline,
				       const struct tp_decision *decision);

void tp_screen_change_quotas(struct tp_pipeline *pipeline, tp_session_id id, unsigned wanted);

/* Has a session counted against those session limits that are among `screens`, and no others. */
static inline void tp_screen_set_quotas(struct tp_pipeline *pipeline, tp_session_id id,
					tp_screen_set screens)
{
	unsigned wanted = (screens & TP_QUOTA_SCREENS) >> TP_SCREEN_SOURCE_SESSIONS;

	if (unlikely(wanted != pipeline->table.sessions[id].quotas))
		tp_screen_change_quotas(pipeline, id, wanted);
}
