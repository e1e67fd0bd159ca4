#include "config/schedule.h"

#include <glib.h>

enum {
	WEEK_DAYS = 7,
	EPOCH_WEEKDAY = 3, /* 1970 began on a Thursday. */
	LONGEST_SHIFT_S = 3 * 3600,
	MOST_EDGES = 64,
};

static int64_t offset_at(GTimeZone *zone, int64_t unix_s)
{
	return g_time_zone_get_offset(
		zone, g_time_zone_find_interval(zone, G_TIME_TYPE_UNIVERSAL, unix_s));
}

/* The latest time that the zone's clocks have shown. */
static int64_t clock_at(GTimeZone *zone, int64_t unix_s)
{
	int64_t before = unix_s - LONGEST_SHIFT_S, after = unix_s;
	int64_t offset = offset_at(zone, after), earlier_offset = offset_at(zone, before);

	if (earlier_offset <= offset)
		return unix_s + offset;
	while (after - before > 1) {
		int64_t middle = (before + after) / 2;

		if (offset_at(zone, middle) == offset)
			after = middle;
		else
			before = middle;
	}
	return MAX(unix_s + offset, before + earlier_offset);
}

static int64_t moment_of(GTimeZone *zone, int64_t clock)
{
	int64_t before = clock - TP_DAY_S, after = clock + TP_DAY_S;

	while (after - before > 1) {
		int64_t middle = (before + after) / 2;

		if (clock_at(zone, middle) >= clock)
			after = middle;
		else
			before = middle;
	}
	return after;
}

/* The first time round of a period that ends after `clock`, or the only one. */
static struct tp_period occurrence(struct tp_period period, int64_t clock)
{
	if (period.days == 0)
		return period;

	int64_t day = MAX(clock / TP_DAY_S - 1, 0);

	while (!(period.days >> (day + EPOCH_WEEKDAY) % WEEK_DAYS & 1) ||
	       day * TP_DAY_S + period.end <= clock)
		day++;
	period.start += day * TP_DAY_S;
	period.end += day * TP_DAY_S;
	return period;
}

/* What some periods say of one time. */
struct outlook {
	bool covers;
	int64_t holds_until; /* At least. */
};

static void look(struct outlook *outlook, const struct tp_periods *periods, int64_t clock)
{
	for (size_t i = 0; i < periods->count; i++) {
		struct tp_period next = occurrence(periods->items[i], clock);

		if (next.start <= clock && clock < next.end)
			*outlook = (struct outlook){
				true,
				outlook->covers ? MAX(outlook->holds_until, next.end) : next.end};
		else if (!outlook->covers && next.start > clock)
			outlook->holds_until = MIN(outlook->holds_until, next.start);
	}
}

static struct outlook outlook_at(const struct tp_schedule_config *schedule, int64_t clock)
{
	struct outlook running = {false, INT64_MAX}, excepted = {false, INT64_MAX};

	look(&excepted, &schedule->except, clock);
	if (excepted.covers)
		return (struct outlook){false, excepted.holds_until};
	look(&running, &schedule->weekly, clock);
	look(&running, &schedule->once, clock);
	running.holds_until = MIN(running.holds_until, excepted.holds_until);
	return running;
}

bool tp_schedule_runs_at(const struct tp_schedule_config *schedule, int64_t unix_s)
{
	return outlook_at(schedule, clock_at(schedule->zone, unix_s)).covers;
}

int64_t tp_schedule_next_change(const struct tp_schedule_config *schedule, int64_t unix_s)
{
	struct outlook now = outlook_at(schedule, clock_at(schedule->zone, unix_s)), then = now;

	for (unsigned i = 0; i < MOST_EDGES && then.holds_until != INT64_MAX; i++) {
		unix_s = moment_of(schedule->zone, then.holds_until);
		then = outlook_at(schedule, clock_at(schedule->zone, unix_s));
		if (then.covers != now.covers)
			return unix_s;
	}
	return 0;
}

const char *tp_schedule_zone_name(const struct tp_schedule_config *schedule)
{
	return g_time_zone_get_identifier(schedule->zone);
}
