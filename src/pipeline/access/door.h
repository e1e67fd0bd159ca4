/* The data plane's side of ipc/door.h. Ownership: housekeeping, while the taps are kept. */
#pragma once

#include "base/error.h"

struct tp_daemon;

struct event *tp_doorman_start(struct tp_daemon *daemon, struct tp_error *error);
/* `doorman` may be NULL. */
void tp_doorman_stop(struct event *doorman);
