/* A data plane's membership of its cluster, from its start to its end. Housekeeping makes the
 * calls, in this order. Without a cluster, each does nothing. It starts zeroed. */
#pragma once

#include "pipeline/cluster/pulse.h"

struct tp_daemon;

struct tp_membership {
	struct tp_cluster_key key; /* Only until it has started. */
	struct tp_paths paths;
	struct tp_will *will;
	struct tp_courier *courier;
	struct tp_pulse *pulse;
};

/* Before DPDK starts. */
bool tp_membership_prepare(struct tp_daemon *daemon, struct tp_error *error);
/* Once the workers run. */
bool tp_membership_start(struct tp_daemon *daemon, bool has_sessions, struct tp_error *error);
/* While they still do: gives the master's role away, if the peer can take it. */
void tp_membership_hand_over(struct tp_daemon *daemon);
/* Whichever of the others has failed. */
void tp_membership_stop(struct tp_membership *membership);
