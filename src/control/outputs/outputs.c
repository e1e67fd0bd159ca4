#include "control/outputs.h"

#include "base/heap.h"
#include "control/outputs/metrics.h"
#include "control/outputs/monitor.h"
#include "control/outputs/samples.h"
#include "control/outputs/status.h"
#include "ipc/clock.h"
#include "ipc/state_dir.h"

#include <stdlib.h>

enum {
	NOTIFY_LIMIT_MS = 10000,
};

struct tp_outputs {
	struct event_base *loop;
	const char *state_dir;
	struct tp_tenant_logs *tenant_logs;
	struct tp_event_log *event_log;
	struct tp_syslog *syslog;
	struct tp_notifier *notifier;
	struct tp_monitor *monitor;
	struct tp_metrics *metrics;
	struct tp_sampler *sampler; /* Only while the console is on. */
	tp_metrics_source *more_reports; /* May be NULL. */
	void *context;
	size_t cluster_paths; /* As configured. */
};

static json_t *gather_reports(void *argument)
{
	struct tp_outputs *outputs = argument;
	json_t *reports = json_pack("{so}", "status", tp_outputs_status(outputs));

	json_object_update_new(reports, tp_outputs_drops(outputs));
	json_object_update_new(reports, tp_outputs_cores(outputs));
	if (outputs->tenant_logs)
		json_object_set_new(reports, "tenant-logs",
				    tp_tenant_logs_list(outputs->tenant_logs));
	if (outputs->more_reports)
		json_object_update_new(reports, outputs->more_reports(outputs->context));
	return reports;
}

struct tp_outputs *tp_outputs_create(struct event_base *loop, const char *state_dir,
				     struct tp_rpc_client *dataplane)
{
	struct tp_outputs *outputs = tp_allocate(1, sizeof(*outputs));

	outputs->loop = loop;
	outputs->state_dir = state_dir;
	outputs->event_log = tp_event_log_create(state_dir);
	outputs->syslog = tp_syslog_create(loop);
	outputs->notifier = tp_notifier_create(loop, NOTIFY_LIMIT_MS);
	outputs->monitor = tp_monitor_create(loop, state_dir, outputs->event_log, outputs->syslog,
					     outputs->notifier);
	outputs->metrics = tp_metrics_create(loop, dataplane, gather_reports, outputs);
	return outputs;
}

bool tp_outputs_start(struct tp_outputs *outputs, struct event_base *loop, struct tp_error *error)
{
	outputs->tenant_logs = tp_tenant_logs_create(loop, outputs->state_dir, error);
	tp_monitor_serve_tenants(outputs->monitor, outputs->tenant_logs);
	return outputs->tenant_logs != NULL;
}

void tp_outputs_destroy(struct tp_outputs *outputs)
{
	tp_sampler_destroy(outputs->sampler);
	tp_metrics_destroy(outputs->metrics);
	tp_monitor_drain(outputs->monitor);
	tp_tenant_logs_destroy(outputs->tenant_logs);
	tp_syslog_destroy(outputs->syslog);
	tp_event_log_destroy(outputs->event_log);
	tp_monitor_destroy(outputs->monitor);
	tp_notifier_destroy(outputs->notifier);
	free(outputs);
}

static void configure_sampler(struct tp_outputs *outputs, bool is_wanted)
{
	if (is_wanted == (outputs->sampler != NULL))
		return;
	tp_sampler_destroy(outputs->sampler);
	outputs->sampler = is_wanted ? tp_sampler_create(outputs->loop, outputs->monitor) : NULL;
}

void tp_outputs_configure(struct tp_outputs *outputs, const json_t *document)
{
	const json_t *logging = json_object_get(document, "logging");
	const json_t *file = json_object_get(logging, "file");
	const char *path = json_is_string(file) ? json_string_value(file) : TP_EVENT_LOG;
	const json_t *cluster = json_object_get(document, "cluster");
	const json_t *member =
		json_object_iter_value(json_object_iter(json_object_get(cluster, "members")));

	tp_event_log_move(outputs->event_log, json_is_false(file) ? NULL : path);
	tp_syslog_configure(outputs->syslog, json_object_get(logging, "syslog"));
	tp_metrics_configure(outputs->metrics, json_object_get(document, "metrics"));
	tp_notifier_configure(outputs->notifier, json_object_get(cluster, "notify"));
	configure_sampler(outputs, json_object_get(document, "console") != NULL);
	outputs->cluster_paths = json_array_size(json_object_get(member, "addresses"));
}

void tp_outputs_follow_tenants(struct tp_outputs *outputs, const json_t *document,
			       const struct tp_roster *roster)
{
	tp_tenant_logs_configure(outputs->tenant_logs, document, roster);
}

void tp_outputs_add_reports(struct tp_outputs *outputs, tp_metrics_source *source, void *context)
{
	outputs->more_reports = source;
	outputs->context = context;
}

void tp_outputs_add_record(struct tp_outputs *outputs, struct tp_record record)
{
	tp_event_log_add(outputs->event_log, record.line);
	tp_syslog_add_record(outputs->syslog, record);
}

void tp_outputs_flush(struct tp_outputs *outputs)
{
	tp_syslog_flush(outputs->syslog);
	tp_event_log_flush(outputs->event_log, NULL);
}

json_t *tp_outputs_status(struct tp_outputs *outputs)
{
	struct tp_shared *memory = tp_monitor_memory(outputs->monitor);
	json_t *reports = json_pack("{so so so}", "file", tp_event_log_report(outputs->event_log),
				    "syslog", tp_syslog_report(outputs->syslog), "metrics",
				    tp_metrics_report(outputs->metrics));
	json_t *status = tp_status_report(memory, reports, tp_shared_clock_ms());
	json_t *cluster = json_object_get(status, "cluster");

	if (json_is_object(cluster))
		json_object_set_new(cluster, "paths",
				    json_integer((json_int_t)outputs->cluster_paths));
	return status;
}

json_t *tp_outputs_drops(struct tp_outputs *outputs)
{
	return tp_drops_report(tp_monitor_memory(outputs->monitor));
}

json_t *tp_outputs_cores(struct tp_outputs *outputs)
{
	return tp_cores_report(tp_monitor_memory(outputs->monitor));
}

json_t *tp_outputs_tenant_log(struct tp_outputs *outputs, const char *tenant)
{
	return tp_tenant_logs_report(outputs->tenant_logs, tenant);
}

json_t *tp_outputs_recent_events(struct tp_outputs *outputs)
{
	return tp_monitor_recent_events(outputs->monitor);
}

json_t *tp_outputs_samples(struct tp_outputs *outputs, json_int_t after)
{
	return tp_sampler_report(outputs->sampler, after);
}
