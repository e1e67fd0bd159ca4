#include "pipeline/daemon.h"

#include "base/heap.h"
#include "base/log.h"
#include "config/host.h"
#include "config/store.h"
#include "ipc/state_dir.h"
#include "pipeline/access/door.h"
#include "pipeline/access/keeper.h"
#include "pipeline/cluster/member.h"
#include "pipeline/cluster/saved.h"
#include "pipeline/heartbeat.h"
#include "pipeline/host/taps.h"
#include "pipeline/links/keeper.h"
#include "pipeline/query/query.h"
#include "pipeline/routing/keeper.h"
#include "pipeline/shields.h"
#include "pipeline/tunnel/service.h"
#include "runtime/eal.h"
#include "runtime/link.h"
#include "vpn/crypto.h"

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/random.h>
#include <unistd.h>

enum {
	LINK_LOOK_MS = 250,
	LAST_EVENTS_MS = 3000, /* How long stopping waits for turnpiked to take closing events. */
};

static unsigned transmit(void *context, unsigned port, unsigned queue, struct rte_mbuf **mbufs,
			 unsigned count)
{
	const struct tp_daemon *daemon = context;

	return tp_worker_transmit(daemon->pipeline, &daemon->ports, port, queue, mbufs, count);
}

static bool report(void *context, unsigned core, const struct tp_event *event)
{
	const struct tp_daemon *daemon = context;

	while (!tp_shared_put_event(daemon->shared, core, event)) {
		if (tp_clock_ms(daemon->clock) >= daemon->stop_by_ms)
			return false;
		usleep(1000);
	}
	return true;
}

static bool load_config(struct tp_daemon *daemon, const char *state_dir, unsigned *revision,
			struct tp_error *error)
{
	struct tp_error problem;
	json_t *document = tp_store_newest(state_dir, revision, error);

	if (!document)
		return false;
	daemon->started_with = tp_config_for_host(document, state_dir, NULL, &problem);
	json_decref(document);
	return daemon->started_with ||
	       tp_fail(error, "revision %u is not valid: %s", *revision, problem.text);
}

static bool plan_cores(struct tp_daemon *daemon, struct tp_error *error)
{
	struct tp_topology topology;

	tp_topology_discover(&topology, daemon->started_with);
	return tp_cores_plan(&daemon->started_with->dataplane, &topology, &daemon->plan, error);
}

static struct tp_pool_needs pool_needs(const struct tp_daemon *daemon)
{
	return (struct tp_pool_needs){daemon->started_with, &daemon->plan,
				      tp_pipeline_buffer_count(&daemon->plan)};
}

static bool start_dpdk(struct tp_daemon *daemon, struct tp_error *error)
{
	const struct tp_config *config = daemon->started_with;
	struct tp_pool_needs pools = pool_needs(daemon);
	struct tp_eal_needs needs = {
		.heap_size = tp_pools_size(&pools) +
			     tp_pipeline_heap_size(&daemon->plan, config->dataplane.max_sessions),
		.spare_size = TP_CRYPTO_HEAP,
		.cores = &daemon->plan,
		.ports = config->ports,
		.port_count = config->port_count,
	};

	if (!tp_eal_start(&needs, error))
		return false;
	if (!rte_eal_has_hugepages())
		tp_log("running without hugepages, which is slower; %zu MB of them would hold the "
		       "buffers",
		       (needs.heap_size >> 20) + 1);
	daemon->clock = tp_clock_calibrated();
	return true;
}

static bool start_ports(struct tp_daemon *daemon, struct tp_error *error)
{
	const struct tp_config *config = daemon->started_with;

	if (!start_dpdk(daemon, error) || !tp_ports_find(&daemon->ports, config, error))
		return false;
	tp_cores_fit(&daemon->plan, tp_ports_most_queues(&daemon->ports));

	struct tp_pool_needs pools = pool_needs(daemon);

	return tp_pools_create(&daemon->pools, &pools, error) &&
	       tp_ports_start(&daemon->ports, config, &daemon->plan, &daemon->pools, error);
}

static void share_macs(struct tp_daemon *daemon)
{
	const struct tp_config *config = daemon->started_with;

	for (size_t i = 0; config->cluster.name && i < config->port_count; i++)
		if (!config->ports[i].has_mac)
			daemon->ports.macs[i] =
				tp_cluster_mac(config->cluster.name, config->ports[i].name, NULL);
}

static bool start_ports_quietly(struct tp_daemon *daemon, struct tp_error *error)
{
	tp_eal_hold_messages();

	bool started = start_ports(daemon, error);

	tp_eal_release_messages(!started);
	share_macs(daemon);
	return started;
}

static bool start_pipeline(struct tp_daemon *daemon, const char *state_dir, struct tp_error *error)
{
	daemon->shared = tp_shared_create(state_dir, daemon->plan.count, error);
	if (!daemon->shared)
		return false;

	struct tp_pipeline_needs needs = {
		.config = daemon->started_with,
		.plan = &daemon->plan,
		.counters = tp_shared_counters(daemon->shared)->cores,
		.buffers = daemon->pools.of_port[0],
		.port_macs = daemon->ports.macs,
		.outlets = {daemon, transmit, report},
		.folder = state_dir,
		.cache_folder = state_dir,
	};

	if (getrandom(&needs.seed, sizeof(needs.seed), 0) != sizeof(needs.seed) ||
	    getrandom(&needs.cookie_key, sizeof(needs.cookie_key), 0) != sizeof(needs.cookie_key))
		return tp_fail(error, "no random numbers: %s", strerror(errno));
	daemon->pipeline = tp_pipeline_create(&needs, error);
	if (daemon->pipeline)
		tp_log_rules_failure(daemon->pipeline->snapshot);
	return daemon->pipeline != NULL;
}

static void start_workers(struct tp_daemon *daemon)
{
	for (unsigned core = 0; core < daemon->plan.count; core++) {
		struct tp_worker *worker = &daemon->workers[core];

		tp_worker_init(worker, daemon->pipeline, &daemon->ports, core);
		if (worker->express && worker->source_count == 0 && daemon->ports.count > 0)
			tp_log("dataplane.express-cpus: CPU %u polls nothing, as no port is on its "
			       "NUMA node",
			       daemon->plan.cores[core].cpu);
		rte_eal_remote_launch(tp_worker_run, worker, core + 1);
	}
}

/* Returns whether there were any. Without them it starts all the same. */
static bool restore_sessions(struct tp_daemon *daemon)
{
	struct tp_restored restored;
	struct tp_error error;

	if (!tp_sessions_restore(daemon->pipeline, daemon->state_dir, tp_clock_ms(daemon->clock),
				 &restored, &error))
		tp_log("%s", error.text);
	if (restored.sessions + restored.refused > 0)
		tp_log("took up %" PRIu64 " saved sessions; %" PRIu64
		       " more are no longer permitted, or found no room",
		       restored.sessions, restored.refused);
	return restored.sessions > 0;
}

/* A standby's sessions are the master's, and go on there. */
static bool save_sessions(const struct tp_daemon *daemon)
{
	struct tp_error error;

	if (!daemon->keeps_sessions || tp_is_standby(daemon->pipeline))
		return false;
	if (tp_sessions_save(daemon->pipeline, daemon->state_dir, tp_clock_ms(daemon->clock),
			     &error))
		return true;
	tp_log("%s, so all sessions end", error.text);
	return false;
}

static void stop_workers(struct tp_daemon *daemon)
{
	for (unsigned core = 0; core < daemon->plan.count; core++)
		tp_store(daemon->workers[core].must_stop, true);
	rte_eal_mp_wait_lcore();
	daemon->stop_by_ms = tp_clock_ms(daemon->clock) + LAST_EVENTS_MS;
	tp_membership_stop(&daemon->membership);
	if (!save_sessions(daemon))
		tp_pipeline_end_sessions(daemon->pipeline);
}

static void leave_loop(evutil_socket_t signal, short events, void *loop)
{
	(void)signal, (void)events;
	event_base_loopbreak(loop);
}

/* The tap driver is sent a real-time signal for each packet. Blocked here, it wakes a worker. */
static void leave_signals_to_workers(void)
{
	sigset_t signals;

	sigemptyset(&signals);
	for (int signal = SIGRTMIN; signal <= SIGRTMAX; signal++)
		sigaddset(&signals, signal);
	pthread_sigmask(SIG_BLOCK, &signals, NULL);
}

/* For the ports that raise no interrupt. */
static void look_at_links(evutil_socket_t unused, short events, void *context)
{
	struct tp_ports *ports = context;

	(void)unused, (void)events;
	for (unsigned port = 0; port < ports->count; port++)
		tp_link_look(ports, port);
}

static bool start_taps(struct tp_daemon *daemon, struct tp_error *error)
{
	daemon->taps = tp_taps_create(daemon);
	if (!tp_taps_prepare(daemon->taps, daemon->started_with, error))
		return false;
	tp_taps_apply(daemon->taps);
	return true;
}

void tp_daemon_announce(struct tp_daemon *daemon, uint32_t revision)
{
	struct tp_counters *counters = tp_shared_counters(daemon->shared);
	const struct tp_numbering *interfaces = &daemon->pipeline->snapshot->interface_numbers;

	for (size_t i = 0; i < interfaces->count; i++)
		tp_store(counters->interface_ids,
			 RTE_MAX(counters->interface_ids, interfaces->ids[i] + 1));
	tp_publish(counters->revision, revision);
}

static bool forward_until_stopped(struct tp_daemon *daemon, unsigned revision,
				  struct tp_error *error)
{
	struct tp_rpc_server *server =
		tp_rpc_server_create(daemon->loop, daemon->state_dir, TP_DATAPLANE_SOCKET,
				     tp_query_methods(), daemon, error);

	if (!server)
		return false;
	leave_signals_to_workers();

	struct tp_heartbeat *heartbeat = tp_heartbeat_start(daemon);
	struct event *links =
		event_new(daemon->loop, -1, EV_PERSIST, look_at_links, &daemon->ports);

	event_add(links, &(struct timeval){.tv_usec = LINK_LOOK_MS * 1000});

	struct event *calendar = tp_access_keeper_start(daemon);
	bool has_sessions = restore_sessions(daemon);

	daemon->link_keeper = tp_link_keeper_start(daemon->loop, daemon->pipeline, &daemon->ports);
	start_workers(daemon);
	daemon->route_keeper =
		tp_route_keeper_start(daemon->loop, daemon->pipeline, &daemon->ports);
	daemon->tunnels = tp_tunnel_service_start(daemon);

	struct event *doorman = tp_doorman_start(daemon, error);
	bool has_started = doorman && start_taps(daemon, error) &&
			   tp_membership_start(daemon, has_sessions, error);

	if (has_started) {
		tp_daemon_announce(daemon, revision);
		event_base_dispatch(daemon->loop);
	}
	tp_membership_hand_over(daemon);
	tp_link_keeper_stop(daemon->link_keeper);
	event_free(links);
	event_free(calendar);
	tp_doorman_stop(doorman);
	tp_query_release(daemon);
	tp_tunnel_service_stop(daemon->tunnels);
	tp_taps_destroy(daemon->taps);
	tp_route_keeper_stop(daemon->route_keeper);
	stop_workers(daemon);
	tp_heartbeat_stop(heartbeat);
	tp_rpc_server_destroy(server);
	return has_started;
}

bool tp_daemon_run(const char *state_dir, struct tp_error *error)
{
	struct tp_daemon *daemon = tp_allocate_lines(sizeof(*daemon));
	struct event_base *loop = event_base_new();
	struct event *stops[] = {evsignal_new(loop, SIGTERM, leave_loop, loop),
				 evsignal_new(loop, SIGINT, leave_loop, loop)};
	unsigned revision;

	for (size_t i = 0; i < TP_COUNT(stops); i++)
		event_add(stops[i], NULL);
	daemon->loop = loop;
	daemon->state_dir = state_dir;
	signal(SIGPIPE, SIG_IGN);

	bool ran = tp_state_dir_lock(state_dir, "turnpike-dp", error) &&
		   load_config(daemon, state_dir, &revision, error) && plan_cores(daemon, error) &&
		   tp_membership_prepare(daemon, error) && start_ports_quietly(daemon, error) &&
		   start_pipeline(daemon, state_dir, error);

	if (ran) {
		tp_list_keeper_start(daemon);
		ran = tp_shields_open(&daemon->ports, error) &&
		      forward_until_stopped(daemon, revision, error);
	}
	tp_membership_stop(&daemon->membership);
	tp_list_keeper_stop(&daemon->lists);
	tp_eal_hold_messages();
	tp_ports_stop(&daemon->ports);
	tp_eal_release_messages(false);
	tp_pipeline_destroy(daemon->pipeline);
	if (daemon->shared)
		tp_shared_close(daemon->shared);
	tp_config_free(daemon->committed);
	tp_config_free(daemon->started_with);
	for (size_t i = 0; i < TP_COUNT(stops); i++)
		event_free(stops[i]);
	event_base_free(loop);
	free(daemon);
	return ran;
}
