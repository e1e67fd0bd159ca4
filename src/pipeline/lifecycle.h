/* Opens, changes and ends sessions: the one place that knows everything a session holds on to. */
#pragma once

#include "pipeline/decide.h"
#include "pipeline/slow.h"

/* For a permitted flow. */
enum tp_drop tp_session_open(struct tp_slow *core, const struct tp_packet *first, uint64_t hash,
			     const struct tp_decision *decision, tp_session_id *id)
	__attribute__((nonnull));

/* A session that another process has opened. */
struct tp_adoptee {
	struct tp_tuple request;
	bool is_inspected;
	tp_inspector_set satisfied; /* Those that have seen enough of it. */
	uint16_t application;
};

/* The decision has a precedent, which it keeps to. The session is neither counted for its policy
 * nor logged, and the caller gives it its state. 0 means that it clashes, or finds no room. */
tp_session_id tp_session_adopt(struct tp_slow *core, const struct tp_adoptee *adoptee,
			       struct tp_decision *decision);

void tp_session_end(struct tp_slow *core, tp_session_id id, enum tp_end_reason reason);

/* For when its next hop fails it. Or else a scan would fill the table of next hops. */
void tp_session_end_if_unused(struct tp_slow *core, tp_session_id id);

/* Decides on a session afresh. False means that this has ended it, for `reason`. But for a
 * commit, one that has lost its route or its tunnel waits for another. */
bool tp_session_recheck(struct tp_slow *core, tp_session_id id, enum tp_end_reason reason);

/* Counts and logs an up-to-date session under the policy that its application has turned out to be
 * denied by. The caller sees to it that no more of its packets pass. */
void tp_session_deny(struct tp_slow *core, tp_session_id id, const struct tp_decision *decision);

/* Makes a session obey the core's snapshot. False means that this has ended it. */
static inline bool tp_session_bring_up_to_date(struct tp_slow *core, tp_session_id id)
{
	return likely(core->role.pipeline->table.sessions[id].epoch ==
		      core->role.snapshot->epoch) ||
	       tp_session_recheck(core, id, TP_END_COMMIT);
}
