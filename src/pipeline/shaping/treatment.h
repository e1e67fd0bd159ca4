/* Gives a session's packets their policy's DSCP and class, in the same way on both paths. */
#pragma once

#include "pipeline/decide.h"
#include "pipeline/pipeline.h"

/* For a policy that has any. */
union tp_treatment tp_treatment_for(const struct tp_role *role, const struct tp_decision *decision,
				    enum tp_direction wing);
/* Writes the wings' treatments, for a policy that has any. Returns a bit for each direction that
 * has one. For the session's slow core. */
unsigned tp_treatments_set(const struct tp_role *role, tp_session_id id,
			   const struct tp_decision *decision);
/* For a packet that is sure to leave. */
void tp_treat(const struct tp_packet *packet, const union tp_treatment *treatment);

/* The same for a slow core, and any wing of its own. */
static inline void tp_treat_as(const struct tp_table *table, tp_wing_id wing,
			       const struct tp_packet *packet)
{
	if (unlikely(table->sessions[tp_session_of(wing)].treated >> tp_direction_of(wing) & 1))
		tp_treat(packet, &table->treatments[wing]);
}
