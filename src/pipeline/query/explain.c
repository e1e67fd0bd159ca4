#include "pipeline/query/explain.h"

#include "base/calendar.h"
#include "base/heap.h"
#include "config/dscp.h"
#include "config/user_name.h"
#include "pipeline/access/present.h"
#include "pipeline/filter/story.h"
#include "pipeline/offline.h"
#include "pipeline/query/query.h"
#include "pipeline/query/story.h"

#include <glib.h>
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

static void take_dscp(struct tp_story *story, struct tp_params *params)
{
	const json_t *given = tp_param(params, "dscp");
	guint64 number = (guint64)json_integer_value(given);
	const char *text = json_string_value(given);

	if (text && !g_ascii_string_to_unsigned(text, 10, 0, UINT8_MAX, &number, NULL))
		number = TP_DSCPS;
	for (const struct tp_choice *name = tp_dscp_names; text && name->word; name++)
		if (strcmp(name->word, text) == 0)
			number = name->value;
	if (number >= TP_DSCPS)
		tp_params_fault(params, "dscp", "a number from 0 to 63, or a name such as ef");
	story->dscp = (uint8_t)number;
}

/* `supposed` keeps the names. */
static void take_person(struct tp_story *story, struct tp_params *params,
			struct tp_sign_ins *supposed)
{
	const char *user = NULL, *groups = "";

	if (!tp_param_text(params, "user", &user) & tp_param_text(params, "groups", &groups))
		user = "somebody";
	if (!user)
		return;

	g_auto(GStrv) given = g_strsplit(groups, ",", TP_MAX_USER_GROUPS);
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(free);

	g_ptr_array_add(names, tp_user_name_fold(user));
	for (char **group = given; *group; group++)
		g_ptr_array_add(names, tp_user_name_fold(*group));
	if (g_ptr_array_find(names, NULL, NULL)) {
		tp_params_fault(params, names->pdata[0] ? "groups" : "user",
				"names of " TP_USER_NAME_RULE);
		return;
	}
	tp_sign_ins_append(
		supposed,
		&(struct tp_sign_in){.user = names->pdata[0],
				     .groups = {(const char **)names->pdata + 1, names->len - 1},
				     .source = ""});
	story->supposition.person = supposed->items;
}

static void take_occasion(struct tp_story *story, struct tp_params *params,
			  struct tp_sign_ins *supposed)
{
	const char *moment;

	if (tp_param_text(params, "at", &moment) &&
	    !tp_moment_parse(moment, &story->supposition.moment_s))
		tp_params_fault(params, "at",
				"a time such as 2027-03-01 18:00, or 2027-03-01T17:00Z");
	take_dscp(story, params);
	take_person(story, params, supposed);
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

static void tell(struct tp_story *story)
{
	story->steps = json_array();
	story->result = json_pack("{s:n, s:n, s:n, s:n, s:n, s:n, s:n, s:o}", "verdict", "reason",
				  "description", "policy", "user", "translated", "session", "steps",
				  story->steps);
	rte_rcu_qsbr_thread_online(story->pipeline->readers, TP_HOUSEKEEPING_READER);
	tp_story_tell(story);
	rte_rcu_qsbr_thread_offline(story->pipeline->readers, TP_HOUSEKEEPING_READER);
}

static json_t *explain(struct tp_pipeline *pipeline, const struct tp_blocks *blocks,
		       struct tp_params *params, uint64_t now_ms)
{
	struct tp_story story = {.pipeline = pipeline,
				 .blocks = blocks,
				 .tenant = params->tenant,
				 .viewer = params->viewer,
				 .now_ms = now_ms};
	struct tp_sign_ins supposed = {0};

	take_occasion(&story, params, &supposed);
	if (take_packet(&story, params))
		tell(&story);
	tp_sign_ins_clear(&supposed);
	return story.result;
}

json_t *tp_query_explain(struct tp_daemon *daemon, struct tp_params *params)
{
	return explain(daemon->pipeline, &daemon->lists.blocks, params, tp_clock_ms(daemon->clock));
}

static json_t *explain_unstarted(struct tp_pipeline *pipeline, struct tp_params *params)
{
	pipeline->calendar_s = time(NULL);
	tp_schedules_look(pipeline->snapshot, pipeline->calendar_s);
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
