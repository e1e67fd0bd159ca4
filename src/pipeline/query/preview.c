#include "pipeline/query/preview.h"

#include "pipeline/query/session_view.h"
#include "pipeline/query/views.h"
#include "pipeline/recheck.h"
#include "pipeline/session_filter.h"
#include "pipeline/sweep.h"
#include "policy/shadow.h"
#include "runtime/ports.h"

enum {
	LISTED_SESSIONS = 100
};

static bool same_cpus(const struct tp_cpu_list *a, const struct tp_cpu_list *b)
{
	return a->count == b->count &&
	       (a->count == 0 || memcmp(a->cpus, b->cpus, a->count * sizeof(*a->cpus)) == 0);
}

static void name_if(json_t *paths, bool differs, const char *list, const char *name,
		    const char *key)
{
	if (differs)
		json_array_append_new(paths,
				      json_sprintf("%s/%s%s%s", list, name, *key ? "/" : "", key));
}

static void name_settings(json_t *paths, const struct tp_port_config *wanted,
			  const struct tp_port_config *started, const struct tp_mac *mac)
{
	const char *name = wanted->name;

	name_if(paths,
		wanted->has_mac ? memcmp(&wanted->mac, mac, sizeof(*mac)) != 0 : started->has_mac,
		"ports", name, "mac");
	name_if(paths, wanted->bundle.mode != started->bundle.mode, "ports", name, "bundle/mode");
	name_if(paths, wanted->speed_mbps != started->speed_mbps, "ports", name, "speed");
	name_if(paths, wanted->is_mirror != started->is_mirror, "ports", name, "mirror");
	name_if(paths, wanted->fec != started->fec, "ports", name, "fec");
	name_if(paths, wanted->flow_control != started->flow_control, "ports", name,
		"flow-control");
	name_if(paths, tp_port_descriptors(wanted) != tp_port_descriptors(started), "ports", name,
		"descriptors");
}

static json_t *mtu_path(const char *interface)
{
	const char *local = tp_local_name(interface);

	if (local == interface)
		return json_sprintf("interfaces/%s/mtu", interface);
	return json_sprintf("tenants/%.*sconfig/interfaces/%s/mtu", (int)(local - interface),
			    interface, local);
}

static void name_ports(json_t *paths, const struct tp_hardware *hardware,
		       const struct tp_config *config)
{
	const struct tp_config *started = hardware->started_with;
	bool stays[TP_NO_PORT + 1] = {0};

	for (size_t i = 0; i < config->port_count; i++) {
		const struct tp_port_config *port = &config->ports[i];
		unsigned running = tp_hardware_port(hardware, config, i);

		stays[running] = true;
		if (running == TP_NO_PORT ||
		    strcmp(port->device, started->ports[running].device) != 0)
			name_if(paths, true, "ports", port->name,
				tp_port_is_bundle(port) ? "bundle/devices" : "device");
		else
			name_settings(paths, port, &started->ports[running],
				      &hardware->port_macs[running]);
	}
	for (size_t i = 0; i < started->port_count; i++)
		name_if(paths, !stays[i], "ports", started->ports[i].name, "");
	for (size_t i = 0; i < config->interface_count; i++) {
		const struct tp_interface_config *interface = &config->interfaces[i];

		if (interface->mtu > RTE_ETHER_MTU && interface->port != TP_PORTLESS &&
		    interface->mtu > tp_port_mtu(started, tp_hardware_port(hardware, config,
									   interface->port)))
			json_array_append_new(paths, mtu_path(interface->name));
	}
}

static bool same_members(const struct tp_cluster_config *a, const struct tp_cluster_config *b)
{
	if (a->member_count != b->member_count || a->path_count != b->path_count)
		return false;
	for (size_t i = 0; i < a->member_count; i++) {
		if (a->members[i].id != b->members[i].id ||
		    strcmp(a->members[i].name, b->members[i].name) != 0)
			return false;
		for (unsigned path = 0; path < a->path_count; path++)
			if (!tp_address_equal(a->members[i].addresses[path],
					      b->members[i].addresses[path]))
				return false;
	}
	return true;
}

static bool differ(const char *a, const char *b)
{
	return strcmp(a ?: "", b ?: "") != 0;
}

static void name_cluster(json_t *paths, const struct tp_cluster_config *running,
			 const struct tp_cluster_config *wanted)
{
	if (!running->name || !wanted->name) {
		if (running->name || wanted->name)
			json_array_append_new(paths, json_string("cluster"));
		return;
	}
	name_if(paths, differ(running->name, wanted->name), "cluster", "name", "");
	name_if(paths,
		differ(running->key.text, wanted->key.text) ||
			differ(running->key.file, wanted->key.file),
		"cluster", "key", "");
	name_if(paths, running->port != wanted->port, "cluster", "port", "");
	name_if(paths, !same_members(running, wanted), "cluster", "members", "");
}

json_t *tp_preview_restart(const struct tp_hardware *hardware, const struct tp_config *config)
{
	const struct tp_dataplane_config *running = &hardware->started_with->dataplane,
					 *wanted = &config->dataplane;
	json_t *paths = json_array();

	name_if(paths, !same_cpus(&running->express_cpus, &wanted->express_cpus), "dataplane",
		"express-cpus", "");
	name_if(paths, !same_cpus(&running->slow_cpus, &wanted->slow_cpus), "dataplane",
		"slow-cpus", "");
	name_if(paths, running->max_sessions != wanted->max_sessions, "dataplane", "max-sessions",
		"");
	name_if(paths, running->spin != wanted->spin, "dataplane", "idle", "");
	name_ports(paths, hardware, config);
	name_cluster(paths, &hardware->started_with->cluster, &config->cluster);
	return paths;
}

struct census {
	const struct tp_pipeline *pipeline;
	const struct tp_snapshot *candidate;
	const char *viewer;
	uint64_t now_ms, count;
	json_t *reasons, *sessions;
};

static bool count_if_ended(tp_session_id id, void *context)
{
	struct census *census = context;
	struct tp_recheck recheck = {0};
	const char *reason = tp_recheck(census->pipeline, census->candidate, id, &recheck);
	struct tp_session_filter own = {.viewer = census->viewer};

	if (!reason || !tp_session_matches(census->pipeline, census->pipeline->snapshot, id, &own))
		return true;
	json_object_set_new(
		census->reasons, reason,
		json_integer(json_integer_value(json_object_get(census->reasons, reason)) + 1));

	json_t *view =
		census->count++ < LISTED_SESSIONS
			? tp_session_view(census->pipeline, id, census->viewer, census->now_ms)
			: NULL;
	const struct tp_policy_config *policy = recheck.decision.policy;

	if (view) {
		json_object_set_new(view, "reason", json_string(reason));
		json_object_set_new(
			view, "new-policy",
			policy ? json_string(tp_name_for(census->viewer, policy->rule.name))
			       : json_null());
		json_array_append_new(census->sessions, view);
	}
	return true;
}

json_t *tp_preview_ended(struct tp_pipeline *pipeline, const struct tp_snapshot *candidate,
			 const char *viewer, uint64_t now_ms)
{
	struct census census = {pipeline, candidate,     viewer,      now_ms,
				0,        json_object(), json_array()};

	tp_walk_sessions(pipeline, 0, count_if_ended, &census);
	return json_pack("{s:o, s:o, s:o}", "count", tp_count_view(census.count), "reasons",
			 census.reasons, "sessions", census.sessions);
}

/* A classifier's matches lie inside their rules. */
static const char *rule_name(const struct tp_classifier *classifier, size_t index)
{
	return container_of(classifier->rules[index].match, const struct tp_rule_config, match)
		->name;
}

/* A tenant's default policy is among the others, and is no more to blame than the firewall's. */
static void list_shadowed(json_t *shadowed, const char *list,
			  const struct tp_classifier *classifier, const char *viewer)
{
	for (size_t i = 0; i < classifier->rule_count; i++) {
		const char *name = rule_name(classifier, i);

		if (!tp_is_seen_by(viewer, name) ||
		    (strcmp(list, "policies") == 0 &&
		     strcmp(tp_local_name(name), "default-policy") == 0))
			continue;

		size_t cover = tp_find_covering_rule(classifier, i);

		if (cover < classifier->rule_count &&
		    tp_is_seen_by(viewer, rule_name(classifier, cover)))
			json_array_append_new(
				shadowed,
				json_pack("{s:s, s:s, s:s}", "list", list, "rule",
					  tp_name_for(viewer, name), "covered-by",
					  tp_name_for(viewer, rule_name(classifier, cover))));
	}
}

json_t *tp_preview_shadowed(const struct tp_snapshot *candidate, const char *viewer)
{
	json_t *shadowed = json_array();

	list_shadowed(shadowed, "policies", &candidate->policies, viewer);
	list_shadowed(shadowed, "nat/destination", &candidate->nat.destinations, viewer);
	list_shadowed(shadowed, "nat/source", &candidate->nat.sources, viewer);
	return shadowed;
}
