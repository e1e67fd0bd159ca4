#include "config/bandwidth_warnings.h"

#include "base/heap.h"
#include "base/rate.h"

#include <stdlib.h>

enum {
	MOST_NAMED = 10
};

/* What the policies ask of the interfaces of one zone. */
struct demand {
	uint64_t guaranteed;
	const char *competitor; /* A policy that counts on a limit, and names the zone. */
};

static void add_demand(const struct tp_config *config, const struct tp_policy_config *policy,
		       size_t direction, struct demand *demands)
{
	const struct tp_treatment_config *treatment = &policy->treatments[direction];
	const struct tp_match_config *match = &policy->rule.match;
	const struct tp_range_set *zones = direction == 0 ? match->to : match->from;

	if (treatment->guaranteed == 0 && treatment->priority == TP_USUAL_PRIORITY)
		return;
	for (size_t zone = 0; zone < config->zone_count; zone++) {
		if (zones && !tp_range_set_contains(zones, zone))
			continue;
		demands[zone].guaranteed += treatment->guaranteed;
		demands[zone].competitor = policy->rule.name;
	}
}

static json_t *warning_about(const struct tp_interface_config *interface,
			     const struct demand *demand, const char *tenant)
{
	const char *name = tp_name_for(tenant, interface->name);

	if (interface->bandwidth == 0 && demand->competitor)
		return json_sprintf("interface %s has no \"bandwidth\", so the guarantee and "
				    "priority of policy %s do nothing there",
				    name, tp_name_for(tenant, demand->competitor));
	if (demand->guaranteed > interface->bandwidth)
		return json_sprintf("policies guarantee %s on interface %s, which has only %s",
				    tp_rate_text(demand->guaranteed).text, name,
				    tp_rate_text(interface->bandwidth).text);
	return NULL;
}

void tp_warn_of_bandwidth(const struct tp_config *config, const char *tenant, json_t *warnings)
{
	struct demand *demands = tp_allocate(config->zone_count, sizeof(*demands));
	size_t count = 0;

	for (size_t i = 0; i < config->policy_count; i++)
		for (size_t direction = 0; direction < 2; direction++)
			if (config->policies[i].treatments && !config->policies[i].rule.disabled)
				add_demand(config, &config->policies[i], direction, demands);
	for (size_t i = 0; i < config->interface_count && count < MOST_NAMED; i++) {
		const struct tp_interface_config *interface = &config->interfaces[i];

		if (interface->kind != TP_INTERFACE_LOOPBACK &&
		    tp_is_seen_by(tenant, interface->name))
			count += json_array_append_new(warnings,
						       warning_about(interface,
								     &demands[interface->zone],
								     tenant)) == 0;
	}
	free(demands);
}
