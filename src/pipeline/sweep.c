#include "pipeline/sweep.h"

#include "pipeline/access/present.h"
#include "pipeline/lifecycle.h"

enum {
	SCANNED_PER_STEP = 512,
	HANDLED_PER_STEP = 64,
	/* A walk passes a quiescent state this often, so that it holds up no reuse of memory. */
	WALKED_PER_STEP = 256,
};

static void handle(struct tp_slow *core, tp_session_id id)
{
	const struct tp_sweep *sweep = &core->role.pipeline->sweep;
	const struct tp_session_filter *to_clear = sweep->to_clear;

	if (sweep->suspects && tp_session_has_lost_user(&core->role, id)) {
		tp_session_end(core, id, sweep->reason);
		core->sweep.ended++;
	} else if (sweep->suspects) {
		tp_session_recheck(core, id, sweep->reason);
	} else if (!to_clear) {
		tp_session_bring_up_to_date(core, id);
	} else if (tp_session_matches(core->role.pipeline, core->role.snapshot, id, to_clear)) {
		tp_session_end(core, id, TP_END_CLEARED);
		core->sweep.ended++;
	}
}

static bool concerns(const struct tp_sweep *sweep, tp_session_id id)
{
	return !sweep->suspects || sweep->suspects[id / 64] >> id % 64 & 1;
}

void tp_sweep_step(struct tp_slow *core)
{
	const struct tp_pipeline *pipeline = core->role.pipeline;
	const struct tp_table *table = &pipeline->table;
	tp_session_id last = RTE_MIN(core->sweep.cursor + SCANNED_PER_STEP, table->capacity);

	for (unsigned handled = 0; core->sweep.cursor < last && handled < HANDLED_PER_STEP;) {
		tp_session_id id = ++core->sweep.cursor;

		if (concerns(&pipeline->sweep, id) && tp_slow_keeps(core, id)) {
			handle(core, id);
			handled++;
		}
	}
	if (core->sweep.cursor == table->capacity) {
		core->sweep.cursor = 0;
		tp_publish(core->sweep.number, pipeline->sweep.number);
	}
}

static uint64_t run(struct tp_pipeline *pipeline, struct tp_patience patience)
{
	uint64_t ended = 0;

	tp_publish(pipeline->sweep.number, pipeline->sweep.number + 1);
	for (unsigned i = 0; i < pipeline->slow_count; i++) {
		struct tp_slow *core = pipeline->slow[i];

		while (tp_observe(core->sweep.number) != pipeline->sweep.number)
			patience.wait(patience.context);
		ended += core->sweep.ended;
		core->sweep.ended = 0;
	}
	return ended;
}

uint64_t tp_sweep(struct tp_pipeline *pipeline, const struct tp_session_filter *to_clear,
		  struct tp_patience patience)
{
	pipeline->sweep.to_clear = to_clear;
	pipeline->sweep.suspects = NULL;
	return run(pipeline, patience);
}

uint64_t tp_sweep_suspects(struct tp_pipeline *pipeline, const uint64_t *suspects,
			   enum tp_end_reason reason, struct tp_patience patience)
{
	pipeline->sweep.suspects = suspects;
	pipeline->sweep.reason = reason;
	return run(pipeline, patience);
}

tp_session_id tp_walk_sessions(struct tp_pipeline *pipeline, tp_session_id cursor,
			       tp_session_visitor *visit, void *context)
{
	const struct tp_table *table = &pipeline->table;

	rte_rcu_qsbr_thread_online(pipeline->readers, TP_HOUSEKEEPING_READER);
	while (cursor < table->capacity) {
		if (++cursor % WALKED_PER_STEP == 0)
			rte_rcu_qsbr_quiescent(pipeline->readers, TP_HOUSEKEEPING_READER);
		if (tp_observe(table->sessions[cursor].opened_ms) != 0 && !visit(cursor, context))
			break;
	}
	rte_rcu_qsbr_thread_offline(pipeline->readers, TP_HOUSEKEEPING_READER);
	return cursor < table->capacity ? cursor : 0;
}
