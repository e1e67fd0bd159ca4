/* Lets a connection that another member has forwarded find its window again. */
#pragma once

#include "pipeline/slow.h"

/* For a segment that tracking cannot place, on a member of a cluster. */
enum tp_relearning tp_recover_window(struct tp_slow *core, const struct tp_packet *packet,
				     tp_wing_id wing);
/* Makes such a segment one that carries nothing, and that its receiver must answer. */
void tp_turn_into_window_probe(struct tp_packet *packet);
