#include "pipeline/report.h"

#include "config/application/catalog.h"
#include "pipeline/access/present.h"

#include <rte_string_fns.h>

enum {
	SESSION_ID_BITS = 29,
	FLOW_ID_BITS = 53
};

_Static_assert(TP_MAX_SESSIONS < 1 << SESSION_ID_BITS,
	       "a flow's number has room for its session's");

void tp_event_name_zone(struct tp_event *event, const struct tp_zone_config *zone)
{
	rte_strscpy(event->tenant, zone->tenant ? zone->tenant->name : "", TP_NAME_SIZE);
	rte_strscpy(event->from_zone, tp_local_name(zone->name), TP_NAME_SIZE);
}

/* Without `egress`, it is for the firewall itself. */
static void name_places(struct tp_event *event, const struct tp_policy_config *policy,
			const struct tp_interface *ingress, const struct tp_interface *egress)
{
	tp_event_name_zone(event, ingress->zone);
	rte_strscpy(event->policy, tp_local_name(policy->rule.name), TP_NAME_SIZE);
	rte_strscpy(event->interface, tp_local_name(ingress->config->name), TP_NAME_SIZE);
	rte_strscpy(event->to_zone, egress ? tp_local_name(egress->zone->name) : "self",
		    TP_NAME_SIZE);
}

static void name_application(struct tp_event *event, tp_application_id application)
{
	if (application != TP_APPLICATION_PENDING)
		rte_strscpy(event->application, tp_application_name(application),
			    sizeof(event->application));
}

static void name_user(struct tp_event *event, const struct tp_sign_in *person)
{
	if (person)
		rte_strscpy(event->user, person->user, sizeof(event->user));
}

static uint64_t unix_ms(const struct tp_pipeline *pipeline, uint64_t clock_ms)
{
	return clock_ms + (uint64_t)tp_load(pipeline->unix_offset_ms);
}

void tp_report_event(const struct tp_role *role, struct tp_event *event)
{
	const struct tp_outlets *outlets = &role->pipeline->outlets;

	event->time_ms = unix_ms(role->pipeline, role->now_ms);
	if (!outlets->report(outlets->context, role->core, event))
		role->counters->events_lost++;
}

const struct tp_interface *tp_session_egress(const struct tp_pipeline *pipeline,
					     const struct tp_snapshot *snapshot, tp_session_id id)
{
	tp_hop_id hop = tp_load(pipeline->table.wings[tp_wing_of(id, TP_TO_SERVER)].hop);
	unsigned interface = tp_hop_interface(tp_load(pipeline->neighbors->hops[hop]));

	/* In mid-commit the next hop can be on an interface that only one snapshot has. */
	return snapshot->interfaces[interface].config ? &snapshot->interfaces[interface]
						      : &snapshot->previous->interfaces[interface];
}

uint64_t tp_session_flow_id(const struct tp_pipeline *pipeline, tp_session_id id)
{
	const struct tp_session *session = &pipeline->table.sessions[id];

	if (unlikely(session->is_adopted))
		return pipeline->lineages[id].flow_id;
	return (tp_load(session->opened_ms) << SESSION_ID_BITS | id) &
	       ((UINT64_C(1) << FLOW_ID_BITS) - 1);
}

void tp_describe_session(const struct tp_pipeline *pipeline, const struct tp_snapshot *snapshot,
			 tp_session_id id, struct tp_event *event)
{
	const struct tp_table *table = &pipeline->table;
	const struct tp_session *session = &table->sessions[id];
	const struct tp_snapshot *own = tp_snapshot_of_epoch(snapshot, session->epoch);
	uint64_t opened_ms = tp_load(session->opened_ms);
	struct tp_tuple tuple;

	*event = (struct tp_event){
		.opened_ms = unix_ms(pipeline, opened_ms),
		.flow_id = tp_session_flow_id(pipeline, id),
	};
	tp_wing_tuple(table, tp_wing_of(id, TP_TO_SERVER), &tuple);
	tp_tuple_to_endpoints(&tuple, &event->original);
	tp_wing_rewritten(table, tp_wing_of(id, TP_TO_SERVER), &tuple);
	tp_tuple_to_endpoints(&tuple, &event->translated);
	event->protocol = tuple.key.protocol;
	for (unsigned direction = 0; direction < TP_DIRECTIONS; direction++) {
		struct tp_traffic traffic = tp_wing_traffic(table, tp_wing_of(id, direction));

		event->packets[direction] = traffic.packets;
		event->bytes[direction] = traffic.bytes;
	}
	if (session->is_inspected)
		name_application(event, tp_load(pipeline->inspection.sessions[id].application));
	name_user(event, tp_session_person(pipeline, snapshot, tp_observe(pipeline->people), id));
	name_places(event, tp_snapshot_policy(own, session->policy),
		    &own->interfaces[session->ingress], tp_session_egress(pipeline, snapshot, id));
}

TP_RARE void tp_report_session(const struct tp_role *role, tp_session_id id,
			       enum tp_event_kind kind, enum tp_end_reason reason)
{
	struct tp_event event;

	/* The master logs it. */
	if (tp_is_standby(role->pipeline))
		return;
	tp_describe_session(role->pipeline, role->snapshot, id, &event);
	event.kind = kind;
	event.end_reason = reason;
	if (reason == TP_END_SIGN_IN)
		name_user(&event, tp_session_person(role->pipeline, role->snapshot,
						    tp_observe(role->pipeline->departing), id));
	event.has_alerted = role->pipeline->table.sessions[id].is_inspected &&
			    role->pipeline->inspection.sessions[id].has_alerted;
	tp_report_event(role, &event);
}

TP_RARE void tp_report_denial(const struct tp_role *role, const struct tp_decision *decision,
			      uint32_t bytes)
{
	struct tp_event event = {
		.kind = decision->policy->action == TP_ACTION_REJECT ? TP_EVENT_REJECT
								     : TP_EVENT_DENY,
		.protocol = decision->protocol,
		.opened_ms = unix_ms(role->pipeline, role->now_ms),
		.original = decision->original,
		.translated = decision->translation.endpoints,
		.packets[TP_TO_SERVER] = 1,
		.bytes[TP_TO_SERVER] = bytes,
	};

	name_user(&event, tp_person_at(&decision->circumstances, decision->original.source));
	name_places(&event, decision->policy, decision->ingress, decision->egress);
	tp_report_event(role, &event);
}
