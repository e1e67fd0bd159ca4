/* The quotas and counters of tenants.
 *
 * Ownership: every slow core changes a tenant's use, atomically. Each core counts drops in its
 * role. A flow of the firewall's own comes near none of this. */
#pragma once

#include "pipeline/pipeline.h"

enum {
	TP_TENANT_IDS = 2 * TP_MAX_TENANTS + 1 /* With 0, for none. */
};

struct tp_tenant_use {
	_Alignas(64) uint64_t sessions;
	uint64_t opened;
	uint64_t paid_until_ns; /* When it will have earned the connections that it has had. */
};

/* Counts a new session, unless a quota forbids it. */
enum tp_drop tp_tenant_admit(const struct tp_role *role, const struct tp_interface *ingress);

/* For one that was adopted, has ended, or did not open after all. */
static inline void tp_tenant_count(const struct tp_pipeline *pipeline,
				   const struct tp_interface *ingress, int change)
{
	if (unlikely(ingress->tenant != 0))
		__atomic_fetch_add(&pipeline->tenants[ingress->tenant].sessions, change,
				   __ATOMIC_RELAXED);
}

/* The rest is for housekeeping. */

/* Zeroes the counters of the tenants that a snapshot, which is about to be published, brings. */
void tp_tenants_welcome(struct tp_pipeline *pipeline, const struct tp_snapshot *snapshot);

struct tp_tenant_facts {
	uint64_t sessions, opened;
	uint64_t drops[TP_DROPS];
};

/* `index` is that in the current configuration. */
struct tp_tenant_facts tp_tenant_facts(const struct tp_pipeline *pipeline, size_t index);
/* Whether a new session would be refused for their number. */
bool tp_tenant_is_full(const struct tp_pipeline *pipeline, const struct tp_interface *ingress);
