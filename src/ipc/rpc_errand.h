/* Serves one JSON-RPC message that has come by another way than the socket, by the same rules.
 *
 * Ownership: the loop. An errand frees itself once `done` has run. */
#pragma once

#include "ipc/rpc_server.h"

struct tp_rpc_errand;

struct tp_rpc_errand_terms {
	const struct tp_rpc_method *methods;
	void *context;
	struct tp_rpc_sharing sharing;
	struct tp_credentials peer;
	size_t most_bytes;
	size_t most_answer_bytes; /* Past it, the rest of a batch's calls are not made. */
	/* Never runs before the start has returned. `answer` is empty after notifications. */
	void (*done)(struct evbuffer *answer, void *argument);
	void *argument;
};

/* Empties `message`, which may have several lines. */
struct tp_rpc_errand *tp_rpc_errand_start(struct event_base *loop, struct tp_rpc_errand_terms terms,
					  struct evbuffer *message);
/* Frees it without `done`. A call that is open lives on. */
void tp_rpc_errand_abandon(struct tp_rpc_errand *errand);
