/* A JSON-RPC 2.0 server on a Unix socket, one message a line, driven by a libevent loop.
 *
 * Ownership: a handler answers its call exactly once, at once or later from the same loop. That
 * frees the call. A call stays valid until then, even if its client has gone. */
#pragma once

#include "base/error.h"
#include "ipc/credentials.h"
#include "ipc/loop_worker.h"

#include <event2/buffer.h>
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
	/* Guests are the clients that are not administrators. They only displace each other. */
	TP_RPC_MAX_GUESTS = 32,
	TP_RPC_MAX_GUEST_REQUEST_BYTES = 64 << 10,
	TP_RPC_MAX_TENANT_REQUEST_BYTES = 1 << 20,
	TP_RPC_MAX_TENANT_CLIENTS = 8, /* Of one user. One more displaces that user's own. */
};

enum tp_rpc_code {
	TP_RPC_PARSE_ERROR = -32700,
	TP_RPC_INVALID_REQUEST = -32600,
	TP_RPC_NO_SUCH_METHOD = -32601,
	TP_RPC_INVALID_PARAMS = -32602,
	TP_RPC_FAILED = -32000,
	TP_RPC_UNAVAILABLE = -32001, /* The data plane is down or did not answer in time. */
	TP_RPC_INVALID_CONFIG = -32002, /* The error's data has "problems". */
	TP_RPC_CONFLICT = -32003,
	TP_RPC_NOT_PERMITTED = -32004,
};

enum tp_rpc_role {
	TP_RPC_STRANGER,
	TP_RPC_TENANT, /* It has rights in a tenant, and none in the firewall. */
	TP_RPC_READER,
	TP_RPC_ADMIN,
};

/* For a server that several users share. */
struct tp_rpc_sharing {
	/* Asked for each connection and each call, with the methods' context. */
	enum tp_rpc_role (*role_of)(const struct tp_credentials *peer, void *context);
	struct tp_loop_worker *worker; /* Parses and frees long requests. Outlives every call. */
};

struct tp_rpc_method {
	const char *name; /* NULL ends a table. */
	const char *summary;
	/* `params` is an object, borrowed until the call is answered. */
	void (*handle)(struct tp_rpc_call *call, json_t *params, void *context);
};

/* Listens on `socket_name` in `state_dir`, for the folder's owner alone. From then on the process
 * ignores SIGPIPE. */
struct tp_rpc_server *tp_rpc_server_create(struct event_base *loop, const char *state_dir,
					   const char *socket_name,
					   const struct tp_rpc_method *methods, void *context,
					   struct tp_error *error);
/* Lets everyone connect. Handlers must then look at the role of each call. */
bool tp_rpc_server_share(struct tp_rpc_server *server, struct tp_rpc_sharing sharing,
			 struct tp_error *error);
void tp_rpc_server_destroy(struct tp_rpc_server *server);

/* The name in the table, for a handler that serves several methods. */
const char *tp_rpc_call_method(const struct tp_rpc_call *call);
enum tp_rpc_role tp_rpc_call_role(const struct tp_rpc_call *call);
uid_t tp_rpc_call_user(const struct tp_rpc_call *call);
struct tp_caller tp_rpc_caller(const struct tp_rpc_call *call);
/* Only until the handler returns. */
const struct tp_credentials *tp_rpc_call_peer(const struct tp_rpc_call *call);
/* Whether the client has gone, so that an answer would go nowhere. */
bool tp_rpc_call_is_abandoned(const struct tp_rpc_call *call);
/* Has `ended` run once the call has been answered. */
void tp_rpc_call_watch(struct tp_rpc_call *call, tp_job_step *ended, void *context);

/* Empties `result`, which holds JSON without a line end. */
void tp_rpc_reply_text(struct tp_rpc_call *call, struct evbuffer *result);
/* Takes the reference to `data`, which may be NULL. */
void tp_rpc_refuse_with(struct tp_rpc_call *call, enum tp_rpc_code code, const char *message,
			json_t *data);
/* Takes the reference to `result`. */
void tp_rpc_reply(struct tp_rpc_call *call, json_t *result);
void tp_rpc_refuse(struct tp_rpc_call *call, enum tp_rpc_code code, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
