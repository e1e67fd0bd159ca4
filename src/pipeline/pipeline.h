/* What the packet cores share, and the roles that they play. The pipeline knows no ports and no
 * clock: packets and the time are handed in, and packets and events come out through `outlets`.
 * So the daemon, replay and the tests all run the same code. */
#pragma once

#include "flow/table.h"
#include "pipeline/cluster/state.h"
#include "pipeline/recorder.h"
#include "pipeline/screen/state.h"
#include "pipeline/snapshot.h"
#include "policy/nat_ports.h"
#include "runtime/cores.h"

#include <rte_rcu_qsbr.h>

enum {
	TP_BURST = 64
};

struct tp_outlets {
	void *context;
	/* Takes as many packets as it can, and returns how many. `queue` is the express core. */
	unsigned (*transmit)(void *context, unsigned port, unsigned queue, struct rte_mbuf **mbufs,
			     unsigned count);
	/* `core` is a place in the plan. False means that the event is lost. */
	bool (*report)(void *context, unsigned core, const struct tp_event *event);
};

struct tp_pipeline_needs {
	const struct tp_config
		*config; /* Borrowed until the pipeline is destroyed, as are the rest. */
	const struct tp_core_plan *plan;
	struct tp_core_counters *counters; /* One for each core of the plan. */
	struct rte_mempool *buffers;
	const struct tp_mac *port_macs;
	struct tp_outlets outlets;
	uint64_t seed; /* Of every keyed hash. */
	struct tp_cookie_key cookie_key;
	const char *folder, *cache_folder; /* As in tp_inspection_state. */
	bool ignore_links; /* No MTUs, and no neighbours to resolve. */
	bool ignore_checksums;
};

/* Work that every slow core does on each of its sessions, in bounded steps. */
struct tp_sweep {
	unsigned number; /* Raising it starts a sweep. */
	const struct tp_session_filter *to_clear; /* NULL: check them against the snapshot. */
	/* NULL, or a bit for each session: decide afresh on those, and leave the others alone. */
	const uint64_t *suspects;
	enum tp_end_reason reason; /* For suspects that end. */
};

struct tp_pipeline {
	struct tp_table table;
	struct tp_neighbors *neighbors;
	struct tp_routing *routing;
	struct tp_tenant_use *tenants; /* By an interface's `tenant`. */
	struct tp_snapshot *snapshot;
	struct tp_wiretap *wiretap; /* NULL unless someone captures. */
	struct tp_host_state *host; /* NULL until there is a tap. */
	struct tp_vpn *vpn; /* NULL until there is a tunnel, and in a replay. */
	/* Who is signed in; and who was, while their sessions are being ended. Each may be NULL. */
	struct tp_people *people, *departing;
	struct tp_sweep sweep;
	struct tp_hardware hardware;
	struct tp_shields *shields; /* The lists that XDP has. NULL without ports. */
	struct rte_mempool *buffers;
	struct tp_outlets outlets;
	bool ignore_checksums;
	unsigned express_count, slow_count;
	uint8_t stance; /* A tp_stance. */
	struct tp_cluster_state *cluster; /* NULL unless it is a member of one. */
	struct tp_lineage *lineages; /* By session. NULL until one can be adopted. */
	struct tp_express *express[TP_MAX_CORES];
	struct tp_slow *slow[TP_MAX_CORES];
	/* Readers of the table: the cores by their place in the plan, then the two below. */
	struct rte_rcu_qsbr *readers;
	int64_t unix_offset_ms; /* From the cores' clock to the calendar's. Housekeeping keeps it.
				 */
	int64_t calendar_s; /* The Unix time that the schedules stand at. */
	struct tp_screen_state screens;
	struct tp_inspection_state inspection;
	_Alignas(64) struct tp_nat_exhaustion exhaustion;
};

enum {
	TP_HOUSEKEEPING_READER = TP_MAX_CORES,
	TP_REPLICATING_READER,
	TP_READERS,
};

static inline bool tp_is_standby(const struct tp_pipeline *pipeline)
{
	return tp_load(pipeline->stance) == TP_STANCE_STANDBY;
}

/* Of a time on the cores' clock. */
static inline int64_t tp_unix_s(const struct tp_pipeline *pipeline, uint64_t clock_ms)
{
	return (int64_t)(clock_ms + (uint64_t)tp_load(pipeline->unix_offset_ms)) / 1000;
}

/* What both roles have. `snapshot` and `now_ms` are renewed at the start of each turn. */
struct tp_role {
	struct tp_pipeline *pipeline;
	const struct tp_snapshot *snapshot;
	struct tp_core_counters *counters;
	uint64_t now_ms; /* Above 0, and never going back. */
	struct tp_recorder *recorder;
	uint64_t (*tenant_drops)[TP_DROPS]; /* By an interface's `tenant`. */
	unsigned index; /* Among the cores with this role. */
	unsigned core; /* Its place in the plan. */
};

/* Raises the alarm of the screen, if any, whose drop this is. In screen/alarm.c. */
void tp_alarm_on_drop(const struct tp_role *role, const struct rte_mbuf *mbuf, unsigned port,
		      enum tp_drop reason);

/* Counts it for the tenant, if any, whose frame it is. In tenants.c. */
void tp_tenant_note_drop(const struct tp_role *role, const struct rte_mbuf *mbuf, unsigned port,
			 enum tp_drop reason, unsigned weight);

/* Counts and records a dropped frame, which stands for `weight` received ones. It does not free it.
 */
static inline void tp_role_note_drop(const struct tp_role *role, const struct rte_mbuf *mbuf,
				     unsigned port, enum tp_drop reason, unsigned weight)
{
	role->counters->drops[reason] += weight;
	tp_record(role->recorder, mbuf, port, reason, role->now_ms);
	if (role->snapshot->screened_ports >> port & 1)
		tp_alarm_on_drop(role, mbuf, port, reason);
	if (unlikely(role->snapshot->tenant_ports >> port & 1))
		tp_tenant_note_drop(role, mbuf, port, reason, weight);
}

/* Gives a role what it has for itself, and takes that away again. */
void tp_role_equip(struct tp_role *role);
void tp_role_clear(struct tp_role *role);

/* How many packet buffers the pipeline can hold on to, and how much of DPDK's heap it needs. */
unsigned tp_pipeline_buffer_count(const struct tp_core_plan *plan);
size_t tp_pipeline_heap_size(const struct tp_core_plan *plan, uint32_t max_sessions);

struct tp_pipeline *tp_pipeline_create(const struct tp_pipeline_needs *needs,
				       struct tp_error *error);
/* The cores must have stopped, for this and the next two. */
void tp_pipeline_destroy(struct tp_pipeline *pipeline);
/* Plays every core in turn until none has anything left to do at this time. */
void tp_pipeline_settle(struct tp_pipeline *pipeline, uint64_t now_ms);
/* Ends every session, so that those which are logged get their closing event, and tells the last
 * alarms. */
void tp_pipeline_end_sessions(struct tp_pipeline *pipeline);
