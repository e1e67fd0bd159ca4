/* The Ethernet ports. Each has a transmit queue for every express core, and a receive queue for
 * every one that polls it.
 *
 * Ownership: housekeeping makes every call. Packet cores read only `devices`, `pollers`,
 * `bundle` and `shield`, which do not change once the ports have started. The configuration is
 * borrowed until they stop. */
#pragma once

#include "runtime/bundle/bundle.h"
#include "runtime/pools.h"

#include <pthread.h>

enum {
	TP_USUAL_DESCRIPTORS = 1024,
	TP_RSS_KEY_ROOM = 64,
};

/* DPDK's interrupt thread follows links too, so the lock guards the rest. Any thread may load
 * `is_up`. */
struct tp_link_watch {
	pthread_mutex_t lock;
	bool is_up, is_disabled;
	bool is_mirroring; /* It is held down because the other end of its wire is. */
	/* A virtual device's interrupt may update DPDK's record and call nobody, as a tap's does.
	 */
	bool is_noted_silently;
	uint32_t speed_mbps; /* 0 if unknown. */
	uint64_t changes;
};

struct tp_port {
	const struct tp_port_config *config; /* As it started. */
	struct tp_port_place place;
	uint16_t
		links[TP_MAX_BUNDLE_LINKS]; /* Their devices: a bundle's, or only the port's own. */
	struct tp_bundle *bundle; /* NULL unless it is one. */
	struct rte_mempool *pool;
	bool filters; /* The card drops frames for other addresses, unless the port is bridged. */
	bool is_bridged;
	tp_core_set pollers; /* In the order of their receive queues. */
	unsigned descriptors;
	const char *warning; /* Why it works less well than it could, or NULL. */
	uint8_t rss_key[TP_RSS_KEY_ROOM]; /* Drivers read it again whenever they start. */
	struct tp_link_watch link;
	struct tp_shield *shield; /* NULL unless it is an af_xdp port with our program. */
};

/* Indexed like the configuration's ports. */
struct tp_ports {
	unsigned count;
	uint16_t devices[TP_MAX_PORTS];
	struct tp_mac macs[TP_MAX_PORTS];
	struct tp_port each[TP_MAX_PORTS];
};

/* The largest MTU on this port, and at least Ethernet's own. */
unsigned tp_port_mtu(const struct tp_config *config, unsigned port);

static inline unsigned tp_port_descriptors(const struct tp_port_config *config)
{
	return config->descriptors != 0 ? config->descriptors : TP_USUAL_DESCRIPTORS;
}

/* The three steps of the ports' life. Stop them whichever of the others fails. */
bool tp_ports_find(struct tp_ports *ports, const struct tp_config *config, struct tp_error *error);
bool tp_ports_start(struct tp_ports *ports, const struct tp_config *config,
		    const struct tp_core_plan *plan, const struct tp_pools *pools,
		    struct tp_error *error);
void tp_ports_stop(struct tp_ports *ports);

/* Has the port take frames for every address, or again only those that it took at first. It takes
 * all multicast and all VLANs in any case. */
void tp_port_set_bridged(struct tp_ports *ports, unsigned port, bool is_bridged);

/* How many queues every port that was found can have. */
unsigned tp_ports_most_queues(const struct tp_ports *ports);

/* The receive queue of the core at this place in the plan. False if it does not poll the port. */
bool tp_port_queue_of(const struct tp_port *port, unsigned core, uint16_t *queue);
