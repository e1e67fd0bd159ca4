/* Several devices as one, through DPDK's bonding driver, which moves the bursts.
 *
 * Ownership: housekeeping makes every call but tp_bundle_tend. Links are followed and LACP runs on
 * DPDK's interrupt thread, as the driver's own work does, so a busy housekeeping delays neither.
 * The configuration is borrowed. */
#pragma once

#include "base/error.h"
#include "config/model.h"
#include "runtime/bundle/lacp.h"

#include <rte_mempool.h>

struct tp_bundle;

/* `links` has a device that is not yet configured for each of the port's. */
struct tp_bundle *tp_bundle_create(const struct tp_config *config, unsigned port,
				   const uint16_t *links, struct tp_error *error);
/* After its device has been closed. Takes NULL. */
void tp_bundle_destroy(struct tp_bundle *bundle);
/* The device to set up and to poll. */
uint16_t tp_bundle_device(const struct tp_bundle *bundle);
/* What the driver takes from DPDK's heap as links come up. It aborts if that is not there. */
size_t tp_bundle_heap_size(const struct tp_port_config *config, unsigned descriptors);

/* Once its device runs. `on_change` is called on the interrupt thread when the speed changes, or
 * whether it is up. LACP frames are taken from `pool`. */
void tp_bundle_watch(struct tp_bundle *bundle, struct rte_mempool *pool,
		     void (*on_change)(void *context), void *context);
void tp_bundle_unwatch(struct tp_bundle *bundle);

/* Takes over the settings that need no restart. */
void tp_bundle_adjust(struct tp_bundle *bundle, const struct tp_bundle_config *config);
/* While it is lowered no link counts, even one that its driver cannot take down. */
void tp_bundle_set_lowered(struct tp_bundle *bundle, bool is_lowered);

struct tp_bundle_link_state {
	const char *state; /* A word of docs/bundles.md. */
	bool has_carrier, has_partner;
	uint32_t speed_mbps; /* 0 if unknown. */
	uint64_t changes, malformed;
	struct tp_lacp_end actor, partner;
};

struct tp_bundle_state {
	bool is_up;
	unsigned working, min_links;
	uint32_t speed_mbps;
	struct tp_bundle_link_state links[TP_MAX_BUNDLE_LINKS];
};

/* For any thread but a packet core's. */
struct tp_bundle_state tp_bundle_state(struct tp_bundle *bundle);

/* For each core that polls the bundle, every millisecond or so, with its own two queues. The driver
 * sends LACP frames only within a transmit call, and leaves what a backup link receives to go
 * stale in its queue. Returns a number that changes when a backup link takes over. */
unsigned tp_bundle_tend(const struct tp_bundle *bundle, uint16_t receive_queue,
			uint16_t transmit_queue);
