/* What turnpiked does unasked: it undoes a revision that was not confirmed in time, brings a data
 * plane that runs another revision to the newest one, and fails the calls to one that has frozen.
 *
 * It compares states and remembers no events, so a kill at any moment needs no other recovery. */
#pragma once

#include "control/control.h"

struct tp_watch *tp_watch_create(struct event_base *loop, struct tp_control *control);
/* No change may be under way. */
void tp_watch_destroy(struct tp_watch *watch);
