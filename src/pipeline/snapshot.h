/* A configuration, compiled for packets.
 *
 * Ownership: housekeeping builds and frees it, off the packet cores. Nothing in it changes but
 * `lists` and `present`, and a core keeps no pointer into it past a quiescent state. */
#pragma once

#include "base/error.h"
#include "config/bounds.h"
#include "net/bridge.h"
#include "net/router.h"
#include "pipeline/inspection/state.h"
#include "pipeline/numbering.h"
#include "policy/nat.h"

enum {
	TP_POLICY_IDS = 2 * (TP_MAX_RULES + 1),
};

/* What no commit changes. */
struct tp_hardware {
	const struct tp_config *started_with;
	const struct tp_mac *port_macs;
	bool is_offline; /* As in a replay: it has no MTUs, and tunnels have no keys. */
	const struct tp_reach *reach;
	struct tp_hash_secret secret;
};

struct tp_port_interfaces {
	const struct tp_interface *by_vlan[RTE_ETHER_MAX_VLAN_ID + 1]; /* 0 is untagged. */
};

struct tp_snapshot {
	struct tp_port_interfaces *ports; /* By running port. */
	/* By identifier. One that is not in use has an MTU of 0, so nothing goes express by it. */
	struct tp_interface *interfaces;
	const struct tp_config *config;
	uint64_t disabled_ports; /* A bit for each running port. */
	uint64_t screened_ports; /* Likewise, for those that carry a zone with screens. */
	uint64_t bridged_ports,
		tenant_ports; /* And a member of a bridge, or a tenant's interface. */
	uint64_t esp_ports; /* Those that tunnels end at. */
	uint64_t shaped_ports;
	tp_screen_set screens; /* Of all zones. */
	uint32_t least_mtu;
	uint8_t epoch;
	bool has_ipv6;
	tp_inspector_set inspectors; /* Those that some flow may be of interest to. */
	struct tp_router *routers; /* Indexed like the configuration's, as are the next two. */
	struct tp_bridge *bridges;
	struct tp_route *next_hops; /* By policy. NULL if none has one. */
	const struct tp_interface **tunnels; /* In the order of their ends. NULL without any. */
	struct tp_classifier policies;
	struct tp_nat nat;
	struct tp_lists lists;
	struct tp_present present;
	struct tp_shaping *shaping; /* NULL if nothing is shaped. */
	struct tp_address_set *proxied; /* By configured interface. */
	tp_hop_id *static_hops; /* By configured neighbour. */
	struct tp_numbering zone_numbers, interface_numbers, policy_numbers;
	struct tp_numbering router_numbers, bridge_numbers, tenant_numbers;
	const struct tp_interface **by_tag; /* Ascending. */
	struct tp_ruleset *rules; /* NULL without the `ips` key, or if they cannot be read. */
	struct tp_error rules_failure; /* Empty unless the files could not be read. */
	/* The one that this replaces. It lives only as long as sessions of its epoch do. */
	const struct tp_snapshot *previous;
};

/* The snapshot borrows `config`. `previous` is NULL for the first. */
struct tp_snapshot *tp_snapshot_build(const struct tp_config *config,
				      const struct tp_snapshot *previous,
				      const struct tp_hardware *hardware,
				      struct tp_neighbors *neighbors, struct tp_error *error);
/* Makes the static neighbours this snapshot's, in place of the previous one's. */
void tp_snapshot_set_neighbors(const struct tp_snapshot *snapshot, struct tp_neighbors *neighbors);
void tp_snapshot_free(struct tp_snapshot *snapshot, struct tp_neighbors *neighbors);

/* The running port that a configured one is, or TP_NO_PORT: the one with its device, or else the
 * one with its name, which goes on serving until the restart. TP_PORTLESS has none. */
unsigned tp_hardware_port(const struct tp_hardware *hardware, const struct tp_config *config,
			  size_t port);

/* The interface with this `tag`, or NULL. */
const struct tp_interface *tp_snapshot_tagged(const struct tp_snapshot *snapshot, uint32_t tag);

/* The interface that takes a frame of any size from a port, or NULL. */
const struct tp_interface *tp_snapshot_receiver(const struct tp_snapshot *snapshot, unsigned port,
						const uint8_t *frame, size_t size);

static inline bool tp_snapshot_disables(const struct tp_snapshot *snapshot, unsigned port)
{
	return snapshot->disabled_ports >> port & 1;
}

static inline const struct tp_snapshot *tp_snapshot_of_epoch(const struct tp_snapshot *snapshot,
							     uint8_t epoch)
{
	return snapshot->epoch == epoch ? snapshot : snapshot->previous;
}

/* `index` is the configuration's. */
static inline const struct tp_interface *tp_snapshot_interface(const struct tp_snapshot *snapshot,
							       size_t index)
{
	return &snapshot->interfaces[snapshot->interface_numbers.ids[index]];
}

/* The same, for those who build the snapshot. */
static inline struct tp_interface *tp_snapshot_draft(struct tp_snapshot *snapshot, size_t index)
{
	return &snapshot->interfaces[snapshot->interface_numbers.ids[index]];
}

/* `index` is what the classifier returned. */
static inline const struct tp_policy_config *tp_snapshot_policy(const struct tp_snapshot *snapshot,
								size_t index)
{
	const struct tp_config *config = snapshot->config;

	return index < config->policy_count ? &config->policies[index] : &config->default_policy;
}
