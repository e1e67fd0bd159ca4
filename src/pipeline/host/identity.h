/* Which addresses are the host's. In a pair each member's host speaks with that member's own
 * addresses, in either role, and only the master's with shared ones. */
#pragma once

#include "pipeline/snapshot.h"

/* For whoever builds the snapshot, once its interfaces have their MAC addresses. */
void tp_host_equip(struct tp_snapshot *snapshot, const struct tp_hardware *hardware);

/* Whether the interface's tap gets this one of its addresses. */
bool tp_tap_has_address(const struct tp_interface *interface, size_t index);
/* Whether it is an address of the interface's router, as seen from that interface. */
bool tp_is_router_address(const struct tp_interface *interface, struct tp_address address);
/* And whether it is this member's alone. */
bool tp_is_member_address(const struct tp_snapshot *snapshot, const struct tp_interface *interface,
			  struct tp_address address);
