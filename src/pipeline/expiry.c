#include "pipeline/expiry.h"

#include "flow/ageing.h"
#include "pipeline/cluster/member.h"
#include "pipeline/lifecycle.h"
#include "pipeline/screen/syn_proxy.h"

enum {
	TIMERS_PER_STEP = TP_BURST, /* So that sessions can end as fast as they open. */
	AGED_PER_STEP = TP_BURST,
	SCANNED_PER_STEP = 4 * AGED_PER_STEP,
};

static bool check_timers(struct tp_slow *core)
{
	const struct tp_flow_config *flow = &core->role.snapshot->config->flow;

	for (unsigned i = 0; i < TIMERS_PER_STEP; i++) {
		tp_session_id id = tp_wheel_due(&core->keeper.wheel, core->role.now_ms);

		if (id == 0)
			return false;
		if (unlikely(core->follower) && tp_cluster_defers_timer(core, id))
			continue;

		bool is_waiting = tp_proxy_is_waiting(&core->keeper.table->sessions[id]);

		if (unlikely(is_waiting) && !tp_session_bring_up_to_date(core, id))
			continue;
		if (tp_keeper_check_timer(&core->keeper, id, flow, core->role.now_ms) ||
		    (unlikely(is_waiting) && !tp_proxy_keep_trying(core, id)))
			tp_session_end(core, id, TP_END_TIMEOUT);
	}
	return true;
}

/* The wheel has timers where whole timeouts put them, so a crowded table is gone through instead.
 * It goes on without a pause while that frees a fair number. */
static bool age_early(struct tp_slow *core)
{
	const struct tp_flow_config *flow = &core->role.snapshot->config->flow;
	const struct tp_table *table = core->keeper.table;
	unsigned crowding = tp_keeper_crowding(&core->keeper, flow), aged = 0;
	unsigned left = RTE_MIN(table->capacity, (uint32_t)SCANNED_PER_STEP);

	for (; crowding > 0 && left > 0 && aged < AGED_PER_STEP; left--) {
		tp_session_id id = core->ageing_cursor = core->ageing_cursor % table->capacity + 1;

		if (tp_slow_keeps(core, id) && !tp_cluster_spares(core, id) &&
		    tp_session_is_stale(table, id, flow, crowding, core->role.now_ms)) {
			tp_session_end(core, id, TP_END_AGED);
			crowding = tp_keeper_crowding(&core->keeper, flow);
			aged++;
		}
	}
	core->role.counters->sessions_aged += aged;
	return aged >= AGED_PER_STEP / 4;
}

bool tp_expire_sessions(struct tp_slow *core)
{
	return check_timers(core) || (!tp_is_standby(core->role.pipeline) && age_early(core));
}
