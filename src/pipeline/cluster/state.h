/* What the packet cores know of the cluster. A firewall on its own has none of it. */
#pragma once

#include "base/address.h"
#include "base/limits.h"
#include "flow/relearn.h"
#include "turnpike/cluster.h"

enum {
	TP_ROLE_HISTORY = 16
};

/* Beside a session that `is_adopted`. Its slow core writes it. */
struct tp_lineage {
	uint64_t flow_id; /* As its events have had it. */
	uint64_t doubted_ms; /* When its TCP bounds were last taken on trust, or 0. */
	uint32_t slot; /* In the master's table, or 0. */
	uint32_t serial; /* Of the last transfer that had it. */
	struct tp_hearsay hearsay[TP_DIRECTIONS];
};

struct tp_cluster_state {
	struct tp_mac own_macs[TP_MAX_PORTS + 1]; /* By running port. */
	char member[TP_NAME_SIZE];
	struct tp_ferry *ferry;
	struct tp_mail *mail;

	/* Whoever runs the election writes these, through tp_cluster_take_stance. */
	uint64_t claims, claimed_ms;
	uint64_t role_changes;
	struct tp_role_change {
		uint8_t stance, cause;
	} history[TP_ROLE_HISTORY];

	/* The first slow core writes the rest. */
	_Alignas(64) uint32_t lost_hops; /* A bit for each that is watched. */
	uint64_t changes_told, claims_heeded;
	struct tp_announcing {
		unsigned rounds_left;
		uint64_t due_ms;
		size_t interface, address, station;
	} announcing;
	uint64_t probed_ms;
	uint8_t unanswered[TP_MOST_WATCHED_HOPS];
};
