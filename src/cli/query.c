#include "cli/query.h"

#include "base/heap.h"
#include "base/log.h"
#include "ipc/json_text.h"
#include "ipc/rpc_client.h"
#include "ipc/state_dir.h"

#include <stdlib.h>
#include <string.h>

/* Longer than turnpiked waits for the data plane, so that its more exact complaint comes first.
 * What it answers from memory needs no such patience. */
enum {
	QUERY_TIMEOUT_MS = 120000,
	STATUS_TIMEOUT_MS = 5000,
};

static struct tp_rpc_answer ask(const char *state_dir, struct tp_rpc_request request)
{
	struct tp_rpc_peer control = {"turnpiked", state_dir, TP_CONTROL_SOCKET};
	struct tp_rpc_answer answer = tp_rpc_wait_for_answer(control, request);

	json_decref(request.params);
	return answer;
}

json_t *tp_query_quietly(const char *state_dir, const char *method, json_t *params,
			 unsigned timeout_ms, struct tp_error *error)
{
	struct tp_rpc_answer answer =
		ask(state_dir, (struct tp_rpc_request){method, params, timeout_ms});

	*error = answer.error;
	json_decref(answer.data);
	return answer.result;
}

void tp_report_problems(const struct tp_invocation *invocation, const char *origin,
			json_t *problems)
{
	const json_t *problem;
	size_t index;

	json_array_foreach (problems, index, problem) {
		const char *place = json_string_value(json_object_get(problem, "place"));

		tp_log("%s%s%s%s%s", origin ? origin : "", origin ? ": " : "", place ? place : "",
		       place && *place ? ": " : "", tp_text_at(problem, "message"));
	}
	if (invocation->json)
		tp_present(invocation, json_pack("{sb sO}", "valid", false, "problems", problems),
			   tp_print_json);
}

json_t *tp_with_tenant(json_t *params, const char *tenant)
{
	if (!tenant)
		return params;
	params = params ?: json_object();
	json_object_set_new(params, "tenant", tp_json_string(tenant));
	return params;
}

json_t *tp_query_about(const struct tp_invocation *invocation, const char *origin,
		       const char *method, json_t *params)
{
	json_t *viewed = tp_with_tenant(params, tp_option_value(invocation, "--tenant"));
	unsigned timeout_ms =
		strcmp(method, "status.get") == 0 ? STATUS_TIMEOUT_MS : QUERY_TIMEOUT_MS;
	struct tp_rpc_answer answer =
		ask(invocation->state_dir, (struct tp_rpc_request){method, viewed, timeout_ms});
	json_t *problems = json_object_get(answer.data, "problems");

	if (json_array_size(problems) > 0)
		tp_report_problems(invocation, origin, problems);
	else if (!answer.result)
		tp_log("%s", answer.error.text);
	json_decref(answer.data);
	return answer.result;
}

json_t *tp_query(const struct tp_invocation *invocation, const char *method, json_t *params)
{
	return tp_query_about(invocation, NULL, method, params);
}

json_t *tp_report_warnings(json_t *result)
{
	const json_t *warnings = json_object_get(result, "warnings");

	for (size_t i = 0; i < json_array_size(warnings); i++)
		tp_log("warning: %s", json_string_value(json_array_get(warnings, i)));
	return result;
}

char *tp_path_of(const char *operand)
{
	size_t length = strlen(operand);

	return tp_format("%.*s", (int)length - (length > 0 && operand[length - 1] == '/'), operand);
}

json_t *tp_with_path(json_t *params, const char *operand)
{
	if (operand) {
		char *path = tp_path_of(operand);

		json_object_set_new(params, "path", tp_json_string(path));
		free(path);
	}
	return params;
}

enum tp_exit tp_present(const struct tp_invocation *invocation, json_t *result,
			tp_result_printer *print)
{
	if (!result)
		return TP_EXIT_FAILURE;
	if (invocation->json) {
		tp_print_json(result);
		putchar('\n');
	} else {
		print(result);
	}
	json_decref(result);
	return TP_EXIT_SUCCESS;
}

void tp_print_json(const json_t *value)
{
	json_dumpf(value, stdout, TP_JSON_LINE | JSON_ENSURE_ASCII);
}

void tp_write_document(FILE *out, const json_t *value)
{
	json_dumpf(value, out, (TP_JSON_LINE & ~JSON_COMPACT) | JSON_INDENT(2) | JSON_ENSURE_ASCII);
	fputc('\n', out);
}

const char *tp_text_at(const json_t *object, const char *key)
{
	const char *text = json_string_value(json_object_get(object, key));

	return text ? text : "-";
}

long long tp_number_at(const json_t *object, const char *key)
{
	const json_t *number = json_object_get(object, key);

	return json_is_real(number) ? (long long)json_real_value(number)
				    : json_integer_value(number);
}

bool tp_flag_at(const json_t *object, const char *key)
{
	return json_is_true(json_object_get(object, key));
}

char *tp_list_at(const json_t *object, const char *key)
{
	const json_t *array = json_object_get(object, key);
	char *list = NULL;

	for (size_t i = 0; i < json_array_size(array); i++) {
		const char *item = json_string_value(json_array_get(array, i));
		char *longer =
			tp_format("%s%s%s", list ? list : "", list ? "," : "", item ? item : "-");

		free(list);
		list = longer;
	}
	return list ? list : tp_format("-");
}
