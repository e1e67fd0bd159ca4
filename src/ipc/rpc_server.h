/* A JSON-RPC 2.0 server on a Unix socket, one message a line, driven by a libevent loop.
 *
 * Ownership: a handler answers its call exactly once, at once or later from the same loop. That
 * frees the call. A call stays valid until then, even if its client has gone. */
#pragma once

#include "base/error.h"

#include <event2/event.h>
#include <jansson.h>

struct tp_rpc_server;
struct tp_rpc_call;

/* A client's calls run one at a time, each once the client has read the answer before it. So a
 * client that stalls holds one request and one answer, and delays no other. */
enum {
	TP_RPC_MAX_REQUEST_BYTES = 16 << 20, /* A longer line is refused before it ends. */
	TP_RPC_MAX_DEPTH = 64, /* Of arrays and objects; refused likewise. */
	TP_RPC_MAX_BATCH = 256,
	TP_RPC_MAX_CLIENTS = 64, /* One more takes the place of the one that was quiet longest. */
};

enum tp_rpc_code {
	TP_RPC_PARSE_ERROR = -32700,
	TP_RPC_INVALID_REQUEST = -32600,
	TP_RPC_NO_SUCH_METHOD = -32601,
	TP_RPC_INVALID_PARAMS = -32602,
	TP_RPC_FAILED = -32000,
	TP_RPC_UNAVAILABLE = -32001, /* The data plane is down or did not answer in time. */
};

struct tp_rpc_method {
	const char *name; /* NULL ends a table. */
	const char *summary;
	/* `params` is an object, borrowed until the call is answered. */
	void (*handle)(struct tp_rpc_call *call, json_t *params, void *context);
};

/* Listens on `socket_name` in `state_dir`. From then on the process ignores SIGPIPE. */
struct tp_rpc_server *tp_rpc_server_create(struct event_base *loop, const char *state_dir,
					   const char *socket_name,
					   const struct tp_rpc_method *methods, void *context,
					   struct tp_error *error);
void tp_rpc_server_destroy(struct tp_rpc_server *server);

/* The name in the table, for a handler that serves several methods. */
const char *tp_rpc_call_method(const struct tp_rpc_call *call);

/* Takes the reference to `result`. */
void tp_rpc_reply(struct tp_rpc_call *call, json_t *result);
void tp_rpc_refuse(struct tp_rpc_call *call, enum tp_rpc_code code, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
