/* How many different targets each source has lately tried, for scans and sweeps, in fixed memory.
 *
 * A source's targets are bits of a small bitmap, so one that is tried again counts once. Above a
 * threshold of 32 only an even sample of them is noted, and the count is an estimate.
 *
 * Ownership: all slow cores share it, without locks; a target that two note at once may be lost.
 * Of two sources in a line the one with fewer targets gives way, so forged sources, which try one
 * each, do not hide a scan. It starts zeroed. */
#pragma once

#include "base/hash.h"

enum {
	TP_SPREAD_PERIOD_MS = 5000,
	TP_SPREAD_LINES = 1 << 14,
	TP_SPREAD_WORDS = 3,
};

struct tp_spread_entry {
	uint32_t source;
	uint16_t period, count;
	uint64_t targets[TP_SPREAD_WORDS];
};

struct tp_spreads {
	_Alignas(64) struct tp_spread_entry lines[TP_SPREAD_LINES][2];
};

/* `source` and `target` are keyed hashes. */
static inline struct tp_spread_entry *tp_spreads_line(struct tp_spreads *spreads, uint64_t source)
{
	return spreads->lines[tp_hash_pick(source, TP_SPREAD_LINES)];
}

/* Notes an attempt. False means that the source is past the threshold, for the rest of the period.
 */
bool tp_spreads_admit(struct tp_spreads *spreads, uint64_t source, uint64_t target,
		      uint32_t threshold, uint64_t now_ms);
