#include "pipeline/query/query.h"

#include <unistd.h>

static const struct {
	const char *method;
	tp_query *answer;
	bool has_views; /* It keeps to the tenant that its parameters name. */
} queries[] = {
	{"bandwidth.list", .answer = tp_query_bandwidth, .has_views = true},
	{"blocks.reload", .answer = tp_query_blocks_reload},
	{"capture.read", .answer = tp_query_capture_read, .has_views = true},
	{"capture.start", .answer = tp_query_capture_start, .has_views = true},
	{"capture.stop", .answer = tp_query_capture_stop, .has_views = true},
	{"cluster.get", .answer = tp_query_cluster},
	{"config.activate", .answer = tp_query_config_activate},
	{"config.prepare", .answer = tp_query_config_prepare, .has_views = true},
	{"countries.get", .answer = tp_query_countries},
	{"countries.reload", .answer = tp_query_countries_reload},
	{"dataplane.restart", .answer = tp_query_restart},
	{"drops.list", .answer = tp_query_tenant_drops, .has_views = true},
	{"drops.recent", .answer = tp_query_recent_drops, .has_views = true},
	{"feeds.reload", .answer = tp_query_feeds_reload},
	{"gateways.list", .answer = tp_query_gateways, .has_views = true},
	{"host.get", .answer = tp_query_host, .has_views = true},
	{"interfaces.list", .answer = tp_query_interfaces, .has_views = true},
	{"neighbors.list", .answer = tp_query_neighbors, .has_views = true},
	{"packet.explain", .answer = tp_query_explain, .has_views = true},
	{"policies.list", .answer = tp_query_policies, .has_views = true},
	{"policies.shadowed", .answer = tp_query_shadowed, .has_views = true},
	{"pools.list", .answer = tp_query_pools, .has_views = true},
	{"ports.list", .answer = tp_query_ports},
	{"routes.list", .answer = tp_query_routes, .has_views = true},
	{"rules.get", .answer = tp_query_rules},
	{"rules.reload", .answer = tp_query_rules_reload},
	{"schedules.list", .answer = tp_query_schedules, .has_views = true},
	{"screens.list", .answer = tp_query_screens, .has_views = true},
	{"sessions.clear", .answer = tp_query_sessions_clear, .has_views = true},
	{"sessions.list", .answer = tp_query_sessions_list, .has_views = true},
	{"sessions.top", .answer = tp_query_sessions_top, .has_views = true},
	{"sign-ins.reload", .answer = tp_query_sign_ins_reload},
	{"stations.list", .answer = tp_query_stations, .has_views = true},
	{"tenants.list", .answer = tp_query_tenants, .has_views = true},
	{"tunnels.clear", .answer = tp_query_tunnels_clear},
	{"tunnels.list", .answer = tp_query_tunnels},
};

static void nap(void *unused)
{
	(void)unused;
	usleep(200);
}

const struct tp_patience tp_query_patience = {nap, NULL};

static void answer(struct tp_rpc_call *call, json_t *given, void *context)
{
	struct tp_daemon *daemon = context;
	struct tp_error error;
	struct tp_params params = tp_params_begin(given, &error);
	size_t i = 0;

	while (strcmp(queries[i].method, tp_rpc_call_method(call)) != 0)
		i++;
	if (queries[i].has_views)
		tp_param_viewer(&params, daemon->pipeline->snapshot->config);

	json_t *result = params.is_faulty ? NULL : queries[i].answer(daemon, &params);

	tp_params_end(&params);
	if (result)
		tp_rpc_reply(call, result);
	else
		tp_rpc_refuse(call, params.is_faulty ? TP_RPC_INVALID_PARAMS : TP_RPC_FAILED, "%s",
			      error.text);
}

const struct tp_rpc_method *tp_query_methods(void)
{
	static struct tp_rpc_method methods[RTE_DIM(queries) + 3] = {
		[RTE_DIM(queries)] = {.name = "cluster.failover", .handle = tp_cluster_failover},
		{.name = "cluster.verify", .handle = tp_cluster_verify},
	};

	for (size_t i = 0; i < RTE_DIM(queries); i++)
		methods[i] = (struct tp_rpc_method){.name = queries[i].method, .handle = answer};
	return methods;
}

void tp_query_release(struct tp_daemon *daemon)
{
	tp_candidate_discard(daemon);
	tp_capture_end(daemon);
	tp_cluster_wait_end(&daemon->cluster_wait, "the data plane is stopping");
}
