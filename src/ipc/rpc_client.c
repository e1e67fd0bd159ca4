#include "ipc/rpc_client.h"

#include "base/heap.h"
#include "ipc/json_text.h"
#include "ipc/socket.h"

#include <errno.h>
#include <event2/bufferevent.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

enum {
	MAX_ANSWER_BYTES = 4 * TP_RPC_MAX_REQUEST_BYTES
};

/* How our server starts a result. It lets one be cut out of its answer without parsing. */
static const char result_head[] = "{\"jsonrpc\":\"2.0\",\"id\":1,\"result\":";
static const char result_tail[] = "}\n";

struct open_call {
	LIST_ENTRY(open_call) link;
	const struct tp_rpc_peer *peer;
	struct bufferevent *stream;
	struct event *deadline;
	struct evbuffer *received;
	bool wants_text;
	tp_rpc_callback *done;
	void *context;
};

struct tp_rpc_client {
	struct event_base *loop;
	struct tp_rpc_peer peer;
	LIST_HEAD(, open_call) calls;
};

static void end_call(struct open_call *call, const struct tp_rpc_answer *answer)
{
	LIST_REMOVE(call, link);
	bufferevent_free(call->stream);
	event_free(call->deadline);
	call->done(answer, call->context);
	evbuffer_free(call->received);
	free(call);
}

static void fail_call(struct open_call *call, const char *what_the_peer_did)
{
	struct tp_rpc_answer answer = {.code = TP_RPC_UNAVAILABLE};

	tp_fail(&answer.error, "%s %s", call->peer->program, what_the_peer_did);
	end_call(call, &answer);
}

static void parse_answer(struct open_call *call)
{
	size_t size = evbuffer_get_length(call->received);
	json_t *reply = json_loadb((char *)evbuffer_pullup(call->received, -1), size, 0, NULL);
	struct tp_rpc_answer answer = {.result = json_object_get(reply, "result")};
	const char *message;
	int code;

	if (answer.result && !call->wants_text) {
		end_call(call, &answer);
	} else if (json_unpack(reply, "{s{si ss}}", "error", "code", &code, "message", &message)) {
		fail_call(call, "sent an answer that is not JSON-RPC");
	} else {
		answer.code = code;
		answer.data = json_object_get(json_object_get(reply, "error"), "data");
		tp_fail(&answer.error, "%s", message);
		end_call(call, &answer);
	}
	json_decref(reply);
}

static bool holds_result(struct evbuffer *received)
{
	const unsigned char *head = evbuffer_pullup(received, sizeof(result_head) + 1);

	return head && memcmp(head, result_head, strlen(result_head)) == 0;
}

static void cut_out_result(struct open_call *call)
{
	struct evbuffer *text = evbuffer_new();

	evbuffer_drain(call->received, strlen(result_head));
	evbuffer_remove_buffer(call->received, text,
			       evbuffer_get_length(call->received) - strlen(result_tail));
	end_call(call, &(struct tp_rpc_answer){.text = text});
	evbuffer_free(text);
}

static void on_data(struct bufferevent *stream, void *argument)
{
	struct open_call *call = argument;
	struct evbuffer *input = bufferevent_get_input(stream);
	bool is_whole = evbuffer_search(input, "\n", 1, NULL).pos >= 0;

	/* Moving it aside keeps each search to the bytes that are new. */
	evbuffer_add_buffer(call->received, input);
	if (is_whole && call->wants_text && holds_result(call->received))
		cut_out_result(call);
	else if (is_whole)
		parse_answer(call);
	else if (evbuffer_get_length(call->received) > MAX_ANSWER_BYTES)
		fail_call(call, "sent an answer that is too long");
}

static void on_end(struct bufferevent *stream, short what, void *call)
{
	(void)stream, (void)what;
	fail_call(call, "closed the connection without an answer");
}

static void on_deadline(evutil_socket_t fd, short what, void *call)
{
	(void)fd, (void)what;
	fail_call(call, "did not answer in time");
}

static void write_request(struct evbuffer *output, struct tp_rpc_request request)
{
	json_t *message = json_pack("{ss si ss sO*}", "jsonrpc", "2.0", "id", 1, "method",
				    request.method, "params", request.params);

	tp_json_append(output, message);
	evbuffer_add(output, "\n", 1);
	json_decref(message);
}

static struct tp_rpc_answer explain_no_connection(const struct tp_rpc_peer *peer, int cause)
{
	struct tp_rpc_answer answer = {.code = TP_RPC_UNAVAILABLE};

	if (cause == ENOENT || cause == ECONNREFUSED)
		tp_fail(&answer.error, "%s is not running on %s", peer->program, peer->state_dir);
	else
		tp_fail(&answer.error, "cannot reach %s at %s/%s: %s", peer->program,
			peer->state_dir, peer->socket_name, strerror(cause));
	return answer;
}

/* Returns NULL after running `done` if there is no connection. */
static struct open_call *open_call(struct tp_rpc_client *client, unsigned timeout_ms,
				   tp_rpc_callback *done, void *context)
{
	int fd = tp_socket_connect(client->peer.state_dir, client->peer.socket_name);

	if (fd < 0) {
		struct tp_rpc_answer answer = explain_no_connection(&client->peer, errno);

		done(&answer, context);
		return NULL;
	}

	struct open_call *call = tp_allocate(1, sizeof(*call));
	struct timeval timeout = {timeout_ms / 1000, timeout_ms % 1000 * 1000L};

	*call = (struct open_call){
		.peer = &client->peer,
		.stream = bufferevent_socket_new(client->loop, fd, BEV_OPT_CLOSE_ON_FREE),
		.deadline = evtimer_new(client->loop, on_deadline, call),
		.received = evbuffer_new(),
		.done = done,
		.context = context,
	};
	LIST_INSERT_HEAD(&client->calls, call, link);
	evtimer_add(call->deadline, &timeout);
	bufferevent_setcb(call->stream, on_data, NULL, on_end, call);
	bufferevent_enable(call->stream, EV_READ);
	return call;
}

void tp_rpc_client_call(struct tp_rpc_client *client, struct tp_rpc_request request,
			tp_rpc_callback *done, void *context)
{
	struct open_call *call = open_call(client, request.timeout_ms, done, context);

	if (call)
		write_request(bufferevent_get_output(call->stream), request);
}

void tp_rpc_client_relay(struct tp_rpc_client *client, const char *method, struct evbuffer *params,
			 unsigned timeout_ms, tp_rpc_callback *done, void *context)
{
	struct open_call *call = open_call(client, timeout_ms, done, context);

	if (!call)
		return;

	struct evbuffer *output = bufferevent_get_output(call->stream);

	call->wants_text = true;
	evbuffer_add_printf(output,
			    "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"%s\",\"params\":", method);
	evbuffer_add_buffer(output, params);
	evbuffer_add_printf(output, "}\n");
}

void tp_rpc_client_give_up(struct tp_rpc_client *client, const char *what_the_peer_did)
{
	for (struct open_call *call = LIST_FIRST(&client->calls), *next; call; call = next) {
		next = LIST_NEXT(call, link);
		fail_call(call, what_the_peer_did);
	}
}

struct tp_rpc_client *tp_rpc_client_create(struct event_base *loop, struct tp_rpc_peer peer)
{
	struct tp_rpc_client *client = tp_allocate(1, sizeof(*client));

	client->loop = loop;
	client->peer = peer;
	LIST_INIT(&client->calls);
	return client;
}

void tp_rpc_client_destroy(struct tp_rpc_client *client)
{
	if (!client)
		return;
	tp_rpc_client_give_up(client, "had not answered when the call was given up");
	free(client);
}

static void keep_answer(const struct tp_rpc_answer *answer, void *context)
{
	struct tp_rpc_answer *kept = context;

	*kept = *answer;
	json_incref(kept->result);
	json_incref(kept->data);
}

struct tp_rpc_answer tp_rpc_wait_for_answer(struct tp_rpc_peer peer, struct tp_rpc_request request)
{
	struct event_base *loop = event_base_new();
	struct tp_rpc_answer answer = {.code = TP_RPC_FAILED};

	if (!loop) {
		tp_fail(&answer.error, "cannot create an event loop");
		return answer;
	}

	/* Only for now: a command should still end quietly when the reader of its output does. */
	sighandler_t on_broken_pipe = signal(SIGPIPE, SIG_IGN);
	struct tp_rpc_client *client = tp_rpc_client_create(loop, peer);

	tp_rpc_client_call(client, request, keep_answer, &answer);
	event_base_dispatch(loop);
	tp_rpc_client_destroy(client);
	event_base_free(loop);
	signal(SIGPIPE, on_broken_pipe);
	return answer;
}

json_t *tp_rpc_call_and_wait(struct tp_rpc_peer peer, struct tp_rpc_request request,
			     struct tp_error *error)
{
	struct tp_rpc_answer answer = tp_rpc_wait_for_answer(peer, request);

	json_decref(answer.data);
	if (!answer.result)
		*error = answer.error;
	return answer.result;
}
