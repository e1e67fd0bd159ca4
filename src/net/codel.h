/* Keeps a queue's standing delay short by dropping early, with the control law of RFC 8289. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

enum {
	TP_CODEL_TARGET_MS = 10,
	TP_CODEL_INTERVAL_MS = 100,
	TP_CODEL_MEMORY = 16, /* Intervals for which the last rate of drops is remembered. */
};

/* It starts zeroed. */
struct tp_codel {
	uint64_t drop_at;
	uint32_t drops;
	bool is_late;
};

/* For the packet that is about to leave. `is_late` says that it has waited beyond the target, with
 * enough behind it to keep the link busy. `interval` is in the unit of `now`. */
static inline bool tp_codel_drops(struct tp_codel *codel, bool is_late, uint64_t now,
				  uint64_t interval)
{
	if (is_late && !codel->is_late) {
		codel->drops =
			now < codel->drop_at + TP_CODEL_MEMORY * interval ? codel->drops / 2 : 0;
		codel->drop_at = now + interval;
	}
	codel->is_late = is_late;
	if (!is_late || now < codel->drop_at)
		return false;
	codel->drop_at = now + (uint64_t)((double)interval / sqrt(++codel->drops));
	return true;
}
