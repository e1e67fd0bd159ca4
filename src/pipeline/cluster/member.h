/* The pipeline as a member of a cluster: all that the rest of it calls. */
#pragma once

#include "pipeline/slow.h"

/* Before any core runs. Each is false without the memory. The first lets the pipeline adopt
 * sessions; the second does that too, and makes it a standby. */
bool tp_cluster_allow_adoption(struct tp_pipeline *pipeline);
bool tp_cluster_enrol(struct tp_pipeline *pipeline);
void tp_cluster_clear(struct tp_pipeline *pipeline);

/* For the one thread that runs the election. `claims` is that of tp_election. */
void tp_cluster_take_stance(struct tp_pipeline *pipeline, enum tp_stance stance,
			    enum tp_cause cause, uint64_t claims, uint64_t now_ms);

/* Part of each slow core's turn. Returns whether there was anything to do. */
bool tp_cluster_turn(struct tp_slow *core, bool time_has_passed);
/* For a session that the wheel has due. A standby sees no packets, so it cannot tell what is idle;
 * and after a takeover, each session has a whole timeout to show that it is not. True means that
 * its timer has been set again. */
bool tp_cluster_defers_timer(struct tp_slow *core, tp_session_id id);
/* Whether a session is not to be aged early, as it has yet to show whether it is in use. */
bool tp_cluster_spares(const struct tp_slow *core, tp_session_id id);

/* The MAC address that the members share on a port without one of its own, or else one member's. */
struct tp_mac tp_cluster_mac(const char *cluster, const char *port, const char *member);
