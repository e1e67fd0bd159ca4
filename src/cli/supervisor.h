/* Keeps both daemons running in the foreground.
 *
 * Until the firewall first forwards, a daemon that ends is a failure to start. After that it is
 * restarted, with a growing pause if it keeps ending, and the other one runs on. */
#pragma once

#include <stdbool.h>

/* Returns with both daemons ended: true after a signal to stop, false after a failure to start.
 * The signals stay blocked, so that a second one cannot cut the caller's own ending short. */
bool tp_supervise(const char *state_dir);
