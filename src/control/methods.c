#include "control/methods.h"

#include "config/store.h"
#include "control/status.h"
#include "ipc/clock.h"

enum {
	RELAY_TIMEOUT_MS = 2000
};

/* A misspelt parameter is an error, as a misspelt key is in the configuration. */
static bool refuse_any_params(struct tp_rpc_call *call, json_t *params)
{
	const char *name = json_object_iter_key(json_object_iter(params));

	if (name)
		tp_rpc_refuse(call, TP_RPC_INVALID_PARAMS, "there is no parameter \"%.100s\"",
			      name);
	return name != NULL;
}

static void get_status(struct tp_rpc_call *call, json_t *params, void *context)
{
	struct tp_control *control = context;

	if (refuse_any_params(call, params))
		return;

	struct tp_shared *memory = tp_monitor_memory(control->monitor);
	uint64_t events_unwritten = tp_event_log_lost(control->event_log);

	tp_rpc_reply(call, tp_status_report(memory, events_unwritten, tp_shared_clock_ms()));
}

static void list_drops(struct tp_rpc_call *call, json_t *params, void *context)
{
	struct tp_control *control = context;

	if (!refuse_any_params(call, params))
		tp_rpc_reply(call, tp_drops_report(tp_monitor_memory(control->monitor)));
}

static void get_config(struct tp_rpc_call *call, json_t *params, void *context)
{
	struct tp_control *control = context;
	struct tp_error error;
	unsigned revision;

	if (refuse_any_params(call, params))
		return;

	json_t *config = tp_store_newest(control->state_dir, &revision, &error);

	if (config)
		tp_rpc_reply(call, json_pack("{sI so}", "revision", (json_int_t)revision, "config",
					     config));
	else
		tp_rpc_refuse(call, TP_RPC_FAILED, "%s", error.text);
}

static void pass_answer_on(const struct tp_rpc_answer *answer, void *call)
{
	if (answer->result)
		tp_rpc_reply(call, json_incref(answer->result));
	else
		tp_rpc_refuse(call, answer->code, "%s", answer->error.text);
}

/* For a method that the data plane serves under the same name. It checks the parameters. */
static void relay(struct tp_rpc_call *call, json_t *params, void *context)
{
	struct tp_control *control = context;
	struct tp_rpc_request request = {tp_rpc_call_method(call), params, RELAY_TIMEOUT_MS};

	tp_rpc_client_call(control->dataplane, request, pass_answer_on, call);
}

const struct tp_rpc_method tp_control_methods[] = {
	{"config.get", "The newest revision of the configuration.", get_config},
	{"drops.list", "Dropped packets, by reason.", list_drops},
	{"interfaces.list", "Interfaces, with their links and traffic.", relay},
	{"sessions.list", "One page of the session table.", relay},
	{"status.get", "The state and counters of both daemons.", get_status},
	{0},
};
