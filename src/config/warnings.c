#include "config/warnings.h"

#include "config/bandwidth_warnings.h"
#include "config/feed_use.h"
#include "config/load.h"
#include "config/tunnel_warnings.h"
#include "config/user_warnings.h"

#include <inttypes.h>
#include <string.h>

enum {
	MOST_POLICIES_NAMED = 10
};

/* A zone is outside if a default route leads into it. */
static bool is_from_outside(const struct tp_config *config, const struct tp_match_config *match)
{
	for (size_t i = 0; i < config->route_count; i++) {
		const struct tp_route_config *route = &config->routes[i];

		for (size_t path = 0; route->prefix.length == 0 && path < route->via_count; path++)
			if (!match->from ||
			    tp_range_set_contains(
				    match->from,
				    config->interfaces[route->via[path].interface].zone))
				return true;
	}
	return false;
}

static void warn_of_depths(const struct tp_config *config, const char *tenant, json_t *warnings)
{
	size_t count = 0;

	for (size_t i = 0; i < config->policy_count; i++) {
		const struct tp_policy_config *policy = &config->policies[i];

		if (policy->ips.mode == TP_IPS_OFF || policy->rule.disabled ||
		    !tp_is_seen_by(tenant, policy->rule.name) ||
		    policy->ips.depth == TP_UNLIMITED_DEPTH ||
		    !is_from_outside(config, &policy->rule.match) || ++count > MOST_POLICIES_NAMED)
			continue;
		json_array_append_new(
			warnings,
			json_sprintf(
				"policy %s admits traffic from outside, and stops inspecting it "
				"after %" PRIu32 " bytes; an attack can be padded past that, "
				"unless ips.depth is \"unlimited\"",
				tp_name_for(tenant, policy->rule.name), policy->ips.depth));
	}
	if (count > MOST_POLICIES_NAMED)
		json_array_append_new(warnings,
				      json_sprintf("%zu more policies stop inspecting in that way",
						   count - MOST_POLICIES_NAMED));
}

static void warn_of_cluster(json_t *document, const char *state_dir, json_t *warnings)
{
	struct tp_problems problems = {0};
	struct tp_config *config = tp_config_membership(document, &problems);
	struct tp_cluster_key key;
	struct tp_error error;

	if (config && !tp_cluster_read_key(&config->cluster, state_dir, &key, &error)) {
		tp_make_valid_utf8(error.text);
		json_array_append_new(warnings, json_string(error.text));
	}
	if (config && config->cluster.path_count == 1)
		json_array_append_new(
			warnings,
			json_string(
				"the cluster has one path between its members; if that fails, "
				"both become the master, so give each member a second address"));
	explicit_bzero(&key, sizeof(key));
	tp_config_free(config);
	tp_problems_clear(&problems);
}

static bool has_tunnel(json_t *document)
{
	const char *name;
	json_t *interface;

	json_object_foreach (json_object_get(document, "interfaces"), name, interface)
		if (json_object_get(interface, "tunnel"))
			return true;
	return false;
}

/* `part` is the document, or a tenant's. */
static bool has_shaping(const json_t *part)
{
	const json_t *policy;
	size_t index;

	json_array_foreach (json_object_get(part, "policies"), index, policy)
		if (json_object_get(policy, "bandwidth"))
			return true;
	return false;
}

static void warn_of_model(json_t *document, const char *state_dir, const char *tenant,
			  json_t *warnings)
{
	struct tp_problems problems = {0};
	struct tp_config *config = tp_config_from_json(document, &problems);

	if (config) {
		warn_of_depths(config, tenant, warnings);
		tp_warn_of_bandwidth(config, tenant, warnings);
	}
	if (config && !tenant)
		tp_warn_of_tunnels(config, state_dir, warnings);
	tp_config_free(config);
	tp_problems_clear(&problems);
}

static json_t *unless_empty(json_t *warnings)
{
	if (json_array_size(warnings) > 0)
		return warnings;
	json_decref(warnings);
	return NULL;
}

json_t *tp_config_warnings(json_t *document, const char *state_dir, bool is_committed)
{
	json_t *warnings = tp_feed_warnings(document, state_dir, is_committed) ?: json_array();

	if (json_object_get(document, "ips") || has_tunnel(document) || has_shaping(document))
		warn_of_model(document, state_dir, NULL, warnings);
	tp_warn_of_users(document, state_dir, warnings);
	if (json_object_get(document, "cluster"))
		warn_of_cluster(document, state_dir, warnings);
	return unless_empty(warnings);
}

json_t *tp_tenant_warnings(json_t *document, const char *tenant)
{
	json_t *warnings = json_array();
	const json_t *entry = json_object_get(json_object_get(document, "tenants"), tenant);

	if (json_object_get(document, "ips") || has_shaping(json_object_get(entry, "config")))
		warn_of_model(document, NULL, tenant, warnings);
	return unless_empty(warnings);
}
