/* A slow core. It takes packets from every express core, opens sessions, tracks what the express
 * path cannot, answers for the firewall itself, and ends the sessions that it opened.
 *
 * Only that core calls tp_slow_turn. Housekeeping calls the others, while no core runs. */
#pragma once

#include "flow/keeper.h"
#include "inspect/stream.h"
#include "net/hold.h"
#include "pipeline/express.h"
#include "pipeline/links/moves.h"

/* What one slow core has counted for a policy. Traffic is added when a session leaves the policy;
 * to a reader's sum belongs that of the sessions which are live. */
struct tp_policy_use {
	uint64_t hits; /* First packets that it decided on. */
	uint64_t last_ms;
	struct tp_traffic traffic;
};

/* This core's side of its rings with one express core. */
struct tp_slow_link {
	struct tp_rings rings;
	struct tp_batch returning;
};

struct tp_slow {
	struct tp_role role;
	unsigned holder; /* Of references to next hops. */
	bool has_timers_due; /* Left over from the last turn. */
	bool has_learned; /* A neighbour has spoken in this turn. */
	tp_session_id ageing_cursor;
	size_t alarm_cursor;
	uint64_t error_credit, error_credit_ms; /* For ICMP errors. */
	/* Housekeeping reads and resets `ended` once `number` has caught up with the pipeline's. */
	struct {
		tp_session_id cursor;
		unsigned number;
		uint64_t ended;
	} sweep;
	struct tp_policy_use *policy_uses; /* By policy identifier. */
	struct tp_follower *follower; /* NULL without a cluster. */
	struct tp_slow_link links[TP_MAX_CORES];
	struct tp_keeper keeper;
	struct tp_hold_queue hold;
	struct tp_budget budget;
	struct tp_moves moves;
	struct tp_interface guise; /* Of the member that the packet in hand leaves by. */
	/* For inspection: a payload that lies in several buffers, and one with its context. */
	uint8_t payload[UINT16_MAX], glimpse[UINT16_MAX + 2 * TP_STREAM_CONTEXT];
};

/* NULL means out of memory. */
struct tp_slow *tp_slow_create(struct tp_role role, unsigned node);
/* Once all express cores exist. */
void tp_slow_connect(struct tp_slow *core);
void tp_slow_destroy(struct tp_slow *core);

/* Serves all packets of known sessions, one burst of new flows if `take_new`, and some timers.
 * Returns whether there was anything to do. */
bool tp_slow_turn(struct tp_slow *core, uint64_t now_ms, bool take_new);

/* Whether a session is live, and this core's. */
static inline bool tp_slow_keeps(const struct tp_slow *core, tp_session_id id)
{
	const struct tp_table *table = core->keeper.table;

	return tp_observe(table->sessions[id].opened_ms) != 0 &&
	       table->wings[tp_wing_of(id, TP_TO_SERVER)].slow_core == core->role.index;
}

/* `index` is the policy's in this snapshot. */
static inline struct tp_policy_use *
tp_slow_policy_use(const struct tp_slow *core, const struct tp_snapshot *snapshot, uint32_t index)
{
	return &core->policy_uses[snapshot->policy_numbers.ids[index]];
}
