#include "pipeline/tenants.h"

#include "pipeline/slow.h"

static const uint64_t second_ns = 1000000000;

/* A tenant that has been quiet may open one second's worth at once. */
static bool take_turn(struct tp_tenant_use *use, uint32_t per_second, uint64_t now_ms)
{
	uint64_t now_ns = now_ms * 1000000, before = tp_load(use->paid_until_ns), after;

	do {
		after = RTE_MAX(before, now_ns) + second_ns / per_second;
		if (after > now_ns + second_ns)
			return false;
	} while (!tp_exchange_if(use->paid_until_ns, &before, after));
	return true;
}

TP_RARE enum tp_drop tp_tenant_admit(const struct tp_role *role, const struct tp_interface *ingress)
{
	const struct tp_tenant_config *quota = ingress->zone->tenant;
	struct tp_tenant_use *use = &role->pipeline->tenants[ingress->tenant];
	uint64_t sessions = __atomic_add_fetch(&use->sessions, 1, __ATOMIC_RELAXED);
	enum tp_drop verdict = TP_PASS;

	if (quota->max_sessions != 0 && sessions > quota->max_sessions)
		verdict = TP_DROP_TENANT_SESSIONS;
	else if (quota->connections_per_second != 0 &&
		 !take_turn(use, quota->connections_per_second, role->now_ms))
		verdict = TP_DROP_TENANT_RATE;
	if (verdict == TP_PASS)
		__atomic_fetch_add(&use->opened, 1, __ATOMIC_RELAXED);
	else
		tp_tenant_count(role->pipeline, ingress, -1);
	return verdict;
}

bool tp_tenant_is_full(const struct tp_pipeline *pipeline, const struct tp_interface *ingress)
{
	const struct tp_tenant_config *quota = ingress->zone->tenant;

	return quota && quota->max_sessions != 0 &&
	       tp_load(pipeline->tenants[ingress->tenant].sessions) >= quota->max_sessions;
}

TP_RARE void tp_tenant_note_drop(const struct tp_role *role, const struct rte_mbuf *mbuf,
				 unsigned port, enum tp_drop reason, unsigned weight)
{
	unsigned vlan = tp_frame_vlan(rte_pktmbuf_mtod(mbuf, uint8_t *), mbuf->data_len);
	const struct tp_interface *interface = role->snapshot->ports[port].by_vlan[vlan];

	if (!interface)
		return;
	role->tenant_drops[interface->tenant][reason] += weight;
	tp_record_owner(role->recorder, reason, interface->tag);
}

/* The roles of all cores, and then NULL. */
static const struct tp_role *role_at(const struct tp_pipeline *pipeline, unsigned place)
{
	if (place < pipeline->express_count)
		return &pipeline->express[place]->role;
	place -= pipeline->express_count;
	return place < pipeline->slow_count ? &pipeline->slow[place]->role : NULL;
}

void tp_tenants_welcome(struct tp_pipeline *pipeline, const struct tp_snapshot *snapshot)
{
	const struct tp_numbering *numbers = &snapshot->tenant_numbers;
	const struct tp_role *role;

	for (size_t i = 0; i < numbers->count; i++) {
		if (numbers->ancestors[i] != TP_NO_ANCESTOR)
			continue;
		pipeline->tenants[numbers->ids[i] + 1] = (struct tp_tenant_use){0};
		for (unsigned place = 0; (role = role_at(pipeline, place)); place++)
			memset(role->tenant_drops[numbers->ids[i] + 1], 0,
			       sizeof(*role->tenant_drops));
	}
}

struct tp_tenant_facts tp_tenant_facts(const struct tp_pipeline *pipeline, size_t index)
{
	unsigned tenant = pipeline->snapshot->tenant_numbers.ids[index] + 1;
	struct tp_tenant_facts facts = {.sessions = tp_load(pipeline->tenants[tenant].sessions),
					.opened = tp_load(pipeline->tenants[tenant].opened)};
	const struct tp_role *role;

	for (unsigned place = 0; (role = role_at(pipeline, place)); place++)
		for (enum tp_drop reason = TP_PASS + 1; reason < TP_DROPS; reason++)
			facts.drops[reason] += tp_load(role->tenant_drops[tenant][reason]);
	return facts;
}
