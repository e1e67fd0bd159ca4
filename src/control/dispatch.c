#include "control/dispatch.h"

#include "base/heap.h"
#include "control/methods.h"
#include "control/tenants/admission.h"

#include <stdlib.h>
#include <string.h>

static void leave_lane(void *lane)
{
	tp_lane_leave(lane);
}

static void take_turn(bool is_admitted, void *argument)
{
	struct tp_request *request = argument;

	if (is_admitted)
		tp_rpc_call_watch(request->call, leave_lane, request->control->slow_reads);
	if (is_admitted && !tp_rpc_call_is_abandoned(request->call))
		request->method->handle(request);
	else
		tp_rpc_refuse(request->call, TP_RPC_CONFLICT,
			      "the calls of other readers are taking too long");
	free(request);
}

static void queue_slow_read(const struct tp_request *request)
{
	struct tp_request *kept = tp_allocate(1, sizeof(*kept));

	*kept = *request;
	tp_lane_enter(request->control->slow_reads, take_turn, kept);
}

static void dispatch(struct tp_rpc_call *call, json_t *params, void *control)
{
	const struct tp_method *method = tp_methods;
	const struct tp_roster_entry *tenant;
	struct tp_error error;

	while (strcmp(method->name, tp_rpc_call_method(call)) != 0)
		method++;

	struct tp_request request = {
		.control = control, .method = method, .call = call, .params = params};

	if (!tp_tenant_identify(&request, &tenant))
		return;
	if (tenant && !method->handle_for_tenant)
		tp_rpc_refuse(call, TP_RPC_NOT_PERMITTED,
			      "%s is not permitted: it is for the whole firewall, not a tenant",
			      method->name);
	else if (request.role < method->access && tp_rpc_call_user(call) == TP_NO_USER)
		tp_rpc_refuse(call, TP_RPC_NOT_PERMITTED,
			      "%s is not permitted: it is for administrators", method->name);
	else if (request.role < method->access)
		tp_rpc_refuse(call, TP_RPC_NOT_PERMITTED, "%s is not permitted: user %u is %s",
			      method->name, tp_rpc_call_user(call),
			      request.role == TP_RPC_READER
				      ? "a reader, not an administrator"
				      : "neither a reader nor an administrator");
	else if (!tp_parameters_check(method->parameters, params, &error))
		tp_rpc_refuse(call, TP_RPC_INVALID_PARAMS, "%s", error.text);
	else if (tenant)
		tp_tenant_serve(&request, tenant->name);
	else if (request.role == TP_RPC_ADMIN || method->is_instant)
		method->handle(&request);
	else
		queue_slow_read(&request);
}

struct tp_rpc_method *tp_dispatch_methods(void)
{
	size_t count = 0;

	while (tp_methods[count].name)
		count++;

	struct tp_rpc_method *served = tp_allocate(count + 1, sizeof(*served));

	for (size_t i = 0; i < count; i++)
		served[i] = (struct tp_rpc_method){.name = tp_methods[i].name, .handle = dispatch};
	return served;
}
