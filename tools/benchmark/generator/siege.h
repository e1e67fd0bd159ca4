/* A SYN flood, honest new connections and the open sessions' frames together, in an open loop.
 *
 * A frame that finds its ring full is lost, as at a card, and is counted apart. Only the open
 * sessions' frames that entered a ring count as sent, so those that stay away are the device's. */
#pragma once

#include "stream.h"

enum party {
	OPEN,
	HONEST,
	FORGED,
	PARTIES
};

struct siege_order {
	unsigned sizes[SIZE_CYCLE]; /* Of the open sessions' frames. */
	double per_second[PARTIES]; /* Frames, connections and SYNs. */
	int repeats; /* Of an honest SYN that has no answer, a second apart. */
	uint64_t cycles;
	uint64_t patience; /* Cycles for which the ends go on answering afterwards. */
};

/* The stream and the honest connections must have been prepared. */
job_function siege_job;
