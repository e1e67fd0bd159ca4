#include "control/outputs.h"

#include "base/heap.h"
#include "control/monitor.h"
#include "control/status.h"
#include "ipc/clock.h"

#include <stdlib.h>

struct tp_outputs {
	struct tp_event_log *event_log;
	struct tp_monitor *monitor;
	struct tp_rpc_client *dataplane;
};

struct tp_outputs *tp_outputs_create(struct event_base *loop, const char *state_dir,
				     struct tp_rpc_client *dataplane)
{
	struct tp_outputs *outputs = tp_allocate(1, sizeof(*outputs));

	outputs->event_log = tp_event_log_create(state_dir);
	outputs->monitor = tp_monitor_create(loop, state_dir, outputs->event_log);
	outputs->dataplane = dataplane;
	return outputs;
}

void tp_outputs_destroy(struct tp_outputs *outputs)
{
	tp_monitor_destroy(outputs->monitor);
	tp_event_log_destroy(outputs->event_log);
	free(outputs);
}

json_t *tp_outputs_status(struct tp_outputs *outputs)
{
	return tp_status_report(tp_monitor_memory(outputs->monitor),
				tp_event_log_lost(outputs->event_log), tp_shared_clock_ms());
}

json_t *tp_outputs_drops(struct tp_outputs *outputs)
{
	return tp_drops_report(tp_monitor_memory(outputs->monitor));
}

json_t *tp_outputs_cores(struct tp_outputs *outputs)
{
	return tp_cores_report(tp_monitor_memory(outputs->monitor));
}

void tp_outputs_configure(struct tp_outputs *outputs, const json_t *document)
{
	const json_t *logging = json_object_get(document, "logging");

	tp_event_log_move(outputs->event_log, json_string_value(json_object_get(logging, "file")));
}
