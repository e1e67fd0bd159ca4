#include "control/relay.h"

#include "base/heap.h"
#include "config/redact.h"
#include "control/cluster/replica.h"
#include "ipc/json_text.h"

#include <stdlib.h>

static void pass_answer_on(const struct tp_rpc_answer *answer, void *call)
{
	if (answer->text)
		tp_rpc_reply_text(call, answer->text);
	else if (answer->result)
		tp_rpc_reply(call, tp_redact(answer->result));
	else
		tp_rpc_refuse_with(call, answer->code, answer->error.text,
				   json_incref(answer->data));
}

static bool refuse_if_frozen(const struct tp_request *request)
{
	bool is_frozen = tp_control_health(request->control).state == TP_DATAPLANE_FROZEN;

	if (is_frozen)
		tp_rpc_refuse(request->call, TP_RPC_UNAVAILABLE, "turnpike-dp is frozen");
	return is_frozen;
}

void tp_relay(const struct tp_request *request)
{
	if (refuse_if_frozen(request))
		return;

	struct evbuffer *params = evbuffer_new();

	tp_json_append(params, request->params);
	tp_rpc_client_relay(request->control->dataplane, request->method->name, params,
			    request->method->timeout_ms, pass_answer_on, request->call);
	evbuffer_free(params);
}

void tp_relay_redacted(const struct tp_request *request)
{
	struct tp_rpc_request question = {request->method->name, request->params,
					  request->method->timeout_ms};

	if (tp_rpc_call_role(request->call) == TP_RPC_ADMIN)
		tp_relay(request);
	else if (!refuse_if_frozen(request))
		tp_rpc_client_call(request->control->dataplane, question, pass_answer_on,
				   request->call);
}

static void leave_lane(const struct tp_rpc_answer *answer, void *context)
{
	struct tp_request *request = context;

	pass_answer_on(answer, request->call);
	tp_lane_leave(request->control->changes);
	free(request);
}

static void take_turn(bool is_admitted, void *context)
{
	struct tp_request *request = context;
	struct tp_rpc_request question = {request->method->name, NULL, request->method->timeout_ms};

	if (is_admitted) {
		tp_rpc_client_call(request->control->dataplane, question, leave_lane, request);
		return;
	}
	tp_rpc_refuse(request->call, TP_RPC_CONFLICT, "other changes are taking too long");
	free(request);
}

void tp_relay_between_changes(const struct tp_request *request)
{
	if (refuse_if_frozen(request))
		return;

	struct tp_request *kept = tp_allocate(1, sizeof(*kept));

	*kept = *request;
	tp_lane_enter(request->control->changes, take_turn, kept);
}

static void add_replica(const struct tp_rpc_answer *answer, void *context)
{
	struct tp_request *request = context;

	json_object_set_new(answer->result, "configuration",
			    tp_replica_report(request->control->replica));
	pass_answer_on(answer, request->call);
	free(request);
}

void tp_relay_cluster(const struct tp_request *request)
{
	if (refuse_if_frozen(request))
		return;

	struct tp_rpc_request question = {request->method->name, NULL, request->method->timeout_ms};
	struct tp_request *kept = tp_allocate(1, sizeof(*kept));

	*kept = *request;
	tp_rpc_client_call(request->control->dataplane, question, add_replica, kept);
}
