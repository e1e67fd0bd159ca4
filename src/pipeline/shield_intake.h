/* Brings what a port's XDP shield has done into an express core: its counts become the core's, its
 * samples go to the recorder, and its copies of ARP and ND are received like any frame. So nothing
 * that reads counters or drops need know of shields. */
#pragma once

#include "pipeline/pipeline.h"
#include "runtime/shield/shield.h"

void tp_shield_count(struct tp_shield *shield, const struct tp_role *role);
/* Returns how many frames it put in `mbufs`, which has room for TP_BURST. Sets `is_behind` if more
 * may wait, and otherwise leaves it alone. */
unsigned tp_shield_receive(struct tp_shield *shield, const struct tp_role *role, unsigned port,
			   struct rte_mbuf **mbufs, bool *is_behind);
