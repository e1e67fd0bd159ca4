/* Lets open sessions follow the routes, on housekeeping's loop: at once after a lone change, and
 * with pauses while changes keep coming, so that they never take all of that thread. */
#pragma once

#include "pipeline/pipeline.h"
#include "runtime/ports.h"

#include <event2/event.h>

/* The workers must run for as long as it does. */
struct tp_route_keeper *tp_route_keeper_start(struct event_base *loop, struct tp_pipeline *pipeline,
					      struct tp_ports *ports);
void tp_route_keeper_stop(struct tp_route_keeper *keeper);

/* After changes through routing.h. */
void tp_route_keeper_wake(struct tp_route_keeper *keeper);
