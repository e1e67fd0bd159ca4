/* Holds back what leaves by shaped interfaces, between an express core's outbox and the port.
 *
 * Ownership: each such interface has one express core, whose scheduler has all of its queues and
 * meters. Other cores pass their packets to that one through a ring each, so rates hold across
 * cores, a flow keeps its order, and nothing is locked. */
#pragma once

#include "net/scheduler.h"
#include "pipeline/express.h"

enum {
	TP_SHAPER_RING = 1024, /* At most. */
};

/* A core's rings together stay at about twice that, as they hold on to buffers. */
static inline unsigned tp_shaper_ring_size(unsigned express_count)
{
	return RTE_MAX(2 * TP_SHAPER_RING / rte_align32pow2(RTE_MAX(express_count, 2U)),
		       2U * TP_BURST);
}

struct tp_shaped_use {
	struct tp_traffic sent;
	uint64_t dropped;
};

/* For housekeeping. */

/* Before a snapshot is published: makes all that its treatments need. A replay shapes nothing. */
bool tp_shaping_prepare(struct tp_pipeline *pipeline, struct tp_snapshot *snapshot,
			struct tp_error *error);
/* Zeroes the counts of its new interfaces and policies. */
void tp_shaping_welcome(struct tp_pipeline *pipeline, const struct tp_snapshot *snapshot);
/* `shaper` may be NULL. */
void tp_shaper_destroy(struct tp_shaper *shaper);
/* Of all cores together. */
struct tp_shaped_use tp_shaped_use_of_link(const struct tp_pipeline *pipeline,
					   unsigned interface_id);
struct tp_shaped_use tp_shaped_use_of_class(const struct tp_pipeline *pipeline, uint32_t class);

/* For an express core. */

/* Takes those of a port's outgoing frames that must queue. Returns how many it has left. */
unsigned tp_shaper_take(struct tp_express *core, unsigned port, struct rte_mbuf **mbufs,
			unsigned count);
/* Transmits what is due. Returns whether there was anything to do. */
bool tp_shaper_turn(struct tp_express *core);
