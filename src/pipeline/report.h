/* Describes sessions and denials as events. */
#pragma once

#include "pipeline/decide.h"
#include "pipeline/pipeline.h"

void tp_report_session(const struct tp_role *role, tp_session_id id, enum tp_event_kind kind,
		       enum tp_end_reason reason);
void tp_report_denial(const struct tp_role *role, const struct tp_decision *decision,
		      uint32_t bytes);

/* For any reader of the table. It leaves the kind, the reason and the time of the event to the
 * caller. */
void tp_describe_session(const struct tp_pipeline *pipeline, const struct tp_snapshot *snapshot,
			 tp_session_id id, struct tp_event *event);
uint64_t tp_session_flow_id(const struct tp_pipeline *pipeline, tp_session_id id);
const struct tp_interface *tp_session_egress(const struct tp_pipeline *pipeline,
					     const struct tp_snapshot *snapshot, tp_session_id id);
/* Gives an event the time, and sends it. */
void tp_report_event(const struct tp_role *role, struct tp_event *event);

/* The zone that it comes from, and so its tenant. */
void tp_event_name_zone(struct tp_event *event, const struct tp_zone_config *zone);
