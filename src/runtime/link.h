/* Follows the ports' links, logging and counting each change, and takes them down on request.
 *
 * Ownership: housekeeping makes every call but one. A card also reports changes by interrupt, on a
 * thread of DPDK's, so that a flap between two looks is not missed. */
#pragma once

#include "runtime/ports.h"

/* Begins with the port's `disabled` as it was configured. */
void tp_link_watch(struct tp_ports *ports, unsigned port);
void tp_link_unwatch(struct tp_ports *ports, unsigned port);

struct tp_link_state {
	bool is_up; /* Never while the port is disabled or mirroring. */
	bool is_mirroring;
	uint32_t speed_mbps; /* 0 if unknown. */
	uint64_t changes;
};

/* Asks the driver, and takes note of a change. */
struct tp_link_state tp_link_look(struct tp_ports *ports, unsigned port);

/* For any thread, while the ports run. It waits for no lock, and for no card. */
bool tp_link_is_up(const struct tp_ports *ports, unsigned port);

/* Tells the peer, where the driver can. The queues run on, so cores may go on polling them. */
void tp_link_set_disabled(struct tp_ports *ports, unsigned port, bool is_disabled);
/* The same for a port whose wire has lost its other link. Either reason keeps the link down. */
void tp_link_set_mirroring(struct tp_ports *ports, unsigned port, bool is_mirroring);
