/* When a schedule runs. Any thread may ask, and nothing is allocated.
 *
 * A schedule's clock never goes back. Where summer time ends, it stands still for the hour that is
 * repeated, so a time means its first occurrence. A time that is skipped comes with the jump. */
#pragma once

#include "config/access.h"

bool tp_schedule_runs_at(const struct tp_schedule_config *schedule, int64_t unix_s);
/* When that next changes. 0 means never, or only after dozens of periods that change nothing. */
int64_t tp_schedule_next_change(const struct tp_schedule_config *schedule, int64_t unix_s);
bool tp_time_zone_exists(const char *name);
const char *tp_schedule_zone_name(const struct tp_schedule_config *schedule);
