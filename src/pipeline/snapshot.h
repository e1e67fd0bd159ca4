/* A configuration, compiled for packets.
 *
 * Ownership: housekeeping builds and frees it, off the packet cores. It never changes, and a core
 * keeps no pointer into it past a quiescent state. */
#pragma once

#include "base/error.h"
#include "net/interface.h"
#include "net/routes.h"
#include "policy/nat.h"

struct tp_port_interfaces {
	const struct tp_interface *by_vlan[RTE_ETHER_MAX_VLAN_ID + 1]; /* 0 is untagged. */
};

struct tp_snapshot {
	struct tp_port_interfaces *ports;
	struct tp_interface *interfaces;
	const struct tp_config *config;
	struct tp_routes routes;
	struct tp_classifier policies;
	struct tp_nat nat;
	struct tp_address_set *proxied; /* By interface. */
	tp_hop_id *static_hops; /* By configured neighbour. */
	bool has_ipv6;
};

struct tp_snapshot_needs {
	const struct tp_mac *port_macs;
	struct tp_neighbors *neighbors;
	unsigned holder; /* Of the references to next hops. */
	bool ignore_mtus;
};

/* The snapshot borrows `config`. */
struct tp_snapshot *tp_snapshot_build(const struct tp_config *config,
				      const struct tp_snapshot_needs *needs,
				      struct tp_error *error);
void tp_snapshot_free(struct tp_snapshot *snapshot, struct tp_neighbors *neighbors,
		      unsigned holder);

/* `index` is what the classifier returned. */
static inline const struct tp_policy_config *tp_snapshot_policy(const struct tp_snapshot *snapshot,
								size_t index)
{
	const struct tp_config *config = snapshot->config;

	return index < config->policy_count ? &config->policies[index] : &config->default_policy;
}
