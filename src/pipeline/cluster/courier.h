/* The thread that carries replication over the link to the peer. Any thread may make these calls.
 */
#pragma once

#include "ipc/peer_link.h"
#include "pipeline/cluster/replication.h"
#include "runtime/clock.h"

struct tp_courier_needs {
	struct tp_pipeline *pipeline;
	struct tp_cluster_counters *counters;
	const struct tp_cluster_key *key;
	struct tp_clock clock;
	bool has_sessions;
};

struct tp_courier *tp_courier_start(const struct tp_courier_needs *needs, struct tp_error *error);
void tp_courier_stop(struct tp_courier *courier);

enum tp_table_state tp_courier_table(const struct tp_courier *courier, uint64_t now_ms);
/* False with the reason, if there is one yet. */
bool tp_courier_is_connected(struct tp_courier *courier, struct tp_error *trouble);

/* As those of tp_replication. */
void tp_courier_verify(struct tp_courier *courier);
json_t *tp_courier_take_verdict(struct tp_courier *courier);
