/* The packet cores' clock: milliseconds from the time-stamp counter, with no system call. */
#pragma once

#include "base/address.h"

#include <rte_cycles.h>

struct tp_clock {
	uint64_t ms_per_cycle; /* As a fraction of 2^64. */
};

static inline struct tp_clock tp_clock_calibrated(void)
{
	return (struct tp_clock){(uint64_t)(((tp_u128)1000 << 64) / rte_get_tsc_hz())};
}

static inline uint64_t tp_clock_ms_at(struct tp_clock clock, uint64_t cycles)
{
	return (uint64_t)((tp_u128)cycles * clock.ms_per_cycle >> 64);
}

static inline uint64_t tp_clock_ms(struct tp_clock clock)
{
	return tp_clock_ms_at(clock, rte_rdtsc());
}
