#include "config/gateway.h"

bool tp_config_uses_gateways(const struct tp_config *config)
{
	for (size_t i = 0; i < config->policy_count; i++) {
		const struct tp_policy_config *policy = &config->policies[i];
		const struct tp_match_config *match = &policy->rule.match;

		if (policy->rule.disabled || policy->action != TP_ACTION_PERMIT)
			continue;
		for (size_t j = 0; j < match->gateway_service_count; j++)
			if (config->has_gateway[match->gateway_services[j]->gateway])
				return true;
	}
	return false;
}
