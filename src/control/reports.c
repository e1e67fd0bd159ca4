#include "control/reports.h"

void tp_report_status(const struct tp_request *request)
{
	json_t *status = tp_outputs_status(request->control->outputs);

	json_object_set_new(status, "confirm-by", tp_head_deadline(&request->control->head));
	tp_rpc_reply(request->call, status);
}

void tp_report_drops(const struct tp_request *request)
{
	tp_rpc_reply(request->call, tp_outputs_drops(request->control->outputs));
}

void tp_report_cores(const struct tp_request *request)
{
	tp_rpc_reply(request->call, tp_outputs_cores(request->control->outputs));
}

void tp_report_events(const struct tp_request *request)
{
	tp_rpc_reply(request->call, tp_outputs_recent_events(request->control->outputs));
}

void tp_report_samples(const struct tp_request *request)
{
	json_int_t after = json_integer_value(json_object_get(request->params, "after"));

	tp_rpc_reply(request->call, tp_outputs_samples(request->control->outputs, after));
}

static json_t *describe_method(const struct tp_method *method)
{
	static const struct tp_parameter view[] = {
		{"tenant", TP_TYPE_TEXT, false, "Take this tenant's view."},
		{0},
	};
	json_t *parameters = tp_parameters_describe(method->parameters);
	json_t *more = tp_parameters_describe((struct tp_parameters){.own = view});

	if (method->handle_for_tenant)
		json_array_extend(parameters, more);
	json_decref(more);
	return json_pack("{ss ss ss so s{ss s{ss}} ss}", "name", method->name, "summary",
			 method->summary, "paramStructure", "by-name", "params", parameters,
			 "result", "name", "result", "schema", "type", "object", "x-access",
			 method->access == TP_RPC_ADMIN ? "admin" : "reader");
}

void tp_report_methods(const struct tp_request *request)
{
	json_t *methods = json_array();

	for (const struct tp_method *method = tp_methods; method->name; method++)
		if (!request->tenant || method->handle_for_tenant)
			json_array_append_new(methods, describe_method(method));
	tp_rpc_reply(request->call,
		     json_pack("{ss s{ss ss} so}", "openrpc", "1.3.2", "info", "title", "Turnpike",
			       "version", TP_VERSION, "methods", methods));
}
