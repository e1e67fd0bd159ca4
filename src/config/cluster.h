/* The `cluster` key, and the configuration as one member runs it. */
#pragma once

#include "base/address.h"
#include "config/secret.h"
#include "turnpike/cluster.h"

#include <stddef.h>

struct tp_member_config {
	const char *name;
	unsigned id; /* From 1 to TP_MOST_MEMBERS. */
	unsigned priority; /* Up to 255. The higher is preferred. */
	struct tp_address addresses[TP_CLUSTER_PATHS]; /* Of its host, on each path. */
};

struct tp_watched_hop {
	unsigned interface; /* An index in the configuration. */
	struct tp_address address;
};

struct tp_cluster_config {
	const char *name; /* NULL without a cluster. */
	struct tp_secret_source key; /* Read it with tp_cluster_read_key. */
	struct tp_member_config *members;
	size_t member_count;
	/* The member whose ports, CPUs and addresses the configuration has, or NULL. */
	const struct tp_member_config *self;
	unsigned path_count;
	/* For heartbeats (UDP) and sessions (TCP). turnpiked uses the next one up. */
	uint16_t port;

	/* A commit changes these at once. */
	unsigned heartbeat_ms, dead_ms;
	bool preempts;
	unsigned preempt_delay_ms;
	uint64_t watched_ports; /* A bit for each configured port. */
	struct tp_watched_hop *watched_hops;
	size_t watched_hop_count;
	unsigned probe_ms; /* A next hop that misses three probes is lost. */
};

enum {
	TP_CLUSTER_KEY_BYTES = 32
};

/* Derived from the shared secret and the cluster's name. Wipe it after use. */
struct tp_cluster_key {
	uint8_t bytes[TP_CLUSTER_KEY_BYTES];
};

/* The other member of a pair, given `self`. */
static inline const struct tp_member_config *
tp_cluster_peer(const struct tp_cluster_config *cluster)
{
	return &cluster->members[cluster->self == cluster->members];
}

/* Finds the member whose addresses this host has, and notes it in the state folder. The note
 * decides while the host has the addresses of none, as early in a boot, or of several. */
bool tp_cluster_identify(const struct tp_cluster_config *cluster, const char *state_dir,
			 const struct tp_member_config **member, struct tp_error *error);
/* The same, but it writes nothing. */
bool tp_cluster_recognise(const struct tp_cluster_config *cluster, const char *state_dir,
			  const struct tp_member_config **member, struct tp_error *error);

/* One secret gives one key, whether it is in the document or in a file, however that was saved. */
bool tp_cluster_read_key(const struct tp_cluster_config *cluster, const char *state_dir,
			 struct tp_cluster_key *key, struct tp_error *error);
