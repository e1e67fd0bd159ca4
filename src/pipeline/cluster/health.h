/* What counts against a member: watched links and next hops, and its packet cores. It starts
 * zeroed. */
#pragma once

#include "pipeline/worker.h"
#include "sync/damper.h"

struct tp_health {
	uint64_t watched_ports; /* A bit for each running port. */
	unsigned hop_count;
	bool is_configured;
	/* A port that a commit has brought in gets time for its link to come up. */
	uint64_t excused_until_ms[TP_MAX_PORTS];
	struct tp_damper ports[TP_MAX_PORTS], hops[TP_MOST_WATCHED_HOPS], cores;
};

struct tp_health_sources {
	const struct tp_pipeline *pipeline;
	const struct tp_ports *ports;
	const struct tp_worker *workers;
	unsigned worker_count;
};

struct tp_faults {
	uint8_t count;
	enum tp_cause cause; /* Of the gravest. */
};

/* For housekeeping, with each snapshot. */
void tp_health_configure(struct tp_health *health, const struct tp_pipeline *pipeline,
			 uint64_t now_ms);
/* It makes no system call. */
struct tp_faults tp_health_check(struct tp_health *health, const struct tp_health_sources *sources,
				 uint64_t now_ms);
