/* The `schedules` key. */
#include "base/calendar.h"
#include "config/loader.h"
#include "config/schedule.h"

#include <glib.h>

#define ZONE_FOLDER "/usr/share/zoneinfo"

enum {
	EVERY_DAY = 0x7f
};

/* GLib would also take any path, and rules such as "UTC+2", which means two hours behind. */
bool tp_time_zone_exists(const char *name)
{
	g_autofree char *path = g_build_filename(ZONE_FOLDER, name, NULL);

	return g_ascii_isupper(*name) && !strchr(name, '.') &&
	       g_file_test(path, G_FILE_TEST_IS_REGULAR);
}

static GTimeZone *open_zone(const char *name)
{
	return tp_time_zone_exists(name) ? g_time_zone_new_identifier(name) : NULL;
}

static bool read_time_of_day(const struct tp_node *period, const char *key, int64_t *seconds)
{
	struct tp_node node = tp_node_get(period, key);

	return tp_time_of_day_parse(tp_node_text(&node), seconds) ||
	       tp_complain(&node, "\"%s\" is not a time of day, such as 08:30",
			   tp_node_text(&node));
}

static void read_weekly(const struct tp_node *node, struct tp_period *period)
{
	period->days = tp_node_setting(node, "days") ?: EVERY_DAY;
	if (!read_time_of_day(node, "start", &period->start) ||
	    !read_time_of_day(node, "end", &period->end))
		return;
	if (period->start == TP_DAY_S)
		tp_complain(node, "starts at 24:00; write 00:00 on the next day");
	else if (period->start == period->end)
		tp_complain(node, "ends as it starts; a whole day is from 00:00 to 24:00");
	if (period->end < period->start)
		period->end += TP_DAY_S;
}

static bool read_date(const struct tp_node *period, const char *key, int64_t without_time,
		      int64_t *seconds)
{
	struct tp_node node = tp_node_get(period, key);
	bool has_time;

	if (!node.fits)
		return false;
	if (!tp_wall_time_parse(tp_node_text(&node), seconds, &has_time))
		return tp_complain(&node,
				   "\"%s\" is not a date, such as 2027-03-01 or 2027-03-01 18:00",
				   tp_node_text(&node));
	*seconds += has_time ? 0 : without_time;
	return true;
}

static void read_dated(const struct tp_node *node, struct tp_period *period)
{
	bool has_start = read_date(node, "start", 0, &period->start);

	if (read_date(node, "end", TP_DAY_S, &period->end) && has_start &&
	    period->end <= period->start)
		tp_complain(node, "must end after it starts");
}

static struct tp_periods load_periods(struct tp_loader *loader, const struct tp_node *schedule,
				      const char *key,
				      void (*read)(const struct tp_node *, struct tp_period *))
{
	struct tp_node list = tp_node_get(schedule, key);
	struct tp_periods periods = {.count = tp_node_count(&list)};

	periods.items = tp_storage_allocate(loader->storage, periods.count, sizeof(*periods.items));
	for (struct tp_node node = {0}; tp_node_next(&list, &node);)
		read(&node, &periods.items[node.index]);
	return periods;
}

static void load_schedule(struct tp_loader *loader, const struct tp_node *node)
{
	struct tp_config *config = loader->config;
	struct tp_schedule_config *schedule = &config->schedules[config->schedule_count];
	struct tp_node zone = tp_node_get(node, "time-zone");

	*schedule = (struct tp_schedule_config){
		.name = tp_qualified_name(loader, node->key),
		.index = (unsigned)config->schedule_count++,
		.zone = zone.fits ? open_zone(tp_node_text(&zone)) : NULL,
		.weekly = load_periods(loader, node, "weekly", read_weekly),
		.once = load_periods(loader, node, "once", read_dated),
		.except = load_periods(loader, node, "except", read_dated),
	};
	if (zone.fits && !schedule->zone)
		tp_complain(&zone,
			    "there is no time zone \"%s\" in " ZONE_FOLDER
			    "; names are like Europe/Berlin or UTC",
			    tp_node_text(&zone));
	if (node->fits && !tp_node_get(node, "weekly").value && !tp_node_get(node, "once").value)
		tp_complain(node, "needs \"weekly\" or \"once\"");
}

void tp_load_schedules(struct tp_loader *loader, const struct tp_node *root)
{
	struct tp_node map = tp_node_get(root, "schedules");

	loader->schedules = tp_names_after(loader->config->schedule_count, &map, "schedule");
	for (struct tp_node node = {0}; tp_node_next(&map, &node);)
		load_schedule(loader, &node);
}

void tp_unload_schedules(struct tp_config *config)
{
	for (size_t i = 0; i < config->schedule_count; i++)
		if (config->schedules[i].zone)
			g_time_zone_unref(config->schedules[i].zone);
}
