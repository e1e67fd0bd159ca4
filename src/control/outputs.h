/* Where turnpiked sends what the data plane reports: the event log, syslog and Prometheus. They run
 * on the daemon's loop, and none may ever block it. */
#pragma once

#include "control/outputs/syslog.h"
#include "control/tenants/roster.h"
#include "ipc/rpc_client.h"

struct tp_outputs;

/* Borrows its arguments. */
struct tp_outputs *tp_outputs_create(struct event_base *loop, const char *state_dir,
				     struct tp_rpc_client *dataplane);
/* What may fail of that. Without it, tenants have no logs and may not be asked about. */
bool tp_outputs_start(struct tp_outputs *outputs, struct event_base *loop, struct tp_error *error);
void tp_outputs_destroy(struct tp_outputs *outputs);

/* Follows a valid configuration, at start-up and after each commit. It keeps no reference. */
void tp_outputs_configure(struct tp_outputs *outputs, const json_t *document);
void tp_outputs_follow_tenants(struct tp_outputs *outputs, const json_t *document,
			       const struct tp_roster *roster);

/* Gives the metrics a further source: one that returns a new object of reports. */
void tp_outputs_add_reports(struct tp_outputs *outputs, json_t *(*source)(void *context),
			    void *context);

/* For turnpiked's own events. They wait for the next flush. */
void tp_outputs_add_record(struct tp_outputs *outputs, struct tp_record record);
void tp_outputs_flush(struct tp_outputs *outputs);

/* The result of status.get, and those of drops.list and cores.list. None asks the data plane. */
json_t *tp_outputs_status(struct tp_outputs *outputs);
json_t *tp_outputs_drops(struct tp_outputs *outputs);
json_t *tp_outputs_cores(struct tp_outputs *outputs);
/* {lost, error} of a tenant's event log. */
json_t *tp_outputs_tenant_log(struct tp_outputs *outputs, const char *tenant);
/* The results of events.recent and samples.list. */
json_t *tp_outputs_recent_events(struct tp_outputs *outputs);
json_t *tp_outputs_samples(struct tp_outputs *outputs, json_int_t after);
