/* Random numbers that are the same in every run. Each file that includes this has its own dice. */
#pragma once

#include "base/hash.h"

static inline uint64_t roll(void)
{
	static uint64_t rolls;

	return tp_scatter(++rolls);
}

static inline uint32_t roll_below(uint32_t limit)
{
	return (uint32_t)(roll() % limit);
}

static inline tp_u128 roll_wide(void)
{
	tp_u128 high = roll();

	return high << 64 | roll();
}

/* The numbers below `count`, in random order. */
static inline void roll_order(unsigned *order, unsigned count)
{
	for (unsigned i = 0; i < count; i++) {
		unsigned other = roll_below(i + 1);

		order[i] = other < i ? order[other] : i;
		order[other] = i;
	}
}
