/* turnpike-dp as a daemon. Its main thread is housekeeping: it starts the ports and the workers,
 * and answers turnpiked. */
#pragma once

#include "ipc/rpc_server.h"
#include "ipc/shared.h"
#include "pipeline/cluster/membership.h"
#include "pipeline/list_keeper.h"
#include "pipeline/query/cluster.h"
#include "pipeline/worker.h"

/* A configuration that is ready to be activated. */
struct tp_candidate {
	struct tp_config *config;
	struct tp_snapshot *snapshot;
	uint64_t number;
};

/* A capture ends by itself when its reader has gone. */
struct tp_capture_lease {
	struct event *expiry;
	char tenant[TP_NAME_SIZE]; /* Whose it is. Empty for the firewall's. */
	uint64_t number;
};

struct tp_daemon {
	struct tp_config *started_with;
	struct tp_config *committed; /* The one that forwards, if not the first. */
	struct tp_candidate candidate;
	struct tp_capture_lease capture;
	struct tp_list_keeper lists;
	struct tp_link_keeper *link_keeper; /* While the workers run. */
	struct tp_route_keeper *route_keeper; /* While the workers run. */
	struct tp_taps *taps; /* Likewise. */
	struct tp_tunnel_service *tunnels; /* Likewise. */
	struct tp_membership membership;
	struct tp_cluster_wait cluster_wait;
	bool keeps_sessions; /* It is stopping for a restart. */
	const char *state_dir;
	struct event_base *loop;
	struct tp_core_plan plan;
	struct tp_shared *shared;
	struct tp_pools pools;
	struct tp_ports ports;
	struct tp_pipeline *pipeline;
	struct tp_clock clock;
	uint64_t stop_by_ms; /* 0 until it stops. */
	struct tp_worker workers[TP_MAX_CORES];
};

/* Forwards by the newest revision until SIGTERM or SIGINT. */
bool tp_daemon_run(const char *state_dir, struct tp_error *error);
/* Tells the readers of the counters that this revision forwards now. */
void tp_daemon_announce(struct tp_daemon *daemon, uint32_t revision);
