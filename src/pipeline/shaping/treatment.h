/* Gives a session's packets their policy's DSCP and class, in the same way on both paths. */
#pragma once

#include "pipeline/decide.h"
#include "pipeline/pipeline.h"

/* Writes the wings' treatments, for a policy that has any. Returns a bit for each direction that
 * has one. For the session's slow core. */
unsigned tp_prescribe(const struct tp_role *role, tp_session_id id,
		      const struct tp_decision *decision);
/* For a packet that is sure to leave. */
void tp_treat(const struct tp_packet *packet, const union tp_treatment *treatment);
