/* The UDP sockets that carry heartbeats, one on each path to the peer. None ever blocks. */
#pragma once

#include "base/error.h"
#include "sync/beacon.h"

#include <netinet/in.h>

struct tp_paths {
	unsigned count;
	int sockets[TP_CLUSTER_PATHS];
	union tp_path_end {
		struct sockaddr any;
		struct sockaddr_in ipv4;
		struct sockaddr_in6 ipv6;
	} peers[TP_CLUSTER_PATHS];
};

/* The host need not have its addresses yet. Close them whether or not this fails. */
bool tp_paths_open(struct tp_paths *paths, const struct tp_cluster_config *cluster,
		   struct tp_error *error);
void tp_paths_close(struct tp_paths *paths);

void tp_paths_send(const struct tp_paths *paths,
		   const struct tp_sealed_ballot sealed[TP_CLUSTER_PATHS]);

/* For the threads on which a failover waits. Without the right to, they run as before. */
void tp_run_in_real_time(void);
