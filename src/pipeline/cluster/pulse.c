#include "pipeline/cluster/pulse.h"

#include "base/heap.h"
#include "pipeline/cluster/member.h"

#include <poll.h>
#include <pthread.h>
#include <stdlib.h>

enum {
	LOOK_MS = 1, /* At its own health. */
	HEARD_AT_ONCE = 64,
	ASKING_MS = 1000,
};

struct tp_pulse {
	struct tp_pulse_needs needs;
	pthread_t thread;
	struct tp_beacon beacon;
	struct tp_ballot sent;
	uint64_t sent_ms;

	pthread_mutex_t lock; /* For the rest. */
	struct tp_pulse_view view;
	unsigned heartbeat_ms;
	uint64_t asking_until_ms;
	bool must_stop;
};

/* Returns how many datagrams there were. */
static unsigned hear_path(struct tp_pulse *pulse, unsigned path)
{
	struct tp_pulse_view *view = &pulse->view;
	struct tp_cluster_counters *counters = pulse->needs.counters;
	uint8_t datagram[1024];
	unsigned count = 0;

	for (ssize_t size;
	     count < HEARD_AT_ONCE &&
	     (size = recv(pulse->needs.paths->sockets[path], datagram, sizeof(datagram), 0)) >= 0;
	     count++) {
		struct tp_ballot ballot;
		enum tp_hearing hearing = tp_beacon_open(
			&pulse->beacon, path, (struct tp_bytes){datagram, (size_t)size}, &ballot);

		if (hearing == TP_HEARD_NEWS)
			tp_election_hear(&view->election, pulse->beacon.peer_id, &ballot,
					 view->now_ms);
		if (hearing == TP_HEARD_NEWS || hearing == TP_HEARD_AGAIN)
			view->path_heard_ms[path] = view->now_ms;
		if (hearing == TP_HEARD_REFUSED)
			tp_store(counters->heartbeats_refused, counters->heartbeats_refused + 1);
	}
	return count;
}

static void decide(struct tp_pulse *pulse)
{
	struct tp_pipeline *pipeline = pulse->needs.pipeline;
	struct tp_pulse_view *view = &pulse->view;
	struct tp_election *election = &view->election;
	struct tp_faults faults =
		tp_health_check(&view->health, &pulse->needs.sources, view->now_ms);
	uint64_t role_changes = pipeline->cluster->role_changes;

	election->own.faults = faults.count;
	election->fault_cause = faults.cause;
	election->own.table = tp_courier_table(pulse->needs.courier, view->now_ms);
	if (view->now_ms >= pulse->asking_until_ms)
		election->own.wants_role = false;
	tp_election_step(election, view->now_ms);
	if (election->own.stance != pipeline->stance ||
	    election->claims != pipeline->cluster->claims)
		tp_cluster_take_stance(pipeline, election->own.stance, election->own.cause,
				       election->claims, view->now_ms);
	if (role_changes != pipeline->cluster->role_changes)
		view->changed_ms = view->now_ms;
}

static bool is_news(const struct tp_ballot *a, const struct tp_ballot *b)
{
	return a->stance != b->stance || a->successor != b->successor || a->faults != b->faults ||
	       a->table != b->table || a->wants_role != b->wants_role || a->dead_ms != b->dead_ms;
}

static void beat(struct tp_pulse *pulse)
{
	const struct tp_pulse_view *view = &pulse->view;
	struct tp_sealed_ballot sealed[TP_CLUSTER_PATHS];

	if (view->now_ms < pulse->sent_ms + pulse->heartbeat_ms &&
	    !is_news(&view->election.own, &pulse->sent))
		return;
	pulse->sent = view->election.own;
	pulse->sent_ms = view->now_ms;
	tp_beacon_seal(&pulse->beacon, &pulse->sent, sealed);
	tp_paths_send(pulse->needs.paths, sealed);
}

static void count(const struct tp_pulse *pulse)
{
	const struct tp_pulse_view *view = &pulse->view;
	const struct tp_election *election = &view->election;
	struct tp_cluster_counters *counters = pulse->needs.counters;
	const struct tp_ballot *standby =
		election->own.stance == TP_STANCE_STANDBY
			? &election->own
			: &election->others[tp_election_successor(election, view->now_ms)].ballot;
	unsigned paths_up = 0;

	for (unsigned path = 0; path < TP_CLUSTER_PATHS; path++)
		paths_up += tp_pulse_path_is_up(view, path);
	tp_store(counters->paths_up, paths_up);
	tp_store(counters->stance, election->own.stance);
	tp_store(counters->role_changes, pulse->needs.pipeline->cluster->role_changes);
	tp_store(counters->faults, election->own.faults);
	tp_store(counters->is_in_step, standby->table == TP_TABLE_IN_STEP);
}

static void *run(void *context)
{
	struct tp_pulse *pulse = context;
	const struct tp_paths *paths = pulse->needs.paths;
	struct tp_sealed_ballot last_words[TP_CLUSTER_PATHS];
	struct pollfd sockets[TP_CLUSTER_PATHS];

	pthread_setname_np(pthread_self(), "heartbeat");
	tp_run_in_real_time();
	tp_beacon_seal(&pulse->beacon, &(struct tp_ballot){.has_ended = true}, last_words);
	tp_will_sign(pulse->needs.will, last_words);
	for (unsigned path = 0; path < paths->count; path++)
		sockets[path] = (struct pollfd){.fd = paths->sockets[path], .events = POLLIN};
	while (!tp_load(pulse->must_stop)) {
		unsigned heard = 0;

		pthread_mutex_lock(&pulse->lock);
		pulse->view.now_ms = tp_clock_ms(pulse->needs.clock);
		for (unsigned path = 0; path < paths->count; path++)
			heard += hear_path(pulse, path);
		decide(pulse);
		beat(pulse);
		count(pulse);
		pthread_mutex_unlock(&pulse->lock);
		/* A flood must not keep a thread that runs in real time from sleeping. */
		poll(sockets, heard < HEARD_AT_ONCE ? paths->count : 0, LOOK_MS);
	}
	return NULL;
}

/* A commit can have changed the members, which takes a restart. Until then this one keeps on. */
void tp_pulse_configure(struct tp_pulse *pulse)
{
	const struct tp_pipeline *pipeline = pulse->needs.pipeline;
	const struct tp_cluster_config *config = &pipeline->snapshot->config->cluster;
	struct tp_election *election = &pulse->view.election;

	pthread_mutex_lock(&pulse->lock);
	tp_health_configure(&pulse->view.health, pipeline, pulse->view.now_ms);
	if (config->self) {
		pulse->heartbeat_ms = config->heartbeat_ms;
		election->own.priority = (uint8_t)config->self->priority;
		election->rules.dead_ms = config->dead_ms;
		election->rules.preempts = config->preempts;
		election->rules.preempt_delay_ms = config->preempt_delay_ms;
	}
	pthread_mutex_unlock(&pulse->lock);
}

static void init_lock(pthread_mutex_t *lock)
{
	pthread_mutexattr_t attributes;

	pthread_mutexattr_init(&attributes);
	pthread_mutexattr_setprotocol(&attributes, PTHREAD_PRIO_INHERIT);
	pthread_mutex_init(lock, &attributes);
	pthread_mutexattr_destroy(&attributes);
}

struct tp_pulse *tp_pulse_start(const struct tp_pulse_needs *needs, struct tp_error *error)
{
	const struct tp_cluster_config *config = &needs->pipeline->hardware.started_with->cluster;
	struct tp_pulse *pulse = tp_allocate(1, sizeof(*pulse));
	struct tp_election_rules rules = {.member_count = (unsigned)config->member_count,
					  .dead_ms = config->dead_ms};

	pulse->needs = *needs;
	pulse->view.now_ms = pulse->view.changed_ms = tp_clock_ms(needs->clock);
	init_lock(&pulse->lock);
	tp_beacon_start(&pulse->beacon, needs->key, config->self->id, tp_cluster_peer(config)->id);
	tp_election_start(&pulse->view.election, config->self->id, rules, pulse->view.now_ms);
	tp_pulse_configure(pulse);
	count(pulse);
	tp_store(needs->counters->member, config->self->id);
	if (pthread_create(&pulse->thread, NULL, run, pulse) == 0)
		return pulse;
	tp_beacon_clear(&pulse->beacon);
	free(pulse);
	tp_fail(error, "cluster: cannot start a thread");
	return NULL;
}

void tp_pulse_stop(struct tp_pulse *pulse)
{
	if (!pulse)
		return;
	tp_store(pulse->must_stop, true);
	pthread_join(pulse->thread, NULL);
	tp_beacon_clear(&pulse->beacon);
	pthread_mutex_destroy(&pulse->lock);
	free(pulse);
}

void tp_pulse_ask_to_swap(struct tp_pulse *pulse)
{
	struct tp_election *election = &pulse->view.election;

	pthread_mutex_lock(&pulse->lock);
	election->wants_to_leave = election->own.stance == TP_STANCE_MASTER;
	election->own.wants_role = election->own.stance == TP_STANCE_STANDBY;
	pulse->asking_until_ms = pulse->view.now_ms + ASKING_MS;
	pthread_mutex_unlock(&pulse->lock);
}

void tp_pulse_retire(struct tp_pulse *pulse)
{
	pthread_mutex_lock(&pulse->lock);
	pulse->view.election.own.is_stopping = true;
	pthread_mutex_unlock(&pulse->lock);
}

void tp_pulse_look(struct tp_pulse *pulse, struct tp_pulse_view *view)
{
	pthread_mutex_lock(&pulse->lock);
	*view = pulse->view;
	pthread_mutex_unlock(&pulse->lock);
}
