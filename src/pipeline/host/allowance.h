/* A rate of packets, shared so that nobody can take all of it from the others.
 *
 * A quarter of a second's worth may come at once. Half of that is for anybody, the next quarter for
 * sources that send little, and the last for those whose interface sends little too. So a flood
 * from one host leaves room for its neighbours, and one from forged sources for other interfaces.
 *
 * Ownership: any slow core. Two that race may both pass a packet for the price of one. It starts
 * zeroed. */
#pragma once

#include "base/limits.h"

#include <stdbool.h>
#include <stdint.h>

/* Each word is the time, in nanoseconds, at which all that was admitted has been paid for. */
struct tp_allowance {
	uint64_t all, by_source[UINT8_MAX + 1], by_interface[TP_INTERFACE_IDS];
};

struct tp_sender {
	uint8_t source; /* A keyed hash. */
	uint16_t interface;
};

bool tp_allowance_admit(struct tp_allowance *allowance, struct tp_sender sender, uint32_t rate,
			uint64_t now_ms);
