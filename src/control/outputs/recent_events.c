#include "control/outputs/recent_events.h"

#include "ipc/eve.h"

void tp_recent_events_add(struct tp_recent_events *recent, const struct tp_event *event)
{
	bool is_alert = event->kind == TP_EVENT_ALARM || event->kind == TP_EVENT_ALERT;
	struct tp_event_shelf *shelf = is_alert ? &recent->alerts : &recent->denials;

	if (is_alert || event->kind == TP_EVENT_DENY || event->kind == TP_EVENT_REJECT ||
	    event->kind == TP_EVENT_FILTER)
		shelf->events[shelf->count++ % TP_RECENT_EVENTS] = *event;
}

static json_t *shelf_report(const struct tp_event_shelf *shelf)
{
	json_t *events = json_array();
	struct tp_json_line line;

	for (uint64_t age = 1; age <= shelf->count && age <= TP_RECENT_EVENTS; age++) {
		tp_eve_write(&line, &shelf->events[(shelf->count - age) % TP_RECENT_EVENTS]);
		json_array_append_new(events, json_loads(line.text, 0, NULL));
	}
	return events;
}

json_t *tp_recent_events_report(const struct tp_recent_events *recent)
{
	return json_pack("{so so}", "alerts", shelf_report(&recent->alerts), "denials",
			 shelf_report(&recent->denials));
}
