/* The ways in which a packet leaves a slow core, and the packets that the core makes itself.
 * Every call that is given a packet takes it, unless it says otherwise. */
#pragma once

#include "pipeline/slow.h"

/* Gives the express cores what has gathered for them. */
void tp_emit_flush(struct tp_slow *core);

void tp_emit_return(struct tp_slow *core, struct rte_mbuf *mbuf, enum tp_outcome outcome);
void tp_emit_drop(struct tp_slow *core, struct rte_mbuf *mbuf, enum tp_drop reason);
/* Drops a packet, and tells its sender if the reason calls for that. `mtu` is for too-big. */
void tp_emit_refusal(struct tp_slow *core, const struct tp_packet *packet, enum tp_drop reason,
		     unsigned mtu);
/* Answers a SYN with a reset, or another transport with an ICMP error. It does not take it. */
void tp_emit_rejection(struct tp_slow *core, const struct tp_packet *about);

/* Whether a packet has the TTL and the size to leave by this interface. It does not take it. */
enum tp_drop tp_emit_check(const struct tp_packet *packet, const struct tp_interface *egress);
/* Sends a packet, in fragments if it came so or is too large. False: it was dropped and counted. */
bool tp_emit_send(struct tp_slow *core, const struct tp_packet *packet,
		  const struct tp_interface *egress, uint64_t destination);
/* The same for a copy. It does not take the packet, and counts no drop. */
enum tp_drop tp_emit_copy(struct tp_slow *core, const struct tp_packet *packet,
			  const struct tp_interface *egress, uint64_t destination);
/* Sends `out` to where `about` came from. */
void tp_emit_answer(struct tp_slow *core, const struct tp_packet *out,
		    const struct tp_packet *about);

/* Gives `out` an empty buffer for a packet that this express core is to transmit, if there is one.
 */
bool tp_emit_begin(struct tp_slow *core, unsigned express_core, struct tp_packet *out);
/* The same for one that keeps the network up, and so has a share of a shaped interface. */
bool tp_emit_begin_vital(struct tp_slow *core, unsigned express_core, struct tp_packet *out);
