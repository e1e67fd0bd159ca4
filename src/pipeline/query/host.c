/* The taps, and what passes between them and the cores. */
#include "pipeline/host/taps.h"
#include "pipeline/query/query.h"
#include "pipeline/query/views.h"

static json_t *tap_view(const struct tp_taps *taps, const char *viewer,
			const struct tp_interface *interface)
{
	const struct tp_interface_config *config = interface->config;
	struct tp_tap_facts facts = tp_taps_facts(taps, interface);

	return json_pack("{s:s, s:s, s:s, s:b, s:s?, s:o, s:o, s:o}", "interface",
			 tp_name_for(viewer, config->name), "namespace", config->tap.namespace,
			 "tap", config->tap.name, "carrier", facts.has_carrier, "problem",
			 facts.problem, "to-host", tp_count_view(facts.counts.to_host), "from-host",
			 tp_count_view(facts.counts.from_host), "refused",
			 tp_count_view(facts.counts.refused));
}

static json_t *class_view(const struct tp_pipeline *pipeline, enum tp_host_class class)
{
	static const char *const names[] = {[TP_CLASS_ROUTING] = "routing",
					    [TP_CLASS_NEIGHBORS] = "neighbors",
					    [TP_CLASS_OTHER] = "other"};
	uint64_t passed = 0, limited = 0, overflowed = 0;

	for (unsigned core = 0; pipeline->host && core < pipeline->slow_count; core++) {
		const struct tp_host_queue *queue = &pipeline->host->queues[core][class];

		passed += tp_load(queue->passed);
		limited += tp_load(queue->limited);
		overflowed += tp_load(queue->overflowed);
	}
	return json_pack("{s:s, s:o, s:o, s:o, s:o}", "class", names[class], "rate",
			 tp_count_view(tp_class_rate(&pipeline->snapshot->config->host, class)),
			 "passed", tp_count_view(passed), "limited", tp_count_view(limited),
			 "overflowed", tp_count_view(overflowed));
}

static json_t *outbound_view(const struct tp_host_state *state)
{
	static const char *const names[] = {[TP_FATE_SENT] = "sent",
					    [TP_FATE_STANDBY] = "standby",
					    [TP_FATE_FOREIGN] = "foreign-source",
					    [TP_FATE_UNFIT] = "unfit"};
	json_t *view = json_object();

	for (unsigned fate = 0; fate < TP_HOST_FATES; fate++)
		json_object_set_new(view, names[fate],
				    tp_count_view(state ? tp_load(state->fates[fate]) : 0));
	return view;
}

static json_t *flows_view(const struct tp_host_state *state, uint64_t now_ms)
{
	return json_pack("{s:o, s:i, s:o}", "open",
			 tp_count_view(state ? tp_host_flows_count(&state->flows, now_ms) : 0),
			 "capacity", TP_HOST_FLOWS, "displaced",
			 tp_count_view(state ? tp_load(state->flows.displaced) : 0));
}

json_t *tp_query_host(struct tp_daemon *daemon, struct tp_params *params)
{
	if (!tp_params_done(params))
		return NULL;

	const struct tp_pipeline *pipeline = daemon->pipeline;
	json_t *taps = json_array();

	for (size_t i = 0; i < pipeline->snapshot->config->interface_count; i++) {
		const struct tp_interface *interface = tp_snapshot_interface(pipeline->snapshot, i);

		if (interface->has_tap && tp_is_seen_by(params->viewer, interface->config->name))
			json_array_append_new(taps,
					      tap_view(daemon->taps, params->viewer, interface));
	}
	if (params->viewer) /* The other counters are of all tenants together. */
		return json_pack("{s:o}", "taps", taps);

	json_t *inbound = json_array();

	for (unsigned class = 0; class < TP_HOST_CLASSES; class ++)
		json_array_append_new(inbound, class_view(pipeline, class));
	return json_pack("{s:o, s:o, s:o, s:o}", "taps", taps, "inbound", inbound, "outbound",
			 outbound_view(pipeline->host), "flows",
			 flows_view(pipeline->host, tp_clock_ms(daemon->clock)));
}
