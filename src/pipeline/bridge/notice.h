/* After a takeover, switches still send a bridge's frames to the old master. A frame from each
 * station, sent where its frames would leave, turns them round. */
#pragma once

#include "pipeline/slow.h"

/* One bounded step through the stations of all bridges. `place` starts at 0. False at the end. */
bool tp_bridge_give_notice(struct tp_slow *core, size_t *place);
