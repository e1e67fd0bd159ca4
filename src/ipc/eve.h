/* Events in Suricata's EVE layout. */
#pragma once

#include "turnpike/events.h"

#include <jansson.h>

json_t *tp_eve_from_event(const struct tp_event *event);
