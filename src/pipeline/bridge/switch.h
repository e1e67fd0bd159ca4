/* The way of a frame from a bridge's routed interface to its members. Policies have had their say.
 */
#pragma once

#include "pipeline/express.h"

/* Takes a frame from the loop port. */
void tp_bridge_switch(struct tp_express *core, const struct tp_bridge *bridge,
		      struct rte_mbuf *mbuf);
