/* What an inspector may ask for during a visit. */
#include "pipeline/inspection/work.h"
#include "pipeline/report.h"

#include <rte_string_fns.h>

void tp_visit_condemn(struct tp_visit *visit, enum tp_drop reason)
{
	if (visit->inspection->verdict == TP_PASS)
		tp_store(visit->inspection->verdict, reason);
	tp_visit_drop(visit, reason);
}

void tp_visit_overflow(struct tp_visit *visit, tp_inspector_set inspectors)
{
	inspectors &= ~visit->finished;
	if (!inspectors)
		return;
	visit->finished |= inspectors;
	tp_visit_count(visit, TP_TALLY_OVERFLOWS);
	if (inspectors & visit->inspection->failing_closed)
		tp_visit_condemn(visit, TP_DROP_INSPECTION_OVERFLOW);
}

const struct tp_conversation_status *tp_visit_conversation(const struct tp_visit *visit)
{
	const struct tp_inspection_work *work = visit->inspection->work;

	return work && work->conversation ? tp_conversation_status(work->conversation) : NULL;
}

uint32_t tp_visit_next_sequence(const struct tp_visit *visit, enum tp_direction direction)
{
	return visit->inspection->work->sides[direction].stream.next;
}

void tp_visit_describe(const struct tp_visit *visit, enum tp_event_kind kind,
		       struct tp_event *event)
{
	const struct tp_role *role = &visit->core->role;
	const struct tp_conversation_status *status = tp_visit_conversation(visit);

	tp_describe_session(role->pipeline, role->snapshot, visit->id, event);
	event->kind = kind;
	event->direction = visit->direction;
	if (status && status->protocol > TP_PROTOCOL_OTHER)
		rte_strscpy(event->app_protocol, tp_protocol_name(status->protocol),
			    sizeof(event->app_protocol));
}
