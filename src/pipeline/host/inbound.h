/* Packets on their way to the host. They open no session: each is decided on by itself, and copied
 * to the tap of the interface that it came by. */
#pragma once

#include "pipeline/decide.h"
#include "pipeline/slow.h"

/* For slow cores, and packets from an interface with a tap. */

/* True if the packet is for the host, and has been taken. */
bool tp_host_receive(struct tp_slow *core, const struct tp_packet *packet,
		     const struct tp_decision *decision);
/* The same for one that has no decision yet. */
bool tp_host_offer(struct tp_slow *core, const struct tp_packet *packet);
/* Gives the kernel a copy of a neighbour's answer. It does not take the packet. */
void tp_host_overhear(struct tp_slow *core, const struct tp_packet *packet);

/* For express cores, and packets without a session from an interface with a tap or a bridge. */

/* Whether it is likely to be for the host. This is quick, and knows no NAT or policy. */
bool tp_host_awaits(const struct tp_role *role, const struct tp_packet *packet);
/* Whether it surely is. */
bool tp_host_admits(const struct tp_role *role, const struct tp_packet *packet);
/* Whether a standby needs it: it is for this member, or for a routing protocol's group. */
bool tp_host_needs_on_standby(const struct tp_role *role, const struct tp_packet *packet);
