#include "pipeline/query/query.h"

#include <unistd.h>

static const struct {
	const char *method;
	tp_query *answer;
} queries[] = {
	{"blocks.reload", tp_query_blocks_reload},
	{"capture.read", tp_query_capture_read},
	{"capture.start", tp_query_capture_start},
	{"capture.stop", tp_query_capture_stop},
	{"cluster.get", tp_query_cluster},
	{"config.activate", tp_query_config_activate},
	{"config.prepare", tp_query_config_prepare},
	{"countries.get", tp_query_countries},
	{"countries.reload", tp_query_countries_reload},
	{"dataplane.restart", tp_query_restart},
	{"drops.recent", tp_query_recent_drops},
	{"feeds.reload", tp_query_feeds_reload},
	{"gateways.list", tp_query_gateways},
	{"host.get", tp_query_host},
	{"interfaces.list", tp_query_interfaces},
	{"neighbors.list", tp_query_neighbors},
	{"packet.explain", tp_query_explain},
	{"policies.list", tp_query_policies},
	{"pools.list", tp_query_pools},
	{"ports.list", tp_query_ports},
	{"routes.list", tp_query_routes},
	{"rules.get", tp_query_rules},
	{"rules.reload", tp_query_rules_reload},
	{"screens.list", tp_query_screens},
	{"sessions.clear", tp_query_sessions_clear},
	{"sessions.list", tp_query_sessions_list},
	{"sessions.top", tp_query_sessions_top},
	{"stations.list", tp_query_stations},
};

static void nap(void *unused)
{
	(void)unused;
	usleep(200);
}

const struct tp_patience tp_query_patience = {nap, NULL};

static void answer(struct tp_rpc_call *call, json_t *given, void *daemon)
{
	struct tp_error error;
	struct tp_params params = tp_params_begin(given, &error);
	size_t i = 0;

	while (strcmp(queries[i].method, tp_rpc_call_method(call)) != 0)
		i++;

	json_t *result = queries[i].answer(daemon, &params);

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
