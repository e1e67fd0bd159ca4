#include "pipeline/cluster/membership.h"

#include "config/host.h"
#include "pipeline/daemon.h"

#include <unistd.h>

#include <sodium.h>

enum {
	HANDOVER_MS = 2000
};

bool tp_membership_prepare(struct tp_daemon *daemon, struct tp_error *error)
{
	const struct tp_cluster_config *config = &daemon->started_with->cluster;
	struct tp_membership *membership = &daemon->membership;

	if (!config->name)
		return true;
	if (!tp_paths_open(&membership->paths, config, error))
		return false;
	/* First, so that the other process never has the key. */
	membership->will = tp_will_create(&membership->paths, error);
	return membership->will &&
	       tp_cluster_read_key(config, daemon->state_dir, &membership->key, error);
}

bool tp_membership_start(struct tp_daemon *daemon, bool has_sessions, struct tp_error *error)
{
	struct tp_cluster_counters *counters = &tp_shared_counters(daemon->shared)->cluster;
	struct tp_pipeline *pipeline = daemon->pipeline;
	struct tp_membership *membership = &daemon->membership;

	if (!pipeline->cluster)
		return true;
	membership->courier =
		tp_courier_start(&(struct tp_courier_needs){pipeline, counters, &membership->key,
							    daemon->clock, has_sessions},
				 error);

	struct tp_pulse_needs needs = {
		.pipeline = pipeline,
		.sources = {pipeline, &daemon->ports, daemon->workers, daemon->plan.count},
		.counters = counters,
		.key = &membership->key,
		.paths = &membership->paths,
		.will = membership->will,
		.courier = membership->courier,
		.clock = daemon->clock,
	};

	if (membership->courier)
		membership->pulse = tp_pulse_start(&needs, error);
	sodium_memzero(&membership->key, sizeof(membership->key));
	return membership->pulse != NULL;
}

void tp_membership_hand_over(struct tp_daemon *daemon)
{
	uint64_t until_ms = tp_clock_ms(daemon->clock) + HANDOVER_MS;
	struct tp_pulse *pulse = daemon->membership.pulse;
	struct tp_pulse_view view;

	if (!pulse)
		return;
	tp_pulse_retire(pulse);
	do {
		usleep(5000);
		tp_pulse_look(pulse, &view);
	} while (view.now_ms < until_ms &&
		 (view.election.own.stance == TP_STANCE_LEAVING ||
		  (view.election.own.stance == TP_STANCE_MASTER &&
		   tp_election_successor(&view.election, view.now_ms) != 0)));
}

void tp_membership_stop(struct tp_membership *membership)
{
	tp_pulse_stop(membership->pulse);
	tp_courier_stop(membership->courier);
	tp_will_destroy(membership->will);
	tp_paths_close(&membership->paths);
	sodium_memzero(membership, sizeof(*membership));
}
