#include "control/tenants/reports.h"

#include "base/heap.h"
#include "ipc/json_text.h"

#include <stdlib.h>

static void ask(const struct tp_request *request, tp_rpc_callback *done)
{
	struct tp_rpc_request question = {"tenants.list", request->params,
					  request->method->timeout_ms};
	struct tp_request *kept = tp_allocate(1, sizeof(*kept));

	*kept = *request;
	tp_rpc_client_call(request->control->dataplane, question, done, kept);
}

static void add_own_facts(struct tp_control *control, const char *name, json_t *row)
{
	const struct tp_roster_entry *entry = tp_roster_find(control->roster, name);

	json_object_set_new(row, "confirm-by", tp_json_time(entry ? entry->confirm_by : 0));
	json_object_set_new(row, "events", tp_outputs_tenant_log(control->outputs, name));
}

static void answer_list(const struct tp_rpc_answer *answer, void *context)
{
	struct tp_request *request = context;
	json_t *row;
	size_t index;

	json_array_foreach (json_object_get(answer->result, "tenants"), index, row)
		add_own_facts(request->control, tp_text_parameter(row, "name"), row);
	if (answer->result)
		tp_rpc_reply(request->call, json_incref(answer->result));
	else
		tp_rpc_refuse(request->call, answer->code, "%s", answer->error.text);
	free(request);
}

void tp_report_tenants(const struct tp_request *request)
{
	ask(request, answer_list);
}

static void answer_status(const struct tp_rpc_answer *answer, void *context)
{
	static const char *const states[] = {[TP_DATAPLANE_DOWN] = "down",
					     [TP_DATAPLANE_STARTING] = "starting",
					     [TP_DATAPLANE_FROZEN] = "frozen",
					     [TP_DATAPLANE_FORWARDING] = "forwarding"};
	struct tp_request *request = context;
	json_t *row = json_array_get(json_object_get(answer->result, "tenants"), 0);
	json_t *status = json_pack(
		"{ss ss s{ss} sO? sO?}", "version", TP_VERSION, "tenant", request->tenant,
		"dataplane", "state", states[tp_control_health(request->control).state], "sessions",
		json_object_get(row, "sessions"), "packets", json_object_get(row, "packets"));

	add_own_facts(request->control, request->tenant, status);
	tp_rpc_reply(request->call, status);
	free(request);
}

void tp_report_tenant_status(const struct tp_request *request)
{
	ask(request, answer_status);
}
