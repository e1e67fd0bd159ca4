#include "control/console/api.h"

#include "base/heap.h"
#include "control/console/files.h"
#include "control/console/gate.h"
#include "ipc/clock.h"
#include "ipc/rpc_errand.h"

#define JSON_TYPE "application/json"

enum {
	MOST_CALLS_EACH = 16,
	MOST_CALLS = 64, /* Only readers are turned away for it. */
	MOST_ANSWER_BYTES = 64 << 20,
	MOST_READER_ANSWER_BYTES = 4 << 20,
};

struct call {
	GList link;
	struct tp_caller caller;
	struct tp_console *console;
	struct evhttp_request *request;
	struct tp_rpc_errand *errand;
};

void tp_console_answer(struct evhttp_request *request, int status, json_t *body)
{
	char *text = json_dumps(body, JSON_COMPACT);

	tp_http_answer(request,
		       (struct tp_http_reply){status, JSON_TYPE, text, strlen(text), NULL});
	tp_free_wiped(text);
	json_decref(body);
}

void tp_console_refuse(struct evhttp_request *request, int status, const char *message)
{
	if (status == TP_HTTP_UNAUTHORIZED)
		evhttp_add_header(evhttp_request_get_output_headers(request), "WWW-Authenticate",
				  "Bearer");
	tp_console_answer(request, status, json_pack("{s{ss}}", "error", "message", message));
}

void tp_console_refuse_for_now(struct evhttp_request *request, unsigned seconds,
			       const char *message)
{
	g_autofree char *number = g_strdup_printf("%u", seconds),
			*text = g_strdup_printf("%s; try again in %u s", message, seconds);

	evhttp_add_header(evhttp_request_get_output_headers(request), "Retry-After", number);
	tp_console_refuse(request, TP_HTTP_TOO_MANY, text);
}

static const char *header(struct evhttp_request *request, const char *name)
{
	return evhttp_find_header(evhttp_request_get_input_headers(request), name);
}

static void end_call(struct call *call)
{
	g_queue_unlink(&call->console->errands, &call->link);
	free(call);
}

static void on_answer(struct evbuffer *answer, void *argument)
{
	struct call *call = argument;
	int status = evbuffer_get_length(answer) > 0 ? HTTP_OK : HTTP_NOCONTENT;

	evbuffer_add_buffer(evhttp_request_get_output_buffer(call->request), answer);
	tp_http_answer(call->request, (struct tp_http_reply){status, JSON_TYPE, "", 0, NULL});
	end_call(call);
}

void tp_console_abandon_calls(struct tp_console *console)
{
	for (GList *link = console->errands.head, *next; link; link = next) {
		struct call *call = link->data;

		next = link->next;
		tp_rpc_errand_abandon(call->errand);
		tp_console_refuse(call->request, HTTP_SERVUNAVAIL, "turnpiked is stopping");
		end_call(call);
	}
}

/* A call outlives its connection, so the limit on connections does not bound the calls. */
static bool has_room(const struct tp_console *console, const struct tp_credentials *peer)
{
	unsigned own = 0;

	for (const GList *link = console->errands.head; link; link = link->next) {
		const struct call *call = link->data;

		own += strcmp(call->caller.name, peer->caller.name) == 0;
	}
	return own < MOST_CALLS_EACH && (peer->is_admin || console->errands.length < MOST_CALLS);
}

static void start_call(struct tp_console *console, struct evhttp_request *request,
		       struct tp_credentials peer)
{
	size_t most = peer.is_admin ? TP_RPC_MAX_REQUEST_BYTES : TP_RPC_MAX_GUEST_REQUEST_BYTES;
	struct evbuffer *body = evhttp_request_get_input_buffer(request);

	if (evbuffer_get_length(body) > most) {
		tp_console_refuse(request, HTTP_ENTITYTOOLARGE,
				  "a reader's request is at most 64 KiB long");
		return;
	}
	if (!has_room(console, &peer)) {
		tp_console_refuse_for_now(request, 1, "too many calls are open");
		return;
	}

	struct call *call = tp_allocate(1, sizeof(*call));
	struct tp_control *control = console->control;

	*call = (struct call){
		.link.data = call, .caller = peer.caller, .console = console, .request = request};
	g_queue_push_tail_link(&console->errands, &call->link);
	call->errand = tp_rpc_errand_start(
		console->loop,
		(struct tp_rpc_errand_terms){
			control->served, control, tp_control_sharing(control), peer, most,
			peer.is_admin ? MOST_ANSWER_BYTES : MOST_READER_ANSWER_BYTES, on_answer,
			call},
		body);
}

/* Without TLS nothing else shows that the browser means this server. Another site's name could
 * have been pointed at loopback, and its pages would then count as the console's own. */
static bool names_loopback(struct evhttp_request *request)
{
	g_autofree char *host = g_strdup(evhttp_request_get_host(request) ?: "");

	return g_ascii_strcasecmp(host, "localhost") == 0 ||
	       tp_is_loopback_text(g_strstrip(g_strdelimit(host, "[]", ' ')));
}

/* A stranger is counted by its address, or its /64. */
static bool keeps_pace(struct tp_console *console, struct evhttp_request *request,
		       const struct tp_credentials *peer)
{
	struct tp_address address;

	tp_http_peer(request, &address);
	address.value = address.family == TP_IPV6 ? address.value >> 64 << 64 : address.value;
	return tp_pace_admits(&console->pace,
			      peer ? peer->caller.name : tp_address_text(address).text,
			      tp_shared_clock_ms());
}

static void on_post(struct tp_console_door *door, struct evhttp_request *request, const char *path,
		    const struct tp_credentials *peer)
{
	struct tp_console *console = door->console;
	const char *type = header(request, "Content-Type") ?: "";

	if (header(request, "Origin") && !tp_http_is_same_origin(request, door->is_secure))
		tp_console_refuse(request, TP_HTTP_FORBIDDEN, "another site sent this request");
	else if (strcspn(type, "; ") != strlen(JSON_TYPE) ||
		 g_ascii_strncasecmp(type, JSON_TYPE, strlen(JSON_TYPE)) != 0)
		tp_console_refuse(request, TP_HTTP_WRONG_TYPE,
				  "the Content-Type must be " JSON_TYPE);
	else if (strcmp(path, "/sign-in") == 0)
		tp_gate_sign_in(console->gate, request);
	else if (!peer)
		tp_console_refuse(request, TP_HTTP_UNAUTHORIZED,
				  "sign in, or send \"Authorization: Bearer TOKEN\"");
	else if (strcmp(path, "/sign-out") == 0)
		tp_gate_sign_out(console->gate, request);
	else if (strcmp(path, "/rpc") == 0)
		start_call(console, request, *peer);
	else
		tp_console_refuse(request, HTTP_NOTFOUND, "the methods are at /rpc");
}

void tp_console_handle(struct evhttp_request *request, void *context)
{
	struct tp_console_door *door = context;
	const char *path = evhttp_uri_get_path(evhttp_request_get_evhttp_uri(request)) ?: "";
	struct tp_credentials credentials;
	const struct tp_credentials *peer =
		door->is_open && tp_gate_identify(door->console->gate, request, &credentials)
			? &credentials
			: NULL;

	if (peer)
		tp_http_renew(door->http, request);
	if (!door->is_open) {
		evhttp_add_header(evhttp_request_get_output_headers(request), "Connection",
				  "close");
		tp_console_refuse(request, HTTP_SERVUNAVAIL, "the console has closed or moved");
	} else if (!keeps_pace(door->console, request, peer)) {
		tp_console_refuse_for_now(request, 1, "there are too many requests");
	} else if (!door->is_secure && !names_loopback(request)) {
		tp_console_refuse(
			request, TP_HTTP_FORBIDDEN,
			"without TLS, the console answers only to localhost or a loopback address");
	} else if (evhttp_request_get_command(request) == EVHTTP_REQ_POST) {
		on_post(door, request, path, peer);
	} else if (!tp_console_serve_file(request, path)) {
		tp_console_refuse(request, HTTP_NOTFOUND,
				  "there is no such page; the methods take a POST to /rpc");
	}
}
