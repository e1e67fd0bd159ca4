/* What a driver tells of a running port. For housekeeping. What it will not tell stays zero. */
#pragma once

#include "runtime/ports.h"

#include <rte_ethdev.h>

struct tp_port_state {
	const char *driver;
	/* The driver's names for the code that moves its bursts, such as "Vector AVX2". */
	struct rte_eth_burst_mode receive_mode, transmit_mode;
	struct tp_traffic received, sent; /* Bytes count whole frames. */
	uint64_t missed; /* Frames that found no room in a queue. */
	uint64_t errors;
};

struct tp_port_state tp_port_state(const struct tp_ports *ports, unsigned port);
struct tp_port_state tp_port_link_state(const struct tp_ports *ports, unsigned port, unsigned link);

typedef void tp_counter_visitor(void *context, const char *name, uint64_t value);

/* Visits the card's own counters of lost, damaged and pause frames, by the driver's names. A
 * bundle has each name once for every link. */
void tp_port_visit_counters(const struct tp_ports *ports, unsigned port, tp_counter_visitor *visit,
			    void *context);
