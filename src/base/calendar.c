#include "base/calendar.h"

#include <string.h>
#include <time.h>

enum {
	LEAST_YEAR = 71, /* Since 1900. No moment is 0 or less, in any zone. */
};

/* Each of these two returns the rest of the text, or NULL. */

static const char *take_time_of_day(const char *text, int64_t *seconds)
{
	struct tm parts = {.tm_hour = 24};
	const char *rest = strptime(text, "%H:%M:%S", &parts);

	if (!rest)
		rest = strptime(text, "%H:%M", &parts);
	if (!rest)
		rest = strptime(text, "24:00:00", &parts) ?: strptime(text, "24:00", &parts);
	*seconds = (parts.tm_hour * 60 + parts.tm_min) * 60 + parts.tm_sec;
	return parts.tm_sec < 60 ? rest : NULL;
}

static const char *take_wall_time(const char *text, int64_t *seconds, bool *has_time)
{
	struct tm parts = {0};
	const char *rest = strptime(text, "%Y-%m-%d", &parts);
	int day = parts.tm_mday;
	int64_t time_of_day = 0;

	*seconds = timegm(&parts); /* It moves 30 February into March. */
	if (!rest || parts.tm_mday != day || parts.tm_year < LEAST_YEAR)
		return NULL;
	*has_time = *rest == ' ' || *rest == 'T';
	if (*has_time)
		rest = take_time_of_day(rest + 1, &time_of_day);
	*seconds += time_of_day;
	return rest;
}

static bool is_all_read(const char *rest)
{
	return rest && *rest == '\0';
}

bool tp_time_of_day_parse(const char *text, int64_t *seconds)
{
	return is_all_read(take_time_of_day(text, seconds));
}

bool tp_wall_time_parse(const char *text, int64_t *seconds, bool *has_time)
{
	return is_all_read(take_wall_time(text, seconds, has_time));
}

bool tp_moment_parse(const char *text, int64_t *unix_s)
{
	bool has_time;
	const char *rest = take_wall_time(text, unix_s, &has_time);
	struct tm parts = {0};

	if (rest && *rest == '.')
		rest += 1 + strspn(rest + 1, "0123456789");
	if (is_all_read(rest)) {
		gmtime_r(&(time_t){*unix_s}, &parts);
		parts.tm_isdst = -1;
		*unix_s = mktime(&parts);
		return true;
	}
	if (!rest || !is_all_read(strptime(rest, "%z", &parts)))
		return false;
	*unix_s -= parts.tm_gmtoff;
	return true;
}
