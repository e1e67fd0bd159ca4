/* An express core gathers packets for each port, and transmits them together. */
#pragma once

#include "pipeline/express.h"

/* Leaves the outbox empty, and due to be flushed. */
void tp_outbox_open(struct tp_express *core, unsigned port);
void tp_outbox_flush(struct tp_express *core);
/* Takes up to TP_BURST frames, past the outbox and unshaped. It can fill other outboxes. */
void tp_outbox_transmit(struct tp_express *core, unsigned port, struct rte_mbuf **mbufs,
			unsigned count);

static __rte_always_inline void tp_outbox_put(struct tp_express *core, unsigned port,
					      struct rte_mbuf *mbuf)
{
	unsigned count = core->outbox_counts[port];

	if (unlikely(count % TP_BURST == 0)) {
		tp_outbox_open(core, port);
		count = 0;
	}
	core->outboxes[port][count] = mbuf;
	core->outbox_counts[port] = count + 1;
}
