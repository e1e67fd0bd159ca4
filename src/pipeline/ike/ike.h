/* Has charon make the keys of IKE tunnels. For housekeeping, once there is a tp_vpn.
 *
 * charon runs only while there is such a tunnel and this member is no standby. It is told of the
 * tunnels over vici, and all else passes through the plugin; see vpn/keying.h. */
#pragma once

#include "pipeline/pipeline.h"

#include <event2/event.h>

/* It borrows all three. */
struct tp_ike *tp_ike_create(struct tp_pipeline *pipeline, struct event_base *loop,
			     const char *state_dir);
/* A lone firewall says goodbye to its peers, so its cores should still run. */
void tp_ike_destroy(struct tp_ike *ike);

/* After tp_tunnels_follow. A tunnel whose settings and files are the same does not notice. */
void tp_ike_follow(struct tp_ike *ike);
/* After each tp_tunnels_tend. */
void tp_ike_tend(struct tp_ike *ike);
/* Has a tunnel hang up, read its files and start afresh. */
void tp_ike_clear(struct tp_ike *ike, const struct tp_interface *tunnel);
