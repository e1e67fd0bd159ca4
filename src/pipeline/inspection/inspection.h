/* Keeps a session on the slow path while inspectors want its packets, and then lets it go. */
#pragma once

#include "pipeline/decide.h"
#include "pipeline/slow.h"

/* Off the packet cores, for each snapshot before it is published. */
bool tp_inspection_prepare(struct tp_pipeline *pipeline, struct tp_snapshot *snapshot,
			   struct tp_error *error);
/* Once the cores have stopped. It forgets the sessions that are left. */
void tp_inspection_clear(struct tp_pipeline *pipeline);

/* For a session that has just been decided on, if it `is_inspected` or the snapshot has inspectors.
 * It may change the session's holds and timeout, which the caller then acts on. */
void tp_inspection_follow(struct tp_slow *core, tp_session_id id,
			  const struct tp_decision *decision);
/* Before that, for a session that another process has inspected. Other inspectors begin anew. */
void tp_inspection_resume(struct tp_slow *core, tp_session_id id, tp_inspector_set satisfied,
			  uint16_t application);
/* For the end of a session that `is_inspected`. The first gives inspectors their last look, while
 * it is still in the table; the second forgets it. */
void tp_inspection_close(struct tp_slow *core, tp_session_id id);
void tp_inspection_end(struct tp_slow *core, tp_session_id id);

static inline bool tp_inspection_holds(const struct tp_session *session)
{
	return session->holds & TP_HOLD(TP_HELD_BY_INSPECTION, TP_BOTH_DIRECTIONS);
}

/* For a packet of a held session, once tracking has accepted it. It does not take the packet, and
 * the session may have ended if the answer is to drop it. */
enum tp_drop tp_inspect(struct tp_slow *core, struct tp_packet *packet, tp_wing_id wing);
/* Likewise for an ICMP error about it, which changes nothing in the session. */
enum tp_drop tp_inspect_error(struct tp_slow *core, struct tp_packet *packet, tp_wing_id wing);
/* Whether the packet starts a new connection on the ports of a condemned one. */
bool tp_inspection_yields_to(const struct tp_slow *core, const struct tp_packet *packet,
			     tp_wing_id wing);

/* Nothing that a mirror shows can be stopped or changed, so there inspectors only look. */
static inline tp_inspector_set tp_inspectors_for(const struct tp_snapshot *snapshot,
						 const struct tp_decision *decision)
{
	const tp_inspector_set passive = TP_INSPECTOR_BIT(APPLICATION) | TP_INSPECTOR_BIT(IPS);

	return decision->ingress->mirror_hop ? snapshot->inspectors & passive
					     : snapshot->inspectors;
}
