/* The first stage of a burst: checks each frame's headers, counts it, and prefetches its bucket. */
#pragma once

#include "pipeline/express.h"
#include "pipeline/flight.h"

/* Drops the frames that are not valid, and makes flights of the others. Returns their end. */
struct tp_flight *tp_intake(struct tp_express *core, unsigned port, struct rte_mbuf **mbufs,
			    unsigned count, struct tp_flight *flights);
