#include "control/outcome.h"

#include "ipc/json_text.h"

#include <stdio.h>

void tp_outcome_succeed(struct tp_outcome *outcome, json_t *result)
{
	outcome->result = evbuffer_new();
	tp_json_append(outcome->result, result);
	json_decref(result);
}

bool tp_outcome_fail(struct tp_outcome *outcome, enum tp_rpc_code code)
{
	outcome->code = code;
	return false;
}

bool tp_outcome_refuse(struct tp_outcome *outcome, enum tp_rpc_code code, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(outcome->error.text, sizeof(outcome->error.text), format, arguments);
	va_end(arguments);
	return tp_outcome_fail(outcome, code);
}

bool tp_outcome_reject(struct tp_outcome *outcome, struct tp_problems *problems)
{
	tp_problems_summarise(problems, &outcome->error);
	outcome->data = json_pack("{so}", "problems", tp_problems_to_json(problems));
	tp_problems_clear(problems);
	return tp_outcome_fail(outcome, TP_RPC_INVALID_CONFIG);
}

bool tp_outcome_validate(struct tp_outcome *outcome, json_t *document)
{
	struct tp_problems problems = {0};
	struct tp_config *config = tp_config_from_json(document, &problems);

	if (!config)
		return tp_outcome_reject(outcome, &problems);
	tp_config_free(config);
	return true;
}

void tp_outcome_send(struct tp_outcome *outcome, struct tp_rpc_call *call)
{
	if (call && outcome->result)
		tp_rpc_reply_text(call, outcome->result);
	else if (call)
		tp_rpc_refuse_with(call, outcome->code, outcome->error.text,
				   json_incref(outcome->data));
	if (outcome->result)
		evbuffer_free(outcome->result);
	json_decref(outcome->data);
}
