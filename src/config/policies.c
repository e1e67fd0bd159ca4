/* Security policies and the default policy. */
#include "config/loader.h"

static const char default_key[] = "default-policy";

static void load_default(const struct tp_node *root, struct tp_policy_config *policy)
{
	struct tp_node node = tp_node_get(root, default_key);

	/* Events name their policy, so no other may be called the same. */
	tp_claim(&node, "the policy name \"%s\"", default_key);
	policy->rule.name = default_key;
	policy->action = tp_node_setting(&node, "action");
	policy->log = tp_node_setting(&node, "log");
	policy->express = TP_EXPRESS_BOTH;
}

void tp_load_policies(struct tp_loader *loader, const struct tp_node *root)
{
	struct tp_config *config = loader->config;
	struct tp_node list = tp_node_get(root, "policies");

	load_default(root, &config->default_policy);
	config->policy_count = tp_node_count(&list);
	config->policies = tp_storage_allocate(loader->storage, config->policy_count,
					       sizeof(*config->policies));
	for (struct tp_node node = {0}; tp_node_next(&list, &node);) {
		struct tp_policy_config *policy = &config->policies[node.index];

		tp_load_rule(loader, &node, "policy", &policy->rule);
		policy->action = tp_node_setting(&node, "action");
		policy->express = tp_node_setting(&node, "express");
		policy->log = tp_node_setting(&node, "log");
		policy->relax = tp_node_setting(&node, "relax");
		tp_load_policy_application(loader, &node, policy);
		tp_load_policy_filter(loader, &node, policy);
		tp_load_policy_ips(loader, &node, policy);
	}
}
