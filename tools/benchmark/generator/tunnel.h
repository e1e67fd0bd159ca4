/* Sends the sessions' frames one way through the device's tunnels, which are outside.
 *
 * One core cannot do the peers' cryptography as fast as the device does its own. So frames go in
 * batches, which are made before the clock starts and checked after it stops. The tally's cycles
 * and latencies are those of whole batches. It needs a crew of one. */
#pragma once

#include "crew.h"
#include "peer.h"

enum {
	TUNNEL_BATCH = 4096 /* The most frames that a pool can spare beside its rings. */
};

struct tunnel_order {
	struct peers peers;
	enum side from;
	unsigned size; /* Of a clear frame, with the frame check sequence. */
	unsigned batch; /* The most packets in one. */
	unsigned window; /* The most frames on their way. */
	uint64_t cycles; /* With the clock running or not. Every session gets a turn regardless. */
	uint64_t patience; /* Cycles without a frame, after which the rest are lost. */
};

job_function tunnel_job;
