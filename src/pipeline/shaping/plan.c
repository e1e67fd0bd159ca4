#include "pipeline/shaping/plan.h"

#include "base/heap.h"
#include "base/rate.h"
#include "pipeline/shaping/mark.h"

#include <stdlib.h>

enum {
	OWN_SHARE = 20 /* The firewall's own packets are guaranteed one part in this many. */
};

static struct tp_shaping *shaping_of(struct tp_snapshot *snapshot)
{
	if (snapshot->shaping)
		return snapshot->shaping;

	struct tp_shaping *shaping = snapshot->shaping = tp_allocate(1, sizeof(*shaping));

	for (size_t i = 0; i < snapshot->config->policy_count; i++)
		shaping->class_count = RTE_MAX(shaping->class_count,
					       tp_class_of(snapshot->policy_numbers.ids[i] + 1, 0));
	shaping->classes = tp_allocate(shaping->class_count, sizeof(void *));
	shaping->usual =
		tp_class_terms_for(&(struct tp_treatment_config){.priority = TP_USUAL_PRIORITY});
	return shaping;
}

static void add_class(struct tp_snapshot *snapshot, size_t index, enum tp_direction direction,
		      struct tp_range_set *zones)
{
	const struct tp_policy_config *policy = &snapshot->config->policies[index];
	const struct tp_range_set *egress =
		direction == TP_TO_SERVER ? policy->rule.match.to : policy->rule.match.from;

	if (!policy->treatments || !policy->treatments[direction].is_shaped ||
	    policy->rule.disabled)
		return;

	struct tp_class_terms *terms = tp_allocate(1, sizeof(*terms));

	*terms = tp_class_terms_for(&policy->treatments[direction]);
	shaping_of(snapshot)->classes[tp_class_of(snapshot->policy_numbers.ids[index], direction)] =
		terms;
	tp_zones_add(zones, egress);
}

static void add_link(struct tp_snapshot *snapshot, const struct tp_interface *interface)
{
	uint64_t bandwidth = interface->config->bandwidth;
	struct tp_shaped_link *link = tp_allocate(1, sizeof(*link));
	struct tp_treatment_config own = {.guaranteed =
						  RTE_MAX(bandwidth / OWN_SHARE, TP_LEAST_RATE),
					  .priority = TP_USUAL_PRIORITY};

	*link = (struct tp_shaped_link){tp_link_terms_for(bandwidth, interface->mtu),
					tp_class_terms_for(&own), bandwidth != 0};
	shaping_of(snapshot)->links[interface->id] = link;
	snapshot->shaped_ports |= UINT64_C(1) << interface->port;
}

void tp_shaping_build(struct tp_snapshot *snapshot)
{
	const struct tp_config *config = snapshot->config;
	struct tp_range_set zones = {0};

	for (size_t i = 0; i < config->policy_count; i++)
		for (enum tp_direction direction = 0; direction < TP_DIRECTIONS; direction++)
			add_class(snapshot, i, direction, &zones);
	tp_range_set_normalise(&zones);
	for (size_t i = 0; i < config->interface_count; i++) {
		const struct tp_interface *interface = tp_snapshot_interface(snapshot, i);

		if (interface->port != TP_NO_PORT &&
		    (interface->config->bandwidth != 0 ||
		     tp_range_set_contains(&zones, interface->config->zone)))
			add_link(snapshot, interface);
	}
	tp_range_set_clear(&zones);
}

void tp_shaping_free(struct tp_shaping *shaping)
{
	if (!shaping)
		return;
	for (unsigned id = 0; id < TP_INTERFACE_IDS; id++)
		free(shaping->links[id]);
	for (uint32_t class = 0; class < shaping->class_count; class ++)
		free(shaping->classes[class]);
	free(shaping->classes);
	free(shaping);
}
