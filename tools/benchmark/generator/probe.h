/* Sends a few first packets that are not answered, and counts those that come through. */
#pragma once

#include "crew.h"

struct probe_order {
	/* 0 sends the first frame of the first session, to see that the device forwards. Any other
	 * port sends what must not pass: clients' frames to this port, and frames to open sessions'
	 * public ports from this one. */
	rte_be16_t forbidden_port;
	uint64_t patience; /* Cycles to wait for them. */
};

job_function probe_job;
/* Takes off the ports whatever came too late for earlier probes. It needs no order. */
job_function probe_drain_job;
