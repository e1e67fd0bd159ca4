/* Dates and times of day, as people write them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* HH:MM or HH:MM:SS, up to 24:00, as seconds since midnight. */
bool tp_time_of_day_parse(const char *text, int64_t *seconds);
/* YYYY-MM-DD, and then perhaps a space or T and a time of day. It gives seconds since 1970 on the
 * same clock, whatever zone that is in. */
bool tp_wall_time_parse(const char *text, int64_t *seconds, bool *has_time);
/* The same as a Unix time. It can end in Z or an offset, and is otherwise in the host's zone. */
bool tp_moment_parse(const char *text, int64_t *unix_s);
