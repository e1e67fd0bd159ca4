#include "pipeline/screen/opening.h"

#include "pipeline/screen/alarm.h"

enum {
	LIMITS = 2
};

_Static_assert(TP_SCREEN_DESTINATION_SESSIONS == TP_SCREEN_SOURCE_SESSIONS + 1,
	       "a session's quotas have a bit for each, in this order");

static uint64_t hash_for(const struct tp_pipeline *pipeline, const struct tp_decision *decision,
			 unsigned aspect, tp_u128 address)
{
	return tp_host_hash(&pipeline->table.secret, decision->ingress->scope, aspect, address);
}

/* A sweep is of a source's hosts, and a scan of the ports of one of those. */
struct attempt {
	uint64_t source, source_and_host;
};

static struct attempt attempt_of(const struct tp_pipeline *pipeline,
				 const struct tp_decision *decision)
{
	uint64_t source = hash_for(pipeline, decision, TP_SCREEN_ADDRESS_SWEEP,
				   decision->original.source.value);

	return (struct attempt){source, hash_for(pipeline, decision, TP_SCREEN_PORT_SCAN,
						 decision->original.destination.value + source)};
}

static uint64_t limited_host(const struct tp_pipeline *pipeline, const struct tp_decision *decision,
			     enum tp_screen screen)
{
	return hash_for(pipeline, decision, screen,
			screen == TP_SCREEN_SOURCE_SESSIONS
				? decision->original.source.value
				: decision->translation.endpoints.destination.value);
}

static tp_screen_set screens_for(const struct tp_decision *decision)
{
	tp_screen_set screens = decision->ingress->screens;

	if (!tp_has_ports(decision->protocol))
		screens &= ~TP_SCREEN_BIT(PORT_SCAN);
	if (decision->verdict != TP_PASS || decision->is_for_host)
		screens &= ~TP_QUOTA_SCREENS;
	return screens;
}

TP_INLINE_CALLEES void tp_screen_prefetch(const struct tp_role *role,
					  const struct tp_decision *decision)
{
	const struct tp_screen_state *state = &role->pipeline->screens;
	tp_screen_set screens = screens_for(decision);

	if (screens & TP_SCAN_SCREENS) {
		struct attempt attempt = attempt_of(role->pipeline, decision);

		rte_prefetch0(tp_spreads_line(state->spreads, attempt.source));
		rte_prefetch0(tp_spreads_line(state->spreads, attempt.source_and_host));
	}
	for (unsigned i = 0, screen = TP_SCREEN_SOURCE_SESSIONS; i < LIMITS; i++, screen++)
		if (screens >> screen & 1)
			rte_prefetch0(tp_quotas_line(
				&state->quotas, limited_host(role->pipeline, decision, screen)));
}

static tp_screen_set of_scans(const struct tp_role *role, const struct tp_decision *decision,
			      tp_screen_set screens)
{
	const uint32_t *thresholds = decision->ingress->zone->screens.thresholds;
	struct tp_spreads *spreads = role->pipeline->screens.spreads;
	struct attempt attempt = attempt_of(role->pipeline, decision);
	uint32_t service =
		tp_service_number(decision->protocol, decision->original.destination_port);
	tp_screen_set tripped = 0;

	if (screens & TP_SCREEN_BIT(ADDRESS_SWEEP) &&
	    !tp_spreads_admit(spreads, attempt.source, attempt.source_and_host,
			      thresholds[TP_SCREEN_ADDRESS_SWEEP], role->now_ms))
		tripped |= TP_SCREEN_BIT(ADDRESS_SWEEP);
	if (screens & TP_SCREEN_BIT(PORT_SCAN) &&
	    !tp_spreads_admit(spreads, attempt.source_and_host,
			      tp_scatter(attempt.source_and_host + service),
			      thresholds[TP_SCREEN_PORT_SCAN], role->now_ms))
		tripped |= TP_SCREEN_BIT(PORT_SCAN);
	return tripped;
}

tp_screen_set tp_screen_limits_reached(const struct tp_pipeline *pipeline,
				       const struct tp_decision *decision)
{
	const uint32_t *thresholds = decision->ingress->zone->screens.thresholds;
	tp_screen_set screens = screens_for(decision), reached = 0;

	for (unsigned i = 0, screen = TP_SCREEN_SOURCE_SESSIONS; i < LIMITS; i++, screen++)
		if (screens >> screen & 1 &&
		    tp_quotas_count(&pipeline->screens.quotas,
				    limited_host(pipeline, decision, screen)) >= thresholds[screen])
			reached |= 1U << screen;
	return reached;
}

TP_INLINE_CALLEES enum tp_drop tp_screen_opening(const struct tp_role *role,
						 const struct tp_packet *packet,
						 const struct tp_decision *decision)
{
	tp_screen_set screens = screens_for(decision);
	tp_screen_set tripped = screens & TP_SCAN_SCREENS ? of_scans(role, decision, screens) : 0;

	return tp_alarm_judge(role, packet,
			      tripped | tp_screen_limits_reached(role->pipeline, decision));
}

TP_INLINE_CALLEES void tp_screen_change_quotas(struct tp_pipeline *pipeline, tp_session_id id,
					       unsigned wanted)
{
	const struct tp_table *table = &pipeline->table;
	const struct tp_quotas *quotas = &pipeline->screens.quotas;
	uint16_t scope = table->wings[tp_wing_of(id, TP_TO_SERVER)].key.scope;
	unsigned counted = table->sessions[id].quotas;
	uint64_t hosts[LIMITS];

	/* The client is the source of one wing's packets, and the real server of the other's. */
	for (unsigned i = 0; i < LIMITS; i++) {
		hosts[i] = tp_host_hash(&table->secret, scope, TP_SCREEN_SOURCE_SESSIONS + i,
					tp_wing_source(table, tp_wing_of(id, i)).value);
		rte_prefetch0(tp_quotas_line(quotas, hosts[i]));
	}
	for (unsigned i = 0; i < LIMITS; i++) {
		if (counted >> i & ~(wanted >> i) & 1)
			tp_quotas_remove(quotas, hosts[i]);
		else if (wanted >> i & ~(counted >> i) & 1 && !tp_quotas_add(quotas, hosts[i]))
			wanted &= ~(1U << i);
	}
	table->sessions[id].quotas = wanted;
}
