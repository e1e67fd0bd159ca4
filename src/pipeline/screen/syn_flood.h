/* The express core's half of the SYN flood screen. While a zone is flooded, the core that receives
 * a SYN answers it with a cookie, in the same buffer. The acknowledgement of a cookie is turned
 * back into the SYN, and goes on like any first packet; syn_proxy.h has the rest. */
#pragma once

#include "pipeline/express.h"

/* For a whole TCP segment with a ticket and no session. False means that it has been taken. */
bool tp_screen_handshake(struct tp_express *core, struct tp_packet *packet);
/* A shorter way through that for a plain SYN, which needs no ticket. If the first is true, the
 * second takes the SYN, or returns false with nothing changed. */
bool tp_zone_gets_cookies(const struct tp_role *role, const struct tp_interface *ingress);
bool tp_answer_flood(struct tp_express *core, struct tp_packet *syn, enum tp_family family);
/* Counts a SYN on the ports of a session. It can get no cookie, so in a flood it must keep to the
 * pace of a real TCP, or else one tuple could carry the whole flood. */
bool tp_syn_comes_too_soon(const struct tp_role *role, const struct tp_packet *syn,
			   tp_wing_id wing);
