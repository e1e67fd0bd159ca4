/* The screens that an express core applies as packets arrive, before they can cost a slow core
 * anything. A packet meets them whichever path it then takes. A datagram in fragments meets them in
 * each, and again when it is whole. */
#pragma once

#include "pipeline/express.h"
#include "pipeline/flight.h"

/* Floods, headers, and spoofing between a zone's interfaces: all that holds for open sessions too.
 * The flight of a packet that it drops or answers is left without a buffer, and with
 * TP_SHAPE_OTHER. */
void tp_screen_burst(struct tp_express *core, struct tp_flight *flight,
		     const struct tp_flight *end);

/* For a packet with a ticket and no session: its addresses, and SYN cookies. False means that it
 * has been taken. One that goes on may have become the SYN that its cookie stood for. */
bool tp_screen_new_flow(struct tp_express *core, struct tp_packet *packet);

/* Both of those, for a datagram that has just been reassembled. */
bool tp_screen_datagram(struct tp_express *core, struct tp_packet *packet, tp_wing_id wing);
