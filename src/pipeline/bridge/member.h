/* What a slow core does with the packets that members of bridges receive. */
#pragma once

#include "pipeline/slow.h"

/* Takes note of the sender. For every packet from a port with a bridge. False means that a
 * member has it from an address that no station can have. */
bool tp_bridge_learn(const struct tp_role *role, const struct tp_packet *packet);

/* The member for a session of a packet that has none. NULL if it can have none. */
const struct tp_interface *tp_bridge_way_of_flow(const struct tp_role *role,
						 const struct tp_packet *packet);

/* The member for a packet of a session, which may be the one that it came by. NULL means that its
 * destination is now in another zone. */
const struct tp_interface *tp_bridge_way_of_packet(const struct tp_role *role,
						   const struct tp_packet *packet, tp_wing_id wing);
/* Remembers the packet's way, for those that the firewall itself sends in its session. */
void tp_bridge_remember(struct tp_slow *core, const struct tp_packet *packet, tp_wing_id wing,
			const struct tp_interface *egress);

/* How to send a packet of the firewall's own along a wing, bridged or not. */
struct tp_way {
	const struct tp_interface *egress;
	tp_hop hop;
	struct tp_interface guise;
};

void tp_way_of_wing(const struct tp_role *role, tp_wing_id wing, struct tp_way *out);
