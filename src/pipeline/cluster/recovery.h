/* Lets a connection that another member has forwarded find its window again. */
#pragma once

#include "pipeline/cluster/follower.h"

/* For a segment that tracking cannot place, on a member of a cluster. */
enum tp_relearning tp_recover_window(struct tp_slow *core, const struct tp_packet *packet,
				     tp_wing_id wing);
/* Makes such a segment one that carries nothing, and that its receiver must answer. */
void tp_turn_into_window_probe(struct tp_packet *packet);

/* While a probe is out, the segment that it stands for can wait. Lost, it would cost its sender a
 * retransmission timeout, which is long if the takeover has already made that back off. */

/* Takes the segment, and gives `probe` a copy of its headers. False if it cannot wait. */
bool tp_detain(struct tp_slow *core, const struct tp_packet *packet, tp_wing_id wing,
	       struct tp_packet *probe);
/* Moves out those that the window now admits, and those that have waited enough, in their order. */
unsigned tp_take_detained(struct tp_slow *core, struct rte_mbuf *out[TP_MOST_DETAINED]);
