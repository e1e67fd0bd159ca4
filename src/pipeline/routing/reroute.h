/* Finds the sessions that a change of routes concerns. Housekeeping does the looking, so the packet
 * cores spend time only on those that have to move. */
#pragma once

#include "pipeline/sweep.h"

enum {
	TP_STIRRED_CELLS = 1 << 16
};

/* Roughly which addresses have had a change of route: never too few. It starts zeroed. */
struct tp_stirred {
	bool is_everything[TP_FAMILIES];
	uint64_t cells[TP_STIRRED_CELLS / 64];
};

void tp_stirred_add(struct tp_stirred *stirred, struct tp_prefix prefix);

void tp_reroute_sessions(struct tp_pipeline *pipeline, const struct tp_stirred *stirred,
			 struct tp_patience patience);
