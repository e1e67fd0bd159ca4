/* The thread that sends and hears heartbeats, and runs the election. It needs no packet core, no
 * session and no turnpiked, and it never allocates or logs. Housekeeping makes these calls. */
#pragma once

#include "pipeline/cluster/courier.h"
#include "pipeline/cluster/health.h"
#include "sync/will.h"

struct tp_pulse_needs {
	struct tp_pipeline *pipeline;
	struct tp_health_sources sources;
	struct tp_cluster_counters *counters;
	const struct tp_cluster_key *key;
	const struct tp_paths *paths;
	struct tp_will *will;
	const struct tp_courier *courier;
	struct tp_clock clock;
};

struct tp_pulse *tp_pulse_start(const struct tp_pulse_needs *needs, struct tp_error *error);
/* Its will is then carried out. */
void tp_pulse_stop(struct tp_pulse *pulse);

/* After a commit. */
void tp_pulse_configure(struct tp_pulse *pulse);
/* On either member: asks for a planned failover. */
void tp_pulse_ask_to_swap(struct tp_pulse *pulse);
/* From now on it gives up the master's role if it can, and never takes it. */
void tp_pulse_retire(struct tp_pulse *pulse);

struct tp_pulse_view {
	uint64_t now_ms;
	struct tp_election election;
	struct tp_health health;
	uint64_t path_heard_ms[TP_CLUSTER_PATHS];
	uint64_t changed_ms; /* When it last became the master or the standby. */
};

void tp_pulse_look(struct tp_pulse *pulse, struct tp_pulse_view *view);

static inline bool tp_pulse_path_is_up(const struct tp_pulse_view *view, unsigned path)
{
	return view->path_heard_ms[path] != 0 &&
	       view->now_ms <
		       view->path_heard_ms[path] + 2 * (uint64_t)view->election.rules.dead_ms;
}
