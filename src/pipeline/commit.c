#include "pipeline/commit.h"

#include "pipeline/access/present.h"
#include "pipeline/inspection/inspection.h"
#include "pipeline/routing/routing.h"
#include "pipeline/shaping/shaper.h"
#include "pipeline/tenants.h"
#include "pipeline/tunnel/keeper.h"

void tp_wait_for_readers(struct tp_pipeline *pipeline, struct tp_patience patience)
{
	uint64_t token = rte_rcu_qsbr_start(pipeline->readers);

	while (!rte_rcu_qsbr_check(pipeline->readers, token, false))
		patience.wait(patience.context);
}

static bool has_room_for_sessions(struct tp_pipeline *pipeline, const struct tp_snapshot *snapshot,
				  struct tp_patience patience)
{
	struct tp_table *table = &pipeline->table;

	if (snapshot->config->bridge_count > 0 && !tp_table_enable_headers(table))
		return false;
	if (!snapshot->has_ipv6 || table->wings6)
		return true;
	if (!tp_table_enable_ipv6(table))
		return false;
	tp_wait_for_readers(pipeline, patience);
	return true;
}

struct tp_snapshot *tp_commit_prepare(struct tp_pipeline *pipeline, const struct tp_config *config,
				      struct tp_patience patience, struct tp_error *error)
{
	struct tp_snapshot *snapshot = tp_snapshot_build(
		config, pipeline->snapshot, &pipeline->hardware, pipeline->neighbors, error);

	if (snapshot)
		tp_present_prepare(pipeline, snapshot);
	if (snapshot && !(tp_screen_state_prepare(pipeline, snapshot, error) &&
			  tp_inspection_prepare(pipeline, snapshot, error) &&
			  tp_shaping_prepare(pipeline, snapshot, error) &&
			  tp_tunnels_prepare(pipeline, snapshot, error))) {
		tp_snapshot_free(snapshot, pipeline->neighbors);
		return NULL;
	}
	if (!snapshot || has_room_for_sessions(pipeline, snapshot, patience))
		return snapshot;
	tp_snapshot_free(snapshot, pipeline->neighbors);
	tp_fail(error, "no memory for the IPv6 addresses or frame headers of %u sessions",
		pipeline->table.capacity);
	return NULL;
}

static void zero_interface_counters(struct tp_pipeline *pipeline, unsigned id)
{
	for (unsigned i = 0; i < pipeline->express_count; i++)
		pipeline->express[i]->role.counters->interfaces[id] =
			(struct tp_interface_counters){0};
	for (unsigned i = 0; i < pipeline->slow_count; i++)
		pipeline->slow[i]->role.counters->interfaces[id] =
			(struct tp_interface_counters){0};
}

/* No core counts under an identifier that the current snapshot does not use. */
static void zero_new_counters(struct tp_pipeline *pipeline, const struct tp_snapshot *snapshot)
{
	const struct tp_numbering *interfaces = &snapshot->interface_numbers,
				  *policies = &snapshot->policy_numbers;

	for (size_t i = 0; i < interfaces->count; i++)
		if (interfaces->ancestors[i] == TP_NO_ANCESTOR)
			zero_interface_counters(pipeline, interfaces->ids[i]);
	for (uint32_t i = 0; i < policies->count; i++)
		for (unsigned core = 0;
		     policies->ancestors[i] == TP_NO_ANCESTOR && core < pipeline->slow_count;
		     core++)
			*tp_slow_policy_use(pipeline->slow[core], snapshot, i) =
				(struct tp_policy_use){0};
}

/* What was learned on one link says nothing about another. */
static void forget_moved_neighbors(struct tp_pipeline *pipeline, const struct tp_snapshot *snapshot)
{
	bool moved[TP_INTERFACE_IDS];

	for (unsigned id = 0; id < TP_INTERFACE_IDS; id++) {
		const struct tp_interface *before = &snapshot->previous->interfaces[id],
					  *now = &snapshot->interfaces[id];

		moved[id] = before->config && (!now->config || before->port != now->port ||
					       before->vlan != now->vlan ||
					       before->config->kind != now->config->kind);
	}
	tp_neighbors_forget(pipeline->neighbors, moved);
}

uint64_t tp_commit_activate(struct tp_pipeline *pipeline, struct tp_snapshot *snapshot,
			    struct tp_patience patience)
{
	struct tp_snapshot *previous = pipeline->snapshot;

	zero_new_counters(pipeline, snapshot);
	tp_tenants_welcome(pipeline, snapshot);
	tp_shaping_welcome(pipeline, snapshot);
	tp_schedules_look(snapshot, pipeline->calendar_s);
	tp_snapshot_set_neighbors(snapshot, pipeline->neighbors);
	tp_publish(pipeline->snapshot, snapshot);
	tp_tunnels_follow(pipeline);
	tp_wait_for_readers(pipeline, patience);
	forget_moved_neighbors(pipeline, snapshot);

	uint64_t ended = tp_sweep(pipeline, NULL, patience);

	tp_wait_for_readers(pipeline, patience);
	snapshot->previous = NULL;
	tp_routing_prune(pipeline, previous);
	tp_snapshot_free(previous, pipeline->neighbors);
	return ended;
}
