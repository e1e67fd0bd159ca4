/* A JSON-RPC 2.0 client for the sockets in a state folder. Every call has a deadline.
 *
 * Each call makes its own connection, so a server that restarts needs no handling, and a late
 * answer cannot be taken for that of another call. */
#pragma once

#include "ipc/rpc_server.h"

struct tp_rpc_client;

/* Borrowed for the length of the callback. */
struct tp_rpc_answer {
	json_t *result; /* NULL if the call failed; then the rest says why. */
	enum tp_rpc_code code; /* TP_RPC_UNAVAILABLE if the server gave no answer. */
	struct tp_error error;
	json_t *data; /* The error's details, or NULL. */
	struct evbuffer *text; /* Takes the place of `result` after tp_rpc_client_relay. */
};

struct tp_rpc_request {
	const char *method;
	json_t *params; /* Borrowed. May be NULL. */
	unsigned timeout_ms;
};

/* The strings must outlive the client. */
struct tp_rpc_peer {
	const char *program; /* Names the server in messages. */
	const char *state_dir, *socket_name;
};

typedef void tp_rpc_callback(const struct tp_rpc_answer *answer, void *context);

/* The process must ignore SIGPIPE. */
struct tp_rpc_client *tp_rpc_client_create(struct event_base *loop, struct tp_rpc_peer peer);
/* Calls that are still open fail first. */
void tp_rpc_client_destroy(struct tp_rpc_client *client);

/* Runs `done` exactly once: from the loop, or before returning if no server listens. */
void tp_rpc_client_call(struct tp_rpc_client *client, struct tp_rpc_request request,
			tp_rpc_callback *done, void *context);

/* The same without parsing a result, which is left as text. Empties `params`, which is JSON. */
void tp_rpc_client_relay(struct tp_rpc_client *client, const char *method, struct evbuffer *params,
			 unsigned timeout_ms, tp_rpc_callback *done, void *context);
/* Fails every open call, in words such as "is frozen". */
void tp_rpc_client_give_up(struct tp_rpc_client *client, const char *what_the_peer_did);

/* Makes one call and waits for it. The caller releases the answer's `result` and `data`. */
struct tp_rpc_answer tp_rpc_wait_for_answer(struct tp_rpc_peer peer, struct tp_rpc_request request);
/* The same for a caller that needs no details. Returns a new reference to the result, or NULL. */
json_t *tp_rpc_call_and_wait(struct tp_rpc_peer peer, struct tp_rpc_request request,
			     struct tp_error *error);
