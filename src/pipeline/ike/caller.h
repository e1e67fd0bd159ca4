/* Decides when a tunnel calls its peer. */
#pragma once

#include "pipeline/ike/state.h"

/* For a tunnel that is loaded. Returns whether it has called. */
bool tp_ike_call_if_due(struct tp_ike *ike, const struct tp_interface *tunnel);
