/* From a box of packets to a policy. */
#pragma once

#include "junos/filters/box.h"
#include "junos/system.h"

/* Adds a copy of `rule`, which has its zones and action, that matches the box. */
void tp_srx_add_deny(struct tp_srx_system *system, const json_t *rule, const char *wanted,
		     const struct tp_srx_box *box, enum tp_family family,
		     struct tp_srx_node *origin);
