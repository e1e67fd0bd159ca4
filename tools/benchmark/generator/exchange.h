/* Opens every session by playing both of its ends, and learns how the device translates it.
 * Every frame is checked. A frame says all that its answer needs, so any worker can answer it. */
#pragma once

#include "crew.h"

enum exchange_end {
	UNTIL_FIRST, /* Nobody answers the first frame. */
	UNTIL_OPEN,
	UNTIL_CLOSED, /* TCP goes on to a request, a reply and both FINs, six frames in all. */
};

struct exchange_order {
	enum exchange_end until;
	unsigned window; /* The most sessions that may be under way. */
	uint64_t patience; /* Cycles without a frame, after which the rest count as lost. */
};

job_function exchange_job;
