/* What policies and NAT pools are used for. Express cores count only in wings, so the figures of
 * live sessions are added up here, when someone asks. */
#include "base/heap.h"
#include "pipeline/query/preview.h"
#include "pipeline/query/query.h"
#include "pipeline/query/views.h"

#include <stdlib.h>

struct policy_total {
	struct tp_policy_use use;
	uint64_t sessions;
};

struct tally {
	const struct tp_table *table;
	uint64_t now_ms;
	struct policy_total *policies;
	uint64_t *pool_sessions; /* By index plus one. */
};

static void add_use(struct tp_policy_use *total, uint64_t hits, uint64_t last_ms,
		    struct tp_traffic traffic)
{
	total->hits += hits;
	total->last_ms = RTE_MAX(total->last_ms, last_ms);
	total->traffic.packets += traffic.packets;
	total->traffic.bytes += traffic.bytes;
}

static bool add_to_policy(tp_session_id id, void *context)
{
	const struct tally *tally = context;
	struct policy_total *total = &tally->policies[tally->table->sessions[id].policy];

	add_use(&total->use, 0, tally->now_ms - tp_session_idle_ms(tally->table, id, tally->now_ms),
		tp_session_traffic(tally->table, id));
	total->sessions++;
	return true;
}

static json_t *policy_view(const struct tp_pipeline *pipeline, const char *viewer, uint32_t index,
			   const struct policy_total *total)
{
	const struct tp_policy_config *policy = tp_snapshot_policy(pipeline->snapshot, index);
	/* A session that ends between the two counts is missed, with what it still owes. */
	struct tp_traffic traffic =
		(int64_t)total->use.traffic.bytes < 0 ? (struct tp_traffic){0} : total->use.traffic;

	return json_pack("{s:s, s:s, s:b, s:o, s:o, s:o, s:o, s:o}", "name",
			 tp_name_for(viewer, policy->rule.name), "action",
			 tp_action_name(policy->action), "disabled", policy->rule.disabled, "hits",
			 tp_count_view(total->use.hits), "last-hit",
			 tp_time_view(pipeline, total->use.last_ms), "sessions",
			 tp_count_view(total->sessions), "packets", tp_count_view(traffic.packets),
			 "bytes", tp_count_view(traffic.bytes));
}

json_t *tp_query_policies(struct tp_daemon *daemon, struct tp_params *params)
{
	if (!tp_params_done(params))
		return NULL;

	struct tp_pipeline *pipeline = daemon->pipeline;
	uint32_t count = (uint32_t)pipeline->snapshot->config->policy_count + 1;
	struct tally tally = {&pipeline->table, tp_clock_ms(daemon->clock),
			      .policies = tp_allocate(count, sizeof(struct policy_total))};
	json_t *policies = json_array();

	for (unsigned core = 0; core < pipeline->slow_count; core++) {
		for (uint32_t i = 0; i < count; i++) {
			struct tp_policy_use use =
				*tp_slow_policy_use(pipeline->slow[core], pipeline->snapshot, i);

			add_use(&tally.policies[i].use, use.hits, use.last_ms, use.traffic);
		}
	}
	tp_walk_sessions(pipeline, 0, add_to_policy, &tally);
	for (uint32_t i = 0; i < count; i++)
		if (tp_is_seen_by(params->viewer,
				  tp_snapshot_policy(pipeline->snapshot, i)->rule.name))
			json_array_append_new(policies, policy_view(pipeline, params->viewer, i,
								    &tally.policies[i]));
	free(tally.policies);
	return json_pack("{s:o}", "policies", policies);
}

json_t *tp_query_shadowed(struct tp_daemon *daemon, struct tp_params *params)
{
	if (!tp_params_done(params))
		return NULL;
	return json_pack("{s:o}", "shadowed",
			 tp_preview_shadowed(daemon->pipeline->snapshot, params->viewer));
}

static bool add_to_pools(tp_session_id id, void *context)
{
	const struct tally *tally = context;
	const struct tp_session *session = &tally->table->sessions[id];

	tally->pool_sessions[session->source_pool]++;
	tally->pool_sessions[session->destination_pool] +=
		session->destination_pool != session->source_pool;
	return true;
}

static json_t *pool_view(const struct tp_nat *nat, const char *viewer, size_t index,
			 uint64_t sessions)
{
	const struct tp_pool_config *pool = &nat->config->pools[index];
	json_t *addresses = json_array();

	for (enum tp_family family = 0; family < TP_FAMILIES; family++) {
		for (size_t i = 0; i < pool->addresses.of[family].count; i++) {
			const struct tp_range *range = &pool->addresses.of[family].ranges[i];
			struct tp_address_text first =
				tp_address_text((struct tp_address){range->first, family});
			struct tp_address_text last =
				tp_address_text((struct tp_address){range->last, family});

			json_array_append_new(
				addresses, range->first == range->last
						   ? json_string(first.text)
						   : json_sprintf("%s-%s", first.text, last.text));
		}
	}
	return json_pack("{s:s, s:o, s:o, s:o, s:o}", "name", tp_name_for(viewer, pool->name),
			 "addresses", addresses, "address-count",
			 tp_count_view((uint64_t)nat->pools[index][TP_IPV4].size +
				       nat->pools[index][TP_IPV6].size),
			 "port-range",
			 pool->port_translation
				 ? json_sprintf("%u-%u", pool->first_port, pool->last_port)
				 : json_null(),
			 "sessions", tp_count_view(sessions));
}

json_t *tp_query_pools(struct tp_daemon *daemon, struct tp_params *params)
{
	if (!tp_params_done(params))
		return NULL;

	const struct tp_nat *nat = &daemon->pipeline->snapshot->nat;
	struct tally tally = {&daemon->pipeline->table,
			      .pool_sessions =
				      tp_allocate(nat->config->pool_count + 1, sizeof(uint64_t))};
	json_t *pools = json_array();

	if (nat->config->pool_count > 0)
		tp_walk_sessions(daemon->pipeline, 0, add_to_pools, &tally);
	for (size_t i = 0; i < nat->config->pool_count; i++)
		if (tp_is_seen_by(params->viewer, nat->config->pools[i].name))
			json_array_append_new(pools, pool_view(nat, params->viewer, i,
							       tally.pool_sessions[i + 1]));
	free(tally.pool_sessions);
	return json_pack("{s:o}", "pools", pools);
}
