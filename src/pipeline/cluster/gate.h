/* The ports of a member that is not the master. Only the master may be seen with the shared MAC
 * addresses, since switches send their traffic to wherever they last saw them. */
#pragma once

#include "pipeline/pipeline.h"

/* For a standby's frames. It keeps those that it needs as a host on its links, passes those that
 * are routed to it on to the master, and drops the rest. Returns how many it has kept. */
unsigned tp_gate_admit(const struct tp_role *role, unsigned port, struct rte_mbuf **mbufs,
		       unsigned count);
/* Gives frames that are about to leave this member's own address. */
void tp_gate_sign(const struct tp_pipeline *pipeline, unsigned port, struct rte_mbuf **mbufs,
		  unsigned count);
