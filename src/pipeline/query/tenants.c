/* The counters and quotas of tenants. */
#include "pipeline/tenants.h"

#include "base/heap.h"
#include "pipeline/query/query.h"
#include "pipeline/query/views.h"

#include <stdlib.h>

struct use {
	uint64_t interfaces, received, sent;
};

/* On the heap, by the tenants' indices. */
static struct use *add_up_interfaces(const struct tp_daemon *daemon)
{
	const struct tp_snapshot *snapshot = daemon->pipeline->snapshot;
	const struct tp_config *config = snapshot->config;
	const struct tp_counters *counters = tp_shared_counters(daemon->shared);
	struct use *uses = tp_allocate(config->tenant_count + 1, sizeof(*uses));

	for (size_t i = 0; i < config->interface_count; i++) {
		const struct tp_interface *interface = tp_snapshot_interface(snapshot, i);

		if (!interface->zone->tenant)
			continue;

		struct use *use = &uses[interface->zone->tenant - config->tenants];

		use->interfaces++;
		for (unsigned core = 0; core < daemon->plan.count; core++) {
			const struct tp_interface_counters *own =
				&counters->cores[core].interfaces[interface->id];

			use->received += tp_load(own->received.packets);
			use->sent += tp_load(own->sent.packets);
		}
	}
	return uses;
}

static json_t *quota_view(uint32_t quota)
{
	return quota != 0 ? json_integer(quota) : json_null();
}

static json_t *tenant_view(const struct tp_pipeline *pipeline, size_t index, struct use use)
{
	const struct tp_tenant_config *tenant = &pipeline->snapshot->config->tenants[index];
	struct tp_tenant_facts facts = tp_tenant_facts(pipeline, index);
	json_t *drops = json_object();
	uint64_t dropped = 0;

	for (enum tp_drop reason = TP_PASS + 1; reason < TP_DROPS; reason++) {
		dropped += facts.drops[reason];
		if (facts.drops[reason] != 0)
			json_object_set_new(drops, tp_drop_name(reason),
					    tp_count_view(facts.drops[reason]));
	}
	return json_pack("{s:s, s:o, s:{s:o, s:o, s:o, s:o}, s:{s:o, s:o, s:o}, s:o}", "name",
			 tenant->name, "interfaces", tp_count_view(use.interfaces), "sessions",
			 "active", tp_count_view(facts.sessions), "max",
			 quota_view(tenant->max_sessions), "opened", tp_count_view(facts.opened),
			 "max-per-second", quota_view(tenant->connections_per_second), "packets",
			 "received", tp_count_view(use.received), "sent", tp_count_view(use.sent),
			 "dropped", tp_count_view(dropped), "drops", drops);
}

json_t *tp_query_tenants(struct tp_daemon *daemon, struct tp_params *params)
{
	if (!tp_params_done(params))
		return NULL;

	const struct tp_config *config = daemon->pipeline->snapshot->config;
	struct use *uses = add_up_interfaces(daemon);
	json_t *tenants = json_array();

	for (size_t i = 0; i < config->tenant_count; i++)
		if (!params->tenant || params->tenant == &config->tenants[i])
			json_array_append_new(tenants, tenant_view(daemon->pipeline, i, uses[i]));
	free(uses);
	return json_pack("{s:o}", "tenants", tenants);
}

/* turnpiked has the whole firewall's from shared memory. */
json_t *tp_query_tenant_drops(struct tp_daemon *daemon, struct tp_params *params)
{
	if (!params->tenant) {
		tp_params_fault(params, "tenant", "one");
		return NULL;
	}
	if (!tp_params_done(params))
		return NULL;

	const struct tp_pipeline *pipeline = daemon->pipeline;
	struct tp_tenant_facts facts = tp_tenant_facts(
		pipeline, (size_t)(params->tenant - pipeline->snapshot->config->tenants));
	json_t *drops = json_array();

	for (enum tp_drop reason = TP_PASS + 1; reason < TP_DROPS; reason++)
		json_array_append_new(drops,
				      json_pack("{s:s, s:o, s:s}", "reason", tp_drop_name(reason),
						"packets", tp_count_view(facts.drops[reason]),
						"description", tp_drop_text(reason)));
	return json_pack("{s:o}", "drops", drops);
}
