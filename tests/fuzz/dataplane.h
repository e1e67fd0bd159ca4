/* The data plane's side of the RPC fuzzer: a pipeline with a few sessions and drops, which no call
 * changes. It is a file apart because the two daemons' headers do not mix. */
#pragma once

#include "ipc/rpc_server.h"

void dataplane_start(void);
/* Compiles the configuration of a change, and checks the sessions against it. */
void dataplane_preview(struct evbuffer *preparation);
/* A call that it cannot answer without ports or threads gets its own parameters back. */
void dataplane_answer(struct tp_rpc_call *call, json_t *params);
