/* The JSON-RPC rules for one client: from a line, through its calls, to the line that answers it.
 * It knows nothing of sockets. Private to the server and to errands.
 *
 * Invariant: at most one call is open. A batch runs call by call, and each answer is written as it
 * comes, so a batch takes no more memory than its largest answer. */
#pragma once

#include "ipc/rpc_server.h"

#include <event2/buffer.h>

struct tp_rpc_parsing;

struct tp_rpc_exchange {
	/* Set by the server. */
	const struct tp_rpc_method *methods;
	void *context;
	const struct tp_rpc_sharing *sharing;
	struct tp_credentials peer;
	struct evbuffer *output;
	struct event *wake; /* A timer, set to fire at once whenever a call ends. */
	/* The users of whom the worker has a line, which may outlast its client. Each may have one
	 * there. NULL for a client without that limit. */
	json_t *parsing_users;

	struct tp_rpc_parsing *parsing; /* A line that the worker has. */
	struct tp_loop_worker *worker; /* NULL unless the current line is long. */
	json_t *requests; /* Those of the current line, or NULL between lines. */
	size_t started, answers_written;
	bool is_batch;
	struct tp_rpc_call *open_call;
};

enum tp_rpc_role tp_rpc_exchange_role(const struct tp_rpc_exchange *exchange);
/* Whether it waits for the worker or for a handler. */
bool tp_rpc_exchange_is_busy(const struct tp_rpc_exchange *exchange);

/* Each needs an exchange that is between lines. The first empties `line`. */
void tp_rpc_exchange_begin(struct tp_rpc_exchange *exchange, struct evbuffer *line);
void tp_rpc_exchange_refuse_line(struct tp_rpc_exchange *exchange, enum tp_rpc_code code,
				 const char *format, ...) __attribute__((format(printf, 3, 4)));

/* Needs a current line and no open call. */
void tp_rpc_exchange_start_call(struct tp_rpc_exchange *exchange);

/* An open call lives on, and its answer goes nowhere. */
void tp_rpc_exchange_abandon(struct tp_rpc_exchange *exchange);
