/* An express core's dealings with the packets that it cannot forward at once.
 *
 * Invariant: a flow's packets leave in the order in which they came. They are counted, by hash
 * slot, while they are away, and a wing with packets away is marked unsettled. Later packets follow
 * the same way until the count is zero. A busy flow would follow for ever, so a packet that could
 * take a better way waits, for a moment, until those before it are back. */
#pragma once

#include "pipeline/express.h"

bool tp_detour_init(struct tp_express *core, const struct tp_core_plan *plan);
void tp_detour_clear(struct tp_express *core);

static inline unsigned tp_detour_slot(uint64_t hash)
{
	return (hash >> 16) % TP_AWAY_SLOTS;
}

static inline void tp_detour_prefetch(const struct tp_express *core, uint64_t hash,
				      unsigned slow_core)
{
	rte_prefetch0(&core->links[slow_core].slots[tp_detour_slot(hash)]);
}

/* Marks a wing as settled on this core, if it can be this core's and surely has no packets away. */
bool tp_detour_settle(struct tp_express *core, struct tp_wing *wing, uint64_t hash);

/* Takes a packet that has a ticket, and lies among its buffer's findings. `wing` is what the table
 * has for it, or 0. */
void tp_detour(struct tp_express *core, const struct tp_packet *packet, uint64_t hash,
	       tp_wing_id wing);
/* Puts what tp_detour has gathered into the rings. */
void tp_detour_flush(struct tp_express *core);
/* Deals with what has come back, been handed over or waited enough. False if there was nothing. */
bool tp_detour_collect(struct tp_express *core);
