#include "pipeline/query/cluster.h"

#include "pipeline/daemon.h"

enum {
	LOOK_US = 5000,
	FAILOVER_MS = 5000,
	VERIFY_MS = 50000,
};

static const struct tp_cluster_config *cluster_of(const struct tp_daemon *daemon)
{
	return &daemon->started_with->cluster;
}

static const struct tp_member_config *member_with(const struct tp_daemon *daemon, unsigned id)
{
	const struct tp_cluster_config *cluster = cluster_of(daemon);

	return cluster->self->id == id ? cluster->self : tp_cluster_peer(cluster);
}

/* NULL if it is not heard. */
static const struct tp_ballot *ballot_of(const struct tp_pulse_view *view, unsigned id)
{
	const struct tp_election *election = &view->election;

	if (id == election->id)
		return &election->own;
	return tp_election_hears(election, id, view->now_ms) ? &election->others[id].ballot : NULL;
}

/* The standby, if there is a master too and the two are in step. Otherwise it gives the reason. */
static const struct tp_member_config *find_standby(const struct tp_daemon *daemon, bool must_be_fit,
						   struct tp_error *why)
{
	const struct tp_member_config *self = cluster_of(daemon)->self;
	const struct tp_member_config *peer = tp_cluster_peer(cluster_of(daemon));
	struct tp_pulse_view view;

	tp_pulse_look(daemon->membership.pulse, &view);

	bool is_master = view.election.own.stance == TP_STANCE_MASTER;
	const struct tp_member_config *member = is_master ? peer : self;
	const struct tp_ballot *standby = ballot_of(&view, member->id);
	const struct tp_ballot *master = ballot_of(&view, (is_master ? self : peer)->id);

	if (!standby || !master)
		tp_fail(why, "member %s is not heard", peer->name);
	else if (standby->stance != TP_STANCE_STANDBY || master->stance != TP_STANCE_MASTER)
		tp_fail(why, "the roles are changing");
	else if (standby->table < TP_TABLE_PARTIAL || standby->is_stopping)
		tp_fail(why, "member %s does not have all the sessions yet", member->name);
	else if (must_be_fit && standby->table == TP_TABLE_PARTIAL)
		tp_fail(why, "member %s refuses some sessions; cluster verify lists them",
			member->name);
	else if (must_be_fit && standby->faults > master->faults)
		tp_fail(why, "member %s has more faults than the master, and would hand back",
			member->name);
	else
		return member;
	return NULL;
}

static void stop_waiting(struct tp_cluster_wait *wait)
{
	event_free(wait->timer);
	*wait = (struct tp_cluster_wait){0};
}

void tp_cluster_wait_end(struct tp_cluster_wait *wait, const char *why)
{
	struct tp_rpc_call *call = wait->call;

	if (!call)
		return;
	stop_waiting(wait);
	tp_rpc_refuse(call, TP_RPC_FAILED, "%s", why);
}

static json_t *failover_result(const struct tp_daemon *daemon, unsigned successor)
{
	struct tp_pulse_view view;

	tp_pulse_look(daemon->membership.pulse, &view);

	const struct tp_ballot *ballot = ballot_of(&view, successor);

	return ballot && ballot->stance == TP_STANCE_MASTER
		       ? json_pack("{ss}", "master", member_with(daemon, successor)->name)
		       : NULL;
}

static void look(evutil_socket_t unused, short events, void *context)
{
	struct tp_daemon *daemon = context;
	struct tp_cluster_wait *wait = &daemon->cluster_wait;
	struct tp_rpc_call *call = wait->call;
	json_t *result = wait->successor != 0 ? failover_result(daemon, wait->successor)
					      : tp_courier_take_verdict(daemon->membership.courier);
	struct tp_error why;

	(void)unused, (void)events;
	if (result) {
		stop_waiting(wait);
		tp_rpc_reply(call, result);
	} else if (wait->successor == 0 && !find_standby(daemon, false, &why)) {
		tp_cluster_wait_end(wait, why.text);
	} else if (tp_clock_ms(daemon->clock) >= wait->until_ms) {
		tp_cluster_wait_end(wait, wait->successor != 0
						  ? "the standby did not take over"
						  : "the comparison did not finish in time");
	}
}

/* False means that the call has been refused. */
static bool begin_waiting(struct tp_daemon *daemon, struct tp_rpc_call *call, json_t *params,
			  bool is_failover)
{
	struct tp_cluster_wait *wait = &daemon->cluster_wait;
	const struct tp_member_config *standby = NULL;
	struct tp_error why;

	if (json_object_size(params) > 0)
		tp_rpc_refuse(call, TP_RPC_INVALID_PARAMS, "it takes no parameters");
	else if (!daemon->membership.pulse)
		tp_rpc_refuse(call, TP_RPC_FAILED, "this firewall is not a member of a cluster");
	else if (wait->call)
		tp_rpc_refuse(call, TP_RPC_CONFLICT, "a failover or a comparison is under way");
	else if (!(standby = find_standby(daemon, is_failover, &why)))
		tp_rpc_refuse(call, TP_RPC_FAILED, "%s", why.text);
	if (!standby)
		return false;
	*wait = (struct tp_cluster_wait){
		.call = call,
		.timer = event_new(daemon->loop, -1, EV_PERSIST, look, daemon),
		.until_ms = tp_clock_ms(daemon->clock) + (is_failover ? FAILOVER_MS : VERIFY_MS),
		.successor = is_failover ? standby->id : 0,
	};
	event_add(wait->timer, &(struct timeval){.tv_usec = LOOK_US});
	return true;
}

void tp_cluster_failover(struct tp_rpc_call *call, json_t *params, void *daemon)
{
	if (begin_waiting(daemon, call, params, true))
		tp_pulse_ask_to_swap(((struct tp_daemon *)daemon)->membership.pulse);
}

void tp_cluster_verify(struct tp_rpc_call *call, json_t *params, void *daemon)
{
	if (begin_waiting(daemon, call, params, false))
		tp_courier_verify(((struct tp_daemon *)daemon)->membership.courier);
}
