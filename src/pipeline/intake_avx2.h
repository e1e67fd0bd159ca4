/* The intake of plain IPv4 frames, eight at a time. Only for a processor that has AVX2. */
#pragma once

#include "pipeline/flight.h"

enum {
	TP_INTAKE_GROUP = 8
};

/* Takes whole groups from the start of a burst, for as long as a group's frames are all plain IPv4
 * for one interface. Returns how many frames that was. It leaves the others untouched. */
unsigned tp_intake_avx2(const struct tp_role *role, unsigned port, struct rte_mbuf **mbufs,
			unsigned count, struct tp_flight *flights);
