/* When a bundle's backup link takes over, the switches must learn that the port's addresses are now
 * behind it.
 *
 * Ownership: any core may note a move. The rest is the first slow core's. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct tp_slow;

struct tp_moves {
	uint64_t noted, ports; /* A bit for each running port: new, and being announced. */
	uint64_t due_ms;
	unsigned round;
	size_t interface, station;
};

static inline void tp_moves_note(struct tp_moves *moves, unsigned port)
{
	__atomic_fetch_or(&moves->noted, UINT64_C(1) << port, __ATOMIC_RELAXED);
}

/* Once a millisecond. */
void tp_moves_announce(struct tp_slow *core);
