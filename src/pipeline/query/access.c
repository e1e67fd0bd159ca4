/* Word that the sign-ins have changed, and how schedules and bandwidth stand. */
#include "config/schedule.h"
#include "ipc/json_text.h"
#include "pipeline/access/keeper.h"
#include "pipeline/query/query.h"
#include "pipeline/query/views.h"
#include "pipeline/shaping/mark.h"
#include "pipeline/shaping/plan.h"
#include "pipeline/shaping/shaper.h"

json_t *tp_query_sign_ins_reload(struct tp_daemon *daemon, struct tp_params *params)
{
	uint64_t ended;

	return tp_params_done(params) && tp_reload_sign_ins(daemon, &ended, params->error)
		       ? json_pack("{s:o}", "ended", tp_count_view(ended))
		       : NULL;
}

json_t *tp_query_schedules(struct tp_daemon *daemon, struct tp_params *params)
{
	if (!tp_params_done(params))
		return NULL;

	const struct tp_snapshot *snapshot = daemon->pipeline->snapshot;
	json_t *views = json_array();

	for (size_t i = 0; i < snapshot->config->schedule_count; i++) {
		const struct tp_schedule_config *schedule = &snapshot->config->schedules[i];

		if (tp_is_seen_by(params->viewer, schedule->name))
			json_array_append_new(
				views,
				json_pack("{s:s, s:s, s:b, s:o}", "name",
					  tp_name_for(params->viewer, schedule->name), "time-zone",
					  tp_schedule_zone_name(schedule), "running",
					  snapshot->present.running[i], "next-change",
					  tp_json_time(tp_schedule_next_change(
						  schedule, daemon->pipeline->calendar_s))));
	}
	return json_pack("{s:o}", "schedules", views);
}

static json_t *rate_view(uint64_t rate)
{
	return rate != 0 ? tp_count_view(rate) : json_null();
}

static json_t *with_use(json_t *view, struct tp_shaped_use use)
{
	json_object_update_new(view, tp_traffic_view(use.sent));
	json_object_set_new(view, "dropped", tp_count_view(use.dropped));
	return view;
}

static json_t *links_view(const struct tp_pipeline *pipeline, const char *viewer)
{
	const struct tp_snapshot *snapshot = pipeline->snapshot;
	json_t *views = json_array();

	for (size_t i = 0; snapshot->shaping && i < snapshot->config->interface_count; i++) {
		const struct tp_interface *interface = tp_snapshot_interface(snapshot, i);
		const struct tp_interface_config *config = interface->config;

		if (snapshot->shaping->links[interface->id] && tp_is_seen_by(viewer, config->name))
			json_array_append_new(
				views,
				with_use(json_pack("{s:s, s:o}", "name",
						   tp_name_for(viewer, config->name), "bandwidth",
						   rate_view(config->bandwidth)),
					 tp_shaped_use_of_link(pipeline, interface->id)));
	}
	return views;
}

static json_t *class_view(const struct tp_pipeline *pipeline, const char *viewer, size_t index,
			  enum tp_direction direction)
{
	const struct tp_policy_config *policy = &pipeline->snapshot->config->policies[index];
	const struct tp_treatment_config *wanted = &policy->treatments[direction];
	uint32_t class = tp_class_of(pipeline->snapshot->policy_numbers.ids[index], direction);

	return with_use(json_pack("{s:s, s:s, s:o, s:o, s:o, s:i}", "name",
				  tp_name_for(viewer, policy->rule.name), "direction",
				  direction == TP_TO_SERVER ? "to-server" : "to-client",
				  "guaranteed", rate_view(wanted->guaranteed), "maximum",
				  rate_view(wanted->maximum), "per-source",
				  rate_view(wanted->per_source), "priority", wanted->priority),
			tp_shaped_use_of_class(pipeline, class));
}

json_t *tp_query_bandwidth(struct tp_daemon *daemon, struct tp_params *params)
{
	if (!tp_params_done(params))
		return NULL;

	const struct tp_pipeline *pipeline = daemon->pipeline;
	const struct tp_config *config = pipeline->snapshot->config;
	json_t *classes = json_array();

	for (size_t i = 0; i < config->policy_count; i++) {
		const struct tp_policy_config *policy = &config->policies[i];

		if (!policy->treatments || !tp_is_seen_by(params->viewer, policy->rule.name))
			continue;
		for (enum tp_direction direction = 0; direction < TP_DIRECTIONS; direction++)
			if (policy->treatments[direction].is_shaped)
				json_array_append_new(classes, class_view(pipeline, params->viewer,
									  i, direction));
	}
	return json_pack("{s:o, s:o}", "interfaces", links_view(pipeline, params->viewer),
			 "policies", classes);
}
