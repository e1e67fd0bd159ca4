/* Security policies and the default policy. */
#include "config/loader.h"

static const char default_key[] = "default-policy";

static struct tp_policy_config load_default(const struct tp_loader *loader,
					    const struct tp_node *root)
{
	struct tp_node node = tp_node_get(root, default_key);

	/* Events name their policy, so no other may be called the same. */
	tp_claim(&node, "the policy name \"%s\"", default_key);
	return (struct tp_policy_config){
		.rule.name = tp_qualified_name(loader, default_key),
		.action = tp_node_setting(&node, "action"),
		.log = tp_node_setting(&node, "log"),
		.express = TP_EXPRESS_BOTH,
	};
}

/* False if they are in several. NULL is every zone. */
static bool find_router(const struct tp_loader *loader, const struct tp_range_set *zones,
			unsigned *router)
{
	const struct tp_config *config = loader->config;
	bool has_one = false;

	*router = loader->router;
	for (size_t i = loader->zones.first; i < config->zone_count; i++) {
		if (zones != NULL && !tp_range_set_contains(zones, i))
			continue;
		if (has_one && config->zones[i].router != *router)
			return false;
		*router = config->zones[i].router;
		has_one = true;
	}
	return true;
}

static void load_next_hop(struct tp_loader *loader, const struct tp_node *node,
			  struct tp_policy_config *policy)
{
	struct tp_node via = tp_node_get(node, "next-hop");
	unsigned router;

	if (!via.fits)
		return;

	struct tp_route_config *route = tp_storage_allocate(loader->storage, 1, sizeof(*route));

	policy->next_hop = route;
	route->preference = TP_STATIC_PREFERENCE;
	if (policy->action != TP_ACTION_PERMIT)
		tp_complain(&via, "only a policy that permits has traffic to steer");
	else if (policy->rule.match.applications != NULL)
		tp_complain(&via, "a session has its next hop before its application is known");
	else if (!find_router(loader, policy->rule.match.from, &router))
		tp_complain(&via, "needs the zones in \"from\" to be in one router");
	else
		tp_read_via(loader, &via, router, NULL, route);
}

static void check_for_self(const struct tp_node *node, const struct tp_policy_config *policy)
{
	if (tp_zones_have_self(policy->rule.match.to) &&
	    (policy->rule.match.applications || policy->filter || policy->next_hop ||
	     policy->treatments || policy->ips.mode != TP_IPS_OFF))
		tp_complain(node, "traffic to \"self\" has no session, so it cannot be inspected, "
				  "shaped or steered");
}

void tp_load_policies(struct tp_loader *loader, const struct tp_node *root)
{
	struct tp_config *config = loader->config;
	struct tp_node list = tp_node_get(root, "policies");
	struct tp_policy_config otherwise = load_default(loader, root);

	for (struct tp_node node = {0}; tp_node_next(&list, &node);) {
		struct tp_policy_config *policy = &config->policies[config->policy_count++];

		tp_load_rule(loader, &node, "policy", &policy->rule);
		policy->action = tp_node_setting(&node, "action");
		policy->express = tp_node_setting(&node, "express");
		policy->log = tp_node_setting(&node, "log");
		policy->relax = tp_node_setting(&node, "relax");
		tp_load_policy_application(loader, &node, policy);
		tp_load_policy_filter(loader, &node, policy);
		tp_load_policy_ips(loader, &node, policy);
		tp_load_policy_conditions(loader, &node, policy);
		tp_load_policy_treatments(loader, &node, policy);
		load_next_hop(loader, &node, policy);
		check_for_self(&node, policy);
	}
	if (loader->tenant == NULL) {
		config->default_policy = otherwise;
		return;
	}
	otherwise.rule.match.from = otherwise.rule.match.to = loader->any_zone;
	config->policies[config->policy_count++] = otherwise;
}
