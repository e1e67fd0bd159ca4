/* Opens the ESP that an express core receives, and has the core receive what is inside. ESP has no
 * session: its SA admits it, from any address. It counts as taken in by the firewall itself, and
 * what is inside as a packet of its own. */
#pragma once

#include "pipeline/express.h"

/* Takes the plain ESP of tunnels out of a burst, and returns how many frames are left. */
unsigned tp_tunnels_receive(struct tp_express *core, unsigned port, struct rte_mbuf **mbufs,
			    unsigned count);

/* For a packet that has a ticket and no session. It takes any other ESP of tunnels, such as one
 * that came in fragments, and an ICMPv6 error that says that theirs is too big. */
bool tp_tunnels_claim(struct tp_express *core, const struct tp_packet *packet);
/* Opens what has been claimed. */
void tp_tunnels_collect(struct tp_express *core);
