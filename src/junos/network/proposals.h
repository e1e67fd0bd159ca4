/* The algorithms of an IKE or IPsec policy. */
#pragma once

#include "junos/system.h"

/* Adds "encryption", "integrity" and for IKE "groups" to `keys`, and returns the lifetime in
 * seconds or 0. `phase` is the node `ike` or `ipsec`. What cannot be offered is reported and left
 * out, so a key may be missing. */
unsigned tp_srx_proposals(struct tp_srx_file *file, const struct tp_srx_node *phase,
			  const struct tp_srx_node *policy, json_t *keys);
/* NULL, and reported, for a group that Turnpike lacks. */
const char *tp_srx_group(struct tp_srx_file *file, struct tp_srx_node *name);
bool tp_srx_names_legacy(const json_t *keys);
