/* Seals what an express core sends into tunnels, and sends it on to the peers. */
#pragma once

#include "pipeline/express.h"

/* For the frames in the outbox of one of the tunnels' ports. Returns how many it has taken. A
 * replay has no keys, and shows them as they are. */
unsigned tp_tunnels_send(struct tp_express *core, unsigned port, struct rte_mbuf **mbufs,
			 unsigned count);
