#include "ipc/rpc_exchange.h"

#include "base/heap.h"
#include "ipc/json_text.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

struct tp_rpc_call {
	struct tp_rpc_exchange *exchange; /* NULL once the client has gone. */
	json_t *id; /* NULL for a notification. */
	const char *method;
	json_t *params;
};

/* Takes the reference to `value`. `outcome` is "result" or "error". */
static void write_answer(struct evbuffer *output, json_t *id, const char *outcome, json_t *value)
{
	json_t *answer = json_pack("{ss sO so?}", "jsonrpc", "2.0", "id", id, outcome, value);

	tp_json_append(output, answer);
	json_decref(answer);
}

__attribute__((format(printf, 2, 0))) static json_t *
error_object(enum tp_rpc_code code, const char *format, va_list arguments)
{
	char *message = tp_format_list(format, arguments);
	json_t *error = json_pack("{si so}", "code", (int)code, "message", tp_json_string(message));

	free(message);
	return error;
}

static void wake_server(struct tp_rpc_exchange *exchange)
{
	evtimer_add(exchange->wake, &(struct timeval){0});
}

static void end_line(struct tp_rpc_exchange *exchange)
{
	if (exchange->answers_written > 0)
		evbuffer_add_printf(exchange->output, "%s\n", exchange->is_batch ? "]" : "");
	json_decref(exchange->requests);
	exchange->requests = NULL;
}

static void answer_call(struct tp_rpc_call *call, const char *outcome, json_t *value)
{
	struct tp_rpc_exchange *exchange = call->exchange;

	if (exchange && call->id) {
		if (exchange->is_batch)
			evbuffer_add(exchange->output, exchange->answers_written ? "," : "[", 1);
		write_answer(exchange->output, call->id, outcome, json_incref(value));
		exchange->answers_written++;
	}
	if (exchange) {
		exchange->open_call = NULL;
		if (exchange->started == json_array_size(exchange->requests))
			end_line(exchange);
		wake_server(exchange);
	}
	json_decref(value);
	json_decref(call->id);
	json_decref(call->params);
	free(call);
}

const char *tp_rpc_call_method(const struct tp_rpc_call *call)
{
	return call->method;
}

void tp_rpc_reply(struct tp_rpc_call *call, json_t *result)
{
	answer_call(call, "result", result);
}

void tp_rpc_refuse(struct tp_rpc_call *call, enum tp_rpc_code code, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	answer_call(call, "error", error_object(code, format, arguments));
	va_end(arguments);
}

void tp_rpc_exchange_refuse_line(struct tp_rpc_exchange *exchange, enum tp_rpc_code code,
				 const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	write_answer(exchange->output, json_null(), "error", error_object(code, format, arguments));
	va_end(arguments);
	evbuffer_add(exchange->output, "\n", 1);
	wake_server(exchange);
}

void tp_rpc_exchange_begin(struct tp_rpc_exchange *exchange, const char *line, size_t size)
{
	json_error_t error;
	json_t *message = json_loadb(line, size, JSON_DECODE_ANY | JSON_REJECT_DUPLICATES, &error);
	size_t batch_size = json_array_size(message);

	if (!message) {
		tp_rpc_exchange_refuse_line(exchange, TP_RPC_PARSE_ERROR, "byte %d: %s",
					    error.position, error.text);
	} else if (json_is_array(message) && (batch_size == 0 || batch_size > TP_RPC_MAX_BATCH)) {
		tp_rpc_exchange_refuse_line(exchange, TP_RPC_INVALID_REQUEST,
					    "a batch holds 1 to %d requests", TP_RPC_MAX_BATCH);
	} else {
		exchange->is_batch = json_is_array(message);
		exchange->requests = json_pack(exchange->is_batch ? "O" : "[O]", message);
		exchange->started = exchange->answers_written = 0;
		wake_server(exchange);
	}
	json_decref(message);
}

static bool is_valid_id(const json_t *id)
{
	return json_is_string(id) || json_is_number(id) || json_is_null(id);
}

/* What keeps `request` from being one, or NULL. */
static const char *find_flaw(const json_t *request)
{
	const char *version = json_string_value(json_object_get(request, "jsonrpc"));
	const json_t *id = json_object_get(request, "id");
	const json_t *params = json_object_get(request, "params");

	if (!json_is_object(request))
		return "a request is an object";
	if (!version || strcmp(version, "2.0") != 0)
		return "\"jsonrpc\" must be \"2.0\"";
	if (!json_is_string(json_object_get(request, "method")))
		return "\"method\" must be a string";
	if (id && !is_valid_id(id))
		return "\"id\" must be a string, a number or null";
	if (params && !json_is_object(params) && !json_is_array(params))
		return "\"params\" must be an object";
	return NULL;
}

static void dispatch(struct tp_rpc_call *call, const json_t *request)
{
	const char *name = json_string_value(json_object_get(request, "method"));
	const struct tp_rpc_method *method = call->exchange->methods;
	json_t *params = json_object_get(request, "params");

	while (method->name && strcmp(method->name, name) != 0)
		method++;
	if (!method->name) {
		tp_rpc_refuse(call, TP_RPC_NO_SUCH_METHOD, "there is no method \"%.100s\"", name);
	} else if (json_array_size(params) > 0) {
		tp_rpc_refuse(call, TP_RPC_INVALID_PARAMS, "parameters go by name, in an object");
	} else {
		call->method = method->name;
		/* Some client libraries say "no parameters" with an empty array. */
		call->params = json_is_object(params) ? json_incref(params) : json_object();
		method->handle(call, call->params, call->exchange->context);
	}
}

void tp_rpc_exchange_start_call(struct tp_rpc_exchange *exchange)
{
	const json_t *request = json_array_get(exchange->requests, exchange->started++);
	const char *flaw = find_flaw(request);
	json_t *id = json_object_get(request, "id");
	struct tp_rpc_call *call = tp_allocate(1, sizeof(*call));

	call->exchange = exchange;
	exchange->open_call = call;
	if (flaw) {
		/* Only a valid request can be a notification. */
		call->id = is_valid_id(id) ? json_incref(id) : json_null();
		tp_rpc_refuse(call, TP_RPC_INVALID_REQUEST, "%s", flaw);
	} else {
		call->id = json_incref(id);
		dispatch(call, request);
	}
}

void tp_rpc_exchange_abandon(struct tp_rpc_exchange *exchange)
{
	if (exchange->open_call)
		exchange->open_call->exchange = NULL;
	json_decref(exchange->requests);
}
