#include "pipeline/pipeline.h"

#include "base/heap.h"
#include "pipeline/access/present.h"
#include "pipeline/cluster/ferry.h"
#include "pipeline/cluster/member.h"
#include "pipeline/express.h"
#include "pipeline/host/state.h"
#include "pipeline/inspection/inspection.h"
#include "pipeline/lifecycle.h"
#include "pipeline/routing/routing.h"
#include "pipeline/screen/alarm.h"
#include "pipeline/shaping/mark.h"
#include "pipeline/shaping/shaper.h"
#include "pipeline/shields.h"
#include "pipeline/slow.h"
#include "pipeline/tenants.h"
#include "pipeline/tunnel/keeper.h"

#include <stdlib.h>

/* For the neighbour index, DPDK's own tables, and what drivers allocate. */
static const size_t fixed_heap_size = 48 << 20;

unsigned tp_pipeline_buffer_count(const struct tp_core_plan *plan)
{
	unsigned per_express = plan->slow_count * TP_RETURN_RING + TP_WAITING_ROOM +
			       TP_REASSEMBLY_BUFFERS + TP_LOOP_ROOM + TP_ESP_ROOM +
			       (plan->express_count -
				1) * (TP_HANDOVER_RING + tp_shaper_ring_size(plan->express_count)) +
			       TP_SCHEDULER_ROOM + TP_BURST;

	return plan->express_count * per_express + TP_FERRY_ROOM +
	       plan->count * 2 * RTE_MEMPOOL_CACHE_MAX_SIZE;
}

size_t tp_pipeline_heap_size(const struct tp_core_plan *plan, uint32_t max_sessions)
{
	size_t ring_slots = (size_t)plan->express_count *
			    (plan->slow_count * 3 * TP_RETURN_RING +
			     plan->express_count * 2 * (TP_HANDOVER_RING + TP_SHAPER_RING));

	return fixed_heap_size + ring_slots * sizeof(void *) + tp_table_heap_size(max_sessions);
}

void tp_role_equip(struct tp_role *role)
{
	role->recorder = tp_recorder_create();
	role->tenant_drops = tp_allocate(TP_TENANT_IDS, sizeof(*role->tenant_drops));
}

void tp_role_clear(struct tp_role *role)
{
	free(role->recorder);
	free(role->tenant_drops);
}

static void create_readers(struct tp_pipeline *pipeline)
{
	pipeline->readers = tp_allocate_lines(rte_rcu_qsbr_get_memsize(TP_READERS));
	rte_rcu_qsbr_init(pipeline->readers, TP_READERS);
	rte_rcu_qsbr_thread_register(pipeline->readers, TP_HOUSEKEEPING_READER);
}

static bool create_roles(struct tp_pipeline *pipeline, const struct tp_pipeline_needs *needs)
{
	for (unsigned core = 0; core < needs->plan->count; core++) {
		struct tp_role role = {pipeline, pipeline->snapshot, &needs->counters[core],
				       .core = core};

		if (needs->plan->cores[core].express) {
			role.index = pipeline->express_count++;
			pipeline->express[role.index] = tp_express_create(role, needs->plan);
			if (!pipeline->express[role.index])
				return false;
		}
		if (needs->plan->cores[core].slow) {
			role.index = pipeline->slow_count++;
			pipeline->slow[role.index] =
				tp_slow_create(role, needs->plan->cores[core].node);
			if (!pipeline->slow[role.index])
				return false;
		}
	}
	for (unsigned i = 0; i < pipeline->slow_count; i++)
		tp_slow_connect(pipeline->slow[i]);
	return true;
}

static bool assemble(struct tp_pipeline *pipeline, const struct tp_pipeline_needs *needs,
		     struct tp_error *error)
{
	struct tp_hash_secret secret = tp_hash_secret_from(needs->seed);
	uint32_t max_sessions = needs->config->dataplane.max_sessions;

	create_readers(pipeline);
	pipeline->neighbors =
		tp_neighbors_create(needs->plan->slow_count + 1, &secret, needs->ignore_links);
	if (!pipeline->neighbors || !tp_tickets_register() || !tp_marks_register())
		return tp_fail(error, "out of memory");

	pipeline->routing = tp_routing_create(pipeline->neighbors);
	pipeline->tenants = tp_allocate_lines(TP_TENANT_IDS * sizeof(*pipeline->tenants));
	pipeline->hardware =
		(struct tp_hardware){needs->config, needs->port_macs, needs->ignore_links,
				     tp_routing_reach(pipeline->routing), secret};
	pipeline->snapshot = tp_snapshot_build(needs->config, NULL, &pipeline->hardware,
					       pipeline->neighbors, error);
	if (!pipeline->snapshot)
		return false;
	tp_snapshot_set_neighbors(pipeline->snapshot, pipeline->neighbors);
	if (!tp_table_init(&pipeline->table, max_sessions, &secret, tp_cores_nodes(needs->plan)) ||
	    (pipeline->snapshot->has_ipv6 && !tp_table_enable_ipv6(&pipeline->table)) ||
	    (needs->config->bridge_count > 0 && !tp_table_enable_headers(&pipeline->table)))
		return tp_fail(error, "dataplane.max-sessions: no memory for %u sessions",
			       max_sessions);
	pipeline->screens.cookie_key = needs->cookie_key;
	pipeline->screens.core_count = needs->plan->count;
	if (!tp_screen_state_prepare(pipeline, pipeline->snapshot, error))
		return false;
	if (!create_roles(pipeline, needs))
		return tp_fail(error, "no memory for the cores and their rings");
	if (needs->config->cluster.self && !tp_cluster_enrol(pipeline))
		return tp_fail(error, "cluster: no memory to follow %u sessions", max_sessions);
	pipeline->inspection.folder = needs->folder;
	pipeline->inspection.cache_folder = needs->cache_folder;
	tp_present_prepare(pipeline, pipeline->snapshot);
	if (!tp_inspection_prepare(pipeline, pipeline->snapshot, error) ||
	    !tp_shaping_prepare(pipeline, pipeline->snapshot, error) ||
	    !tp_tunnels_prepare(pipeline, pipeline->snapshot, error))
		return false;
	tp_tunnels_follow(pipeline);
	return true;
}

struct tp_pipeline *tp_pipeline_create(const struct tp_pipeline_needs *needs,
				       struct tp_error *error)
{
	struct tp_pipeline *pipeline = tp_allocate_lines(sizeof(*pipeline));

	pipeline->buffers = needs->buffers;
	pipeline->outlets = needs->outlets;
	pipeline->ignore_checksums = needs->ignore_checksums;
	if (assemble(pipeline, needs, error))
		return pipeline;
	tp_pipeline_destroy(pipeline);
	return NULL;
}

void tp_pipeline_destroy(struct tp_pipeline *pipeline)
{
	if (!pipeline)
		return;
	tp_tunnels_stop(pipeline);
	tp_inspection_clear(pipeline);
	tp_cluster_clear(pipeline);
	tp_host_state_clear(pipeline);
	for (unsigned i = 0; i < pipeline->slow_count; i++)
		tp_slow_destroy(pipeline->slow[i]);
	for (unsigned i = 0; i < pipeline->express_count; i++)
		tp_express_destroy(pipeline->express[i]);
	tp_shields_free(pipeline->shields);
	tp_snapshot_free(pipeline->snapshot, pipeline->neighbors);
	tp_routing_destroy(pipeline->routing);
	free(pipeline->tenants);
	tp_people_free(pipeline->people);
	tp_neighbors_destroy(pipeline->neighbors);
	tp_screen_state_clear(pipeline);
	tp_table_clear(&pipeline->table);
	free(pipeline->readers);
	free(pipeline);
}

void tp_pipeline_settle(struct tp_pipeline *pipeline, uint64_t now_ms)
{
	for (bool busy = true; busy;) {
		busy = false;
		for (unsigned i = 0; i < pipeline->slow_count; i++)
			busy |= tp_slow_turn(pipeline->slow[i], now_ms, true);
		for (unsigned i = 0; i < pipeline->express_count; i++)
			busy |= tp_express_turn(pipeline->express[i], now_ms);
	}
}

void tp_pipeline_end_sessions(struct tp_pipeline *pipeline)
{
	const struct tp_table *table = &pipeline->table;

	for (tp_session_id id = 1; id <= table->capacity; id++)
		if (table->sessions[id].opened_ms != 0)
			tp_session_end(pipeline->slow[table->wings[tp_wing_of(id, TP_TO_SERVER)]
							      .slow_core],
				       id, TP_END_SHUTDOWN);
	tp_alarms_flush(&pipeline->slow[0]->role);
}
