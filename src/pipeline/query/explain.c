#include "pipeline/query/explain.h"

#include "base/heap.h"
#include "pipeline/filter/story.h"
#include "pipeline/offline.h"
#include "pipeline/query/query.h"
#include "pipeline/query/story.h"

#include <stdlib.h>

enum {
	SOME_CLIENT_PORT = 49152
};

static void take_application(struct tp_story *story, struct tp_params *params)
{
	const char *name;

	if (!tp_param_text(params, "application", &name))
		return;
	story->application = tp_application_parse(name);
	if (story->application == TP_APPLICATION_PENDING)
		tp_params_fault(params, "application",
				"a name that `turnpike show applications` lists");
}

static bool take_packet(struct tp_story *story, struct tp_params *params)
{
	struct tp_endpoints *ends = &story->ends;

	story->ingress = tp_param_interface(params, "interface", story->pipeline->snapshot);
	story->egress = tp_param_interface(params, "to-interface", story->pipeline->snapshot);
	if (story->egress &&
	    (!story->ingress || !story->ingress->bridge ||
	     story->egress->bridge != story->ingress->bridge || story->egress == story->ingress))
		tp_params_fault(params, "to-interface",
				"another member of the bridge of \"interface\"");
	if (!tp_param_protocol(params, "protocol", &story->protocol))
		tp_params_fault(params, "protocol", "one, such as tcp");
	if (!tp_param_address(params, "source", &ends->source))
		tp_params_fault(params, "source", "an address");
	if (!tp_param_address(params, "destination", &ends->destination) ||
	    ends->destination.family != ends->source.family)
		tp_params_fault(params, "destination", "an address of the source's family");
	if (story->protocol == IPPROTO_ICMP)
		story->protocol = tp_icmp_protocol(ends->source.family);

	bool is_icmp = story->protocol == tp_icmp_protocol(ends->source.family);

	ends->source_port = SOME_CLIENT_PORT;
	ends->destination_port = is_icmp ? tp_icmp_echo_request(ends->source.family) : 0;
	tp_param_port(params, "source-port", &ends->source_port);
	if (!tp_param_port(params, "destination-port", &ends->destination_port) &&
	    tp_has_ports(story->protocol))
		tp_params_fault(params, "destination-port", "one for TCP and UDP");
	if (is_icmp && (ends->destination_port > UINT8_MAX ||
			tp_story_icmp_type(story)->role >= TP_ICMP_IS_ERROR))
		tp_params_fault(params, "destination-port",
				"an ICMP type that is not an error; an error shares the fate of "
				"the flow that it quotes");
	if (!is_icmp && !tp_has_ports(story->protocol))
		ends->source_port = ends->destination_port = 0;
	take_application(story, params);
	if (tp_param_text(params, "url", &story->url) && !tp_filter_can_explain(story->url))
		tp_params_fault(params, "url", "a URL, or the name of a host");
	return tp_params_done(params);
}

static json_t *explain(struct tp_pipeline *pipeline, const struct tp_blocks *blocks,
		       struct tp_params *params, uint64_t now_ms)
{
	struct tp_story story = {.pipeline = pipeline,
				 .blocks = blocks,
				 .tenant = params->tenant,
				 .viewer = params->viewer,
				 .now_ms = now_ms};

	if (!take_packet(&story, params))
		return NULL;
	story.steps = json_array();
	story.result =
		json_pack("{s:n, s:n, s:n, s:n, s:n, s:n, s:o}", "verdict", "reason", "description",
			  "policy", "translated", "session", "steps", story.steps);
	rte_rcu_qsbr_thread_online(pipeline->readers, TP_HOUSEKEEPING_READER);
	tp_story_tell(&story, now_ms);
	rte_rcu_qsbr_thread_offline(pipeline->readers, TP_HOUSEKEEPING_READER);
	return story.result;
}

json_t *tp_query_explain(struct tp_daemon *daemon, struct tp_params *params)
{
	return explain(daemon->pipeline, &daemon->lists.blocks, params, tp_clock_ms(daemon->clock));
}

static json_t *explain_unstarted(struct tp_pipeline *pipeline, struct tp_params *params)
{
	tp_param_viewer(params, pipeline->snapshot->config);
	return explain(pipeline, &(struct tp_blocks){0}, params, 0);
}

json_t *tp_explain_offline(const char *config_path, const char *parameters, struct tp_error *error)
{
	struct tp_offline *offline = tp_allocate_lines(sizeof(*offline));
	json_t *given = json_loads(parameters, 0, NULL), *result = NULL;
	struct tp_params params = tp_params_begin(given, error);

	if (!json_is_object(given))
		tp_fail(error, "the parameters are not a JSON object");
	else if (tp_offline_load(offline, config_path, error) &&
		 tp_offline_start(offline, (struct tp_outlets){0}, false, error))
		result = explain_unstarted(offline->pipeline, &params);
	tp_params_end(&params);
	json_decref(given);
	tp_offline_clear(offline);
	free(offline);
	return result;
}
