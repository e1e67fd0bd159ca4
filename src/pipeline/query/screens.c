/* Each zone's screens, and what they have seen. */
#include "pipeline/query/query.h"
#include "pipeline/query/views.h"
#include "pipeline/screen/alarm.h"

static json_t *screen_view(const struct tp_pipeline *pipeline, const char *viewer, size_t index,
			   enum tp_screen screen)
{
	const struct tp_zone_config *zone = &pipeline->snapshot->config->zones[index];
	struct tp_told totals = tp_alarm_totals(
		&pipeline->screens, (uint16_t)pipeline->snapshot->zone_numbers.ids[index], screen);

	return json_pack(
		"{s:s, s:s, s:s, s:o?, s:I, s:I, s:o?}", "zone", tp_name_for(viewer, zone->name),
		"screen", tp_screen_name(screen), "action",
		zone->screens.dropping >> screen & 1 ? "drop" : "alarm", "threshold",
		tp_screen_counts(screen) ? json_integer(zone->screens.thresholds[screen]) : NULL,
		"packets", (json_int_t)totals.packets, "dropped", (json_int_t)totals.dropped,
		"last-alarm", totals.at_ms != 0 ? tp_time_view(pipeline, totals.at_ms) : NULL);
}

json_t *tp_query_screens(struct tp_daemon *daemon, struct tp_params *params)
{
	if (!tp_params_done(params))
		return NULL;

	const struct tp_config *config = daemon->pipeline->snapshot->config;
	json_t *screens = json_array();

	for (size_t zone = 0; zone < config->zone_count; zone++)
		for (enum tp_screen screen = 0; screen < TP_SCREENS; screen++)
			if (config->zones[zone].screens.enabled >> screen & 1 &&
			    tp_is_seen_by(params->viewer, config->zones[zone].name))
				json_array_append_new(screens,
						      screen_view(daemon->pipeline, params->viewer,
								  zone, screen));
	return json_pack("{s:o}", "screens", screens);
}
