#include "pipeline/screen/opening.h"

#include "pipeline/screen/alarm.h"

_Static_assert(TP_SCREEN_DESTINATION_SESSIONS == TP_SCREEN_SOURCE_SESSIONS + TP_TO_CLIENT,
	       "a session's quotas have a bit for the source of each wing");

/* Keyed hashes. A sweep is of a client's targets, and a scan of the ports of one of those. */
struct parties {
	uint64_t hosts[TP_DIRECTIONS]; /* The client, and the real server. */
	uint64_t client_and_target;
};

static struct parties parties_to(const struct tp_pipeline *pipeline,
				 const struct tp_decision *decision)
{
	const struct tp_hash_secret *secret = &pipeline->table.secret;
	uint16_t scope = decision->ingress->scope;
	uint64_t client =
		tp_host_hash(secret, scope, TP_TO_SERVER, decision->original.source.value);

	return (struct parties){
		{client, tp_host_hash(secret, scope, TP_TO_CLIENT,
				      decision->translation.endpoints.destination.value)},
		tp_host_hash(secret, scope, client, decision->original.destination.value),
	};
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
	struct parties parties = parties_to(role->pipeline, decision);

	if (decision->ingress->screens & TP_SCAN_SCREENS) {
		rte_prefetch0(tp_spreads_line(state->spreads, parties.hosts[TP_TO_SERVER]));
		rte_prefetch0(tp_spreads_line(state->spreads, parties.client_and_target));
	}
	if (decision->ingress->screens & TP_QUOTA_SCREENS)
		for (unsigned side = 0; side < TP_DIRECTIONS; side++)
			rte_prefetch0(tp_quotas_line(&state->quotas, parties.hosts[side]));
}

static tp_screen_set of_scans(const struct tp_role *role, const struct tp_decision *decision,
			      const struct parties *parties)
{
	const uint32_t *thresholds = decision->ingress->zone->screens.thresholds;
	struct tp_spreads *spreads = role->pipeline->screens.spreads;
	uint32_t service =
		tp_service_number(decision->protocol, decision->original.destination_port);
	tp_screen_set screens = screens_for(decision), tripped = 0;

	if (screens & TP_SCREEN_BIT(ADDRESS_SWEEP) &&
	    !tp_spreads_admit(spreads, parties->hosts[TP_TO_SERVER], parties->client_and_target,
			      thresholds[TP_SCREEN_ADDRESS_SWEEP], role->now_ms))
		tripped |= TP_SCREEN_BIT(ADDRESS_SWEEP);
	if (screens & TP_SCREEN_BIT(PORT_SCAN) &&
	    !tp_spreads_admit(spreads, parties->client_and_target,
			      tp_scatter(parties->client_and_target + service),
			      thresholds[TP_SCREEN_PORT_SCAN], role->now_ms))
		tripped |= TP_SCREEN_BIT(PORT_SCAN);
	return tripped;
}

static tp_screen_set of_limits(const struct tp_pipeline *pipeline,
			       const struct tp_decision *decision, const struct parties *parties)
{
	const uint32_t *thresholds = decision->ingress->zone->screens.thresholds;
	tp_screen_set screens = screens_for(decision), reached = 0;

	for (unsigned side = 0; side < TP_DIRECTIONS; side++) {
		enum tp_screen screen = TP_SCREEN_SOURCE_SESSIONS + side;

		if (screens >> screen & 1 &&
		    tp_quotas_count(&pipeline->screens.quotas, parties->hosts[side]) >=
			    thresholds[screen])
			reached |= 1U << screen;
	}
	return reached;
}

tp_screen_set tp_screen_limits_reached(const struct tp_pipeline *pipeline,
				       const struct tp_decision *decision)
{
	struct parties parties = parties_to(pipeline, decision);

	return of_limits(pipeline, decision, &parties);
}

TP_INLINE_CALLEES enum tp_drop tp_screen_opening(const struct tp_role *role,
						 const struct tp_packet *packet,
						 const struct tp_decision *decision)
{
	struct parties parties = parties_to(role->pipeline, decision);

	return tp_alarm_judge(role, packet,
			      of_scans(role, decision, &parties) |
				      of_limits(role->pipeline, decision, &parties));
}

TP_INLINE_CALLEES void tp_screen_change_quotas(struct tp_pipeline *pipeline, tp_session_id id,
					       unsigned wanted)
{
	const struct tp_table *table = &pipeline->table;
	const struct tp_quotas *quotas = &pipeline->screens.quotas;
	uint16_t scope = table->wings[tp_wing_of(id, TP_TO_SERVER)].key.scope;
	unsigned counted = table->sessions[id].quotas;
	uint64_t hosts[TP_DIRECTIONS];

	for (unsigned side = 0; side < TP_DIRECTIONS; side++) {
		hosts[side] = tp_host_hash(&table->secret, scope, side,
					   tp_wing_source(table, tp_wing_of(id, side)).value);
		rte_prefetch0(tp_quotas_line(quotas, hosts[side]));
	}
	for (unsigned side = 0; side < TP_DIRECTIONS; side++) {
		unsigned bit = 1U << side;

		if (counted & ~wanted & bit)
			tp_quotas_remove(quotas, hosts[side]);
		else if (wanted & ~counted & bit && !tp_quotas_add(quotas, hosts[side]))
			wanted &= ~bit;
	}
	table->sessions[id].quotas = wanted;
}
