/* Keeps the ports as the running configuration needs them: their filters, the live settings of
 * bundles, and the links that wires mirror. For housekeeping. */
#pragma once

#include "pipeline/pipeline.h"
#include "runtime/ports.h"

#include <event2/event.h>

struct tp_link_keeper *tp_link_keeper_start(struct event_base *loop,
					    const struct tp_pipeline *pipeline,
					    struct tp_ports *ports);
/* After each commit. */
void tp_link_keeper_follow(struct tp_link_keeper *keeper);
void tp_link_keeper_stop(struct tp_link_keeper *keeper);
