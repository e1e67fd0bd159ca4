/* One slow core's sessions, from taking an identifier to giving it back: when they are express,
 * when they time out, and when their memory may be used again.
 *
 * Ownership: only that core calls these. Start one zeroed but for `table` and `readers`. */
#pragma once

#include "config/model.h"
#include "flow/table.h"
#include "flow/wheel.h"

#include <rte_rcu_qsbr.h>

enum {
	TP_KEEPER_STOCK = 32
};

struct tp_keeper {
	struct tp_table *table;
	struct rte_rcu_qsbr *readers;
	unsigned stock_used, stock_count;
	tp_session_id stock[TP_KEEPER_STOCK];
	/* Lists of ended sessions: those whose grace period has yet to begin, and those in theirs.
	 */
	tp_session_id ended, in_grace;
	uint32_t ended_count; /* In both. */
	uint64_t grace_token;
	struct tp_wheel wheel;
};

/* A zeroed session that is in no table, or 0 if max-sessions are in use. */
tp_session_id tp_keeper_take(struct tp_keeper *keeper);
/* For a session that never became live. Its wings must be out of the table. */
void tp_keeper_abandon(struct tp_keeper *keeper, tp_session_id id);
/* Makes a session live, once both wings are in the table. */
void tp_keeper_start(struct tp_keeper *keeper, tp_session_id id, const struct tp_flow_config *flow,
		     uint64_t now_ms);
/* These two act on a change of a session's holds or checks, and of its timeout. */
void tp_session_set_flags(const struct tp_session *session, struct tp_wing wings[TP_DIRECTIONS]);
void tp_keeper_retime(struct tp_keeper *keeper, tp_session_id id, const struct tp_flow_config *flow,
		      uint64_t seen_ms);
/* Has the session come due by this time, whatever its timeout. */
void tp_keeper_remind(struct tp_keeper *keeper, tp_session_id id, uint64_t due_ms);
/* Takes a session out of the table. It can still be read until the next tp_keeper_recycle. */
void tp_keeper_end(struct tp_keeper *keeper, tp_session_id id);

/* For a session that the wheel has due. True means that it is to end; otherwise its timer is set.
 */
bool tp_keeper_check_timer(struct tp_keeper *keeper, tp_session_id id,
			   const struct tp_flow_config *flow, uint64_t now_ms);
/* One bounded step of giving identifiers back. True while more are on their way. */
bool tp_keeper_recycle(struct tp_keeper *keeper);

/* Any reader may call these. */
uint32_t tp_session_timeout_s(const struct tp_table *table, tp_session_id id,
			      const struct tp_flow_config *flow);
uint32_t tp_session_idle_ms(const struct tp_table *table, tp_session_id id, uint64_t now_ms);
uint32_t tp_wing_idle_ms(const struct tp_wing *wing, uint64_t now_ms);
