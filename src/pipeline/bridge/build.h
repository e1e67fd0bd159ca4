/* The bridges of a snapshot whose interfaces have been built. Each keeps the stations that it knew
 * in the previous one. */
#pragma once

#include "pipeline/snapshot.h"

/* False means that the next hops do not fit. Clear them in either case. */
bool tp_bridges_build(struct tp_snapshot *snapshot, const struct tp_hardware *hardware,
		      struct tp_neighbors *neighbors);
void tp_bridges_clear(struct tp_snapshot *snapshot, struct tp_neighbors *neighbors);
