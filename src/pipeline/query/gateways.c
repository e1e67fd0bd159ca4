/* The connections that gateways expect. */
#include "config/gateway.h"
#include "pipeline/gateway/arrival.h"
#include "pipeline/query/query.h"
#include "pipeline/query/views.h"

enum {
	MOST_LISTED = 1000
};

static json_t *expectation_view(const struct tp_expectation *expectation, uint64_t now_ms)
{
	return json_pack("{s:s, s:o, s:o, s:o, s:o, s:I}", "gateway",
			 tp_gateway_name(expectation->parent.gateway), "protocol",
			 tp_protocol_view(expectation->protocol), "original",
			 tp_endpoints_view(&expectation->original), "translated",
			 tp_endpoints_view(&expectation->translated), "parent",
			 tp_endpoints_view(&expectation->parent.original), "expires-in",
			 (json_int_t)(expectation->deadline_ms - now_ms) / 1000);
}

/* A scope is a zone's identifier. */
static bool is_seen(const struct tp_snapshot *snapshot, const struct tp_tenant_config *tenant,
		    uint16_t scope)
{
	for (size_t i = 0; tenant && i < snapshot->config->zone_count; i++)
		if (snapshot->zone_numbers.ids[i] == scope)
			return snapshot->config->zones[i].tenant == tenant;
	return !tenant;
}

json_t *tp_query_gateways(struct tp_daemon *daemon, struct tp_params *params)
{
	if (!tp_params_done(params))
		return NULL;

	const struct tp_gateway_state *state = daemon->pipeline->inspection.gateways;
	uint64_t now_ms = tp_clock_ms(daemon->clock), count = 0;
	json_t *expected = json_array();
	struct tp_expectation expectation;
	tp_expectation_id cursor = 0;

	while (state && tp_expectations_next(state->expectations, &cursor, now_ms, &expectation))
		if (is_seen(daemon->pipeline->snapshot, params->tenant,
			    expectation.parent.scopes[TP_TO_SERVER]) &&
		    ++count <= MOST_LISTED)
			json_array_append_new(expected, expectation_view(&expectation, now_ms));
	return json_pack("{s:o, s:o}", "expected", expected, "count", tp_count_view(count));
}
