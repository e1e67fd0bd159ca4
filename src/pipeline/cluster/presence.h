/* What the first slow core does for the cluster: it announces addresses, probes the watched next
 * hops and reports changes of role. */
#pragma once

#include "pipeline/slow.h"

void tp_presence_turn(struct tp_slow *core, bool time_has_passed);
/* For any slow core, when a neighbour has spoken. */
void tp_presence_hear(const struct tp_role *role, const struct tp_interface *interface,
		      struct tp_address neighbor);
