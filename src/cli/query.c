#include "cli/query.h"

#include "base/heap.h"
#include "base/log.h"
#include "ipc/json_text.h"
#include "ipc/rpc_client.h"
#include "ipc/state_dir.h"

#include <stdlib.h>

/* Longer than turnpiked waits for the data plane, so that its more exact complaint comes first. */
enum {
	QUERY_TIMEOUT_MS = 5000
};

json_t *tp_query(const struct tp_invocation *invocation, const char *method, json_t *params)
{
	struct tp_rpc_peer control = {"turnpiked", invocation->state_dir, TP_CONTROL_SOCKET};
	struct tp_rpc_request request = {method, params, QUERY_TIMEOUT_MS};
	struct tp_error error;
	json_t *result = tp_rpc_call_and_wait(control, request, &error);

	if (!result)
		tp_log("%s", error.text);
	return result;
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
