/* Early ageing. Above flow.early-ageing, timeouts shrink evenly with the room that is left. In a
 * full table a session that never got going has 2 s, and any other a tenth of its timeout. */
#pragma once

#include "flow/keeper.h"

enum {
	TP_FULLY_CROWDED = 1024
};

/* 0 up to the configured share of the table, rising to TP_FULLY_CROWDED. */
unsigned tp_keeper_crowding(const struct tp_keeper *keeper, const struct tp_flow_config *flow);
bool tp_session_is_stale(const struct tp_table *table, tp_session_id id,
			 const struct tp_flow_config *flow, unsigned crowding, uint64_t now_ms);
