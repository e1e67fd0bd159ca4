#include "ipc/rpc_exchange.h"

#include "base/heap.h"
#include "ipc/json_text.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
	LONG_LINE_BYTES = TP_RPC_MAX_GUEST_REQUEST_BYTES /* So no reader can occupy the worker. */
};

struct tp_rpc_call {
	struct tp_rpc_exchange *exchange; /* NULL once the client has gone. */
	json_t *id; /* NULL for a notification. */
	const char *method;
	json_t *params;
	struct tp_loop_worker *worker; /* Frees the parameters, if they are large. */
	enum tp_rpc_role role;
	struct tp_caller caller;
	tp_job_step *ended;
	void *ended_context;
};

struct tp_rpc_parsing {
	struct tp_rpc_exchange *exchange; /* NULL once the client has gone. */
	struct tp_loop_worker *worker;
	struct evbuffer *line;
	json_t *message;
	json_error_t error;
	json_t *users; /* NULL, or the `parsing_users` that have `user` for its sake. */
	uid_t user;
};

/* Empties `value`. `outcome` is "result" or "error". */
static void write_answer(struct evbuffer *output, json_t *id, const char *outcome,
			 struct evbuffer *value)
{
	evbuffer_add_printf(output, "{\"jsonrpc\":\"2.0\",\"id\":");
	tp_json_append(output, id);
	evbuffer_add_printf(output, ",\"%s\":", outcome);
	evbuffer_add_buffer(output, value);
	evbuffer_add(output, "}", 1);
}

/* Takes the reference to `value`. */
static struct evbuffer *to_text(json_t *value)
{
	struct evbuffer *text = evbuffer_new();

	tp_json_append(text, value ? value : json_null());
	json_decref(value);
	return text;
}

static struct evbuffer *error_text(enum tp_rpc_code code, const char *message, json_t *data)
{
	return to_text(json_pack("{si so so*}", "code", (int)code, "message",
				 tp_json_string(message), "data", data));
}

static void wake_server(struct tp_rpc_exchange *exchange)
{
	evtimer_add(exchange->wake, &(struct timeval){0});
}

static void end_line(struct tp_rpc_exchange *exchange)
{
	if (exchange->answers_written > 0)
		evbuffer_add_printf(exchange->output, "%s\n", exchange->is_batch ? "]" : "");
	tp_loop_worker_release(exchange->worker, exchange->requests);
	exchange->requests = NULL;
}

static void answer_call(struct tp_rpc_call *call, const char *outcome, struct evbuffer *value)
{
	struct tp_rpc_exchange *exchange = call->exchange;

	if (exchange && call->id) {
		if (exchange->is_batch)
			evbuffer_add(exchange->output, exchange->answers_written ? "," : "[", 1);
		write_answer(exchange->output, call->id, outcome, value);
		exchange->answers_written++;
	}
	if (exchange) {
		exchange->open_call = NULL;
		if (exchange->started == json_array_size(exchange->requests))
			end_line(exchange);
		wake_server(exchange);
	}
	json_decref(call->id);
	tp_loop_worker_release(call->worker, call->params);
	if (call->ended)
		call->ended(call->ended_context);
	free(call);
}

const char *tp_rpc_call_method(const struct tp_rpc_call *call)
{
	return call->method;
}

enum tp_rpc_role tp_rpc_call_role(const struct tp_rpc_call *call)
{
	return call->role;
}

uid_t tp_rpc_call_user(const struct tp_rpc_call *call)
{
	return call->caller.user;
}

struct tp_caller tp_rpc_caller(const struct tp_rpc_call *call)
{
	return call->caller;
}

const struct tp_credentials *tp_rpc_call_peer(const struct tp_rpc_call *call)
{
	return &call->exchange->peer;
}

bool tp_rpc_call_is_abandoned(const struct tp_rpc_call *call)
{
	return !call->exchange;
}

void tp_rpc_call_watch(struct tp_rpc_call *call, tp_job_step *ended, void *context)
{
	call->ended = ended;
	call->ended_context = context;
}

void tp_rpc_reply_text(struct tp_rpc_call *call, struct evbuffer *result)
{
	answer_call(call, "result", result);
}

void tp_rpc_reply(struct tp_rpc_call *call, json_t *result)
{
	struct evbuffer *text = to_text(result);

	answer_call(call, "result", text);
	evbuffer_free(text);
}

void tp_rpc_refuse_with(struct tp_rpc_call *call, enum tp_rpc_code code, const char *message,
			json_t *data)
{
	struct evbuffer *text = error_text(code, message, data);

	answer_call(call, "error", text);
	evbuffer_free(text);
}

void tp_rpc_refuse(struct tp_rpc_call *call, enum tp_rpc_code code, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);

	char *message = tp_format_list(format, arguments);

	va_end(arguments);
	tp_rpc_refuse_with(call, code, message, NULL);
	free(message);
}

void tp_rpc_exchange_refuse_line(struct tp_rpc_exchange *exchange, enum tp_rpc_code code,
				 const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);

	char *message = tp_format_list(format, arguments);
	struct evbuffer *text = error_text(code, message, NULL);

	va_end(arguments);
	write_answer(exchange->output, json_null(), "error", text);
	evbuffer_add(exchange->output, "\n", 1);
	evbuffer_free(text);
	free(message);
	wake_server(exchange);
}

enum tp_rpc_role tp_rpc_exchange_role(const struct tp_rpc_exchange *exchange)
{
	if (!exchange->sharing->role_of)
		return TP_RPC_ADMIN;
	return exchange->sharing->role_of(&exchange->peer, exchange->context);
}

bool tp_rpc_exchange_is_busy(const struct tp_rpc_exchange *exchange)
{
	return exchange->parsing || exchange->open_call;
}

static void parse_line(void *argument)
{
	struct tp_rpc_parsing *parsing = argument;
	size_t size = evbuffer_get_length(parsing->line);

	parsing->message = json_loadb((const char *)evbuffer_pullup(parsing->line, -1), size,
				      JSON_DECODE_ANY | JSON_REJECT_DUPLICATES, &parsing->error);
	evbuffer_free(parsing->line);
}

static void take_message(struct tp_rpc_exchange *exchange, json_t *message,
			 const json_error_t *error)
{
	size_t batch_size = json_array_size(message);

	exchange->parsing = NULL;
	if (!message) {
		tp_rpc_exchange_refuse_line(exchange, TP_RPC_PARSE_ERROR, "byte %d: %s",
					    error->position, error->text);
	} else if (json_is_array(message) && (batch_size == 0 || batch_size > TP_RPC_MAX_BATCH)) {
		tp_rpc_exchange_refuse_line(exchange, TP_RPC_INVALID_REQUEST,
					    "a batch holds 1 to %d requests", TP_RPC_MAX_BATCH);
	} else {
		exchange->is_batch = json_is_array(message);
		exchange->requests = json_pack(exchange->is_batch ? "O" : "[O]", message);
		exchange->started = exchange->answers_written = 0;
		wake_server(exchange);
	}
}

struct user_key {
	char text[sizeof("4294967295")];
};

static struct user_key key_of(uid_t user)
{
	struct user_key key;

	snprintf(key.text, sizeof(key.text), "%u", user);
	return key;
}

static void end_parsing(void *argument)
{
	struct tp_rpc_parsing *parsing = argument;

	if (parsing->exchange)
		take_message(parsing->exchange, parsing->message, &parsing->error);
	tp_loop_worker_release(parsing->worker, parsing->message);
	json_object_del(parsing->users, key_of(parsing->user).text);
	json_decref(parsing->users);
	free(parsing);
}

void tp_rpc_exchange_begin(struct tp_rpc_exchange *exchange, struct evbuffer *line)
{
	bool is_long = evbuffer_get_length(line) > LONG_LINE_BYTES;
	json_t *users = is_long ? exchange->parsing_users : NULL;

	if (json_object_get(users, key_of(exchange->peer.caller.user).text)) {
		evbuffer_drain(line, evbuffer_get_length(line));
		tp_rpc_exchange_refuse_line(
			exchange, TP_RPC_CONFLICT,
			"another long request of this user's is waiting; try again later");
		return;
	}

	struct tp_rpc_parsing *parsing = tp_allocate(1, sizeof(*parsing));

	parsing->users = json_incref(users);
	parsing->user = exchange->peer.caller.user;
	json_object_set_new(users, key_of(parsing->user).text, json_true());
	exchange->parsing = parsing;
	exchange->worker = is_long ? exchange->sharing->worker : NULL;
	parsing->exchange = exchange;
	parsing->worker = exchange->worker;
	parsing->line = evbuffer_new();
	evbuffer_add_buffer(parsing->line, line);
	if (parsing->worker) {
		tp_loop_worker_add(parsing->worker, parse_line, end_parsing, parsing);
	} else {
		parse_line(parsing);
		end_parsing(parsing);
	}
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
	call->worker = exchange->worker;
	call->role = tp_rpc_exchange_role(exchange);
	call->caller = exchange->peer.caller;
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
	if (exchange->parsing)
		exchange->parsing->exchange = NULL;
	tp_loop_worker_release(exchange->worker, exchange->requests);
}
