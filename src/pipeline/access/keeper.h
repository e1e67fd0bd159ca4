/* Keeps a running data plane's schedules with the calendar, and its sign-ins with their file. It
 * lets sign-ins lapse by itself, so that none outlasts its time when turnpiked is away.
 *
 * Ownership: housekeeping. */
#pragma once

#include "base/error.h"

#include <stdint.h>

struct tp_daemon;

/* Before the workers start. A bad file is logged, and nobody is signed in. The caller frees the
 * timer. */
struct event *tp_access_keeper_start(struct tp_daemon *daemon);
/* Returns once every session obeys the file, or else leaves the sign-ins as they were. */
bool tp_reload_sign_ins(struct tp_daemon *daemon, uint64_t *ended, struct tp_error *error);
