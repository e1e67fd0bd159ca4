/* The loop port, which has no device: what an express core sends there, it takes up again in its
 * next turn. A frame's tag names the interface that it is for.
 *
 * So a packet that crosses a link is received anew at the other end, and has a session on either
 * side. One that leaves a bridge's routed interface is switched to a member. */
#pragma once

#include "pipeline/express.h"

/* Gives those interfaces their slots and MAC addresses. A frame that is on its way during a commit
 * never finds another interface in its slot. */
void tp_loop_connect(struct tp_snapshot *snapshot, const struct tp_hardware *hardware);

/* Takes as many as fit, and returns how many. */
unsigned tp_loop_send(struct tp_express *core, struct rte_mbuf **mbufs, unsigned count);
void tp_loop_collect(struct tp_express *core);
