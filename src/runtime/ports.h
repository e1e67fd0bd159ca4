/* The Ethernet ports, each with one receive and one transmit queue for every express core. */
#pragma once

#include "base/error.h"
#include "config/model.h"
#include "turnpike/counters.h"

#include <rte_mempool.h>

/* What one queue pair may keep for itself. AF_XDP's fill ring takes the most. */
enum {
	TP_BUFFERS_PER_QUEUE = 4096
};

/* Indexed like the configuration's ports. */
struct tp_ports {
	unsigned count;
	uint16_t devices[TP_MAX_PORTS];
	struct tp_mac macs[TP_MAX_PORTS];
};

/* The largest MTU on this port, and at least Ethernet's own. */
unsigned tp_port_mtu(const struct tp_config *config, unsigned port);

/* On failure, the ports that did start are in `ports`, to be stopped. */
bool tp_ports_start(struct tp_ports *ports, const struct tp_config *config, unsigned queue_count,
		    struct rte_mempool *buffers, struct tp_error *error);
void tp_ports_stop(struct tp_ports *ports);

/* As the driver tells it. */
struct tp_port_state {
	const char *driver;
	bool is_up;
	uint32_t speed_mbps; /* 0 if unknown. */
	struct tp_traffic received, sent; /* Bytes count whole frames. */
	uint64_t missed; /* Frames that found no room in a queue. */
	uint64_t errors;
};

struct tp_port_state tp_port_state(const struct tp_ports *ports, unsigned port);
