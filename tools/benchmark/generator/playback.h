/* Sends the frames of a file, whatever they hold, as fast as the ports take them. What comes back
 * is counted and not looked at. The first worker alone sends.
 *
 * A record is a side and a length, of 16 bits each in the host's order, and then the frame. */
#pragma once

#include "crew.h"

struct playback_order {
	const char *path;
	uint64_t patience; /* Cycles without a frame at the end, after which the rest are lost. */
};

job_function playback_job;
