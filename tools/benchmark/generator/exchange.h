/* Opens every session by playing both of its ends, and learns how the device translates it.
 * Every frame is checked. A frame says all that its answer needs, so any worker can answer it. */
#pragma once

#include "crew.h"

struct exchange_order {
	bool close; /* TCP: go on to a request, a reply and both FINs, six frames in all. */
	unsigned window; /* The most sessions that may be under way. */
	uint64_t patience; /* Cycles without a frame, after which the rest count as lost. */
};

job_function exchange_job;
