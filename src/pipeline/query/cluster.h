/* The methods of the cluster that wait for the peer. Housekeeping answers others meanwhile. */
#pragma once

#include "ipc/rpc_server.h"

/* Their context is the tp_daemon. */
void tp_cluster_failover(struct tp_rpc_call *call, json_t *params, void *daemon);
void tp_cluster_verify(struct tp_rpc_call *call, json_t *params, void *daemon);

struct tp_cluster_wait {
	struct tp_rpc_call *call; /* NULL unless one waits. */
	struct event *timer;
	uint64_t until_ms;
	unsigned successor; /* For a failover. */
};

/* Refuses the call that waits, if any. */
void tp_cluster_wait_end(struct tp_cluster_wait *wait, const char *why);
