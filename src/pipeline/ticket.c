#include "pipeline/ticket.h"

int tp_ticket_offset;

bool tp_tickets_register(void)
{
	static const struct rte_mbuf_dynfield field = {
		.name = "turnpike_ticket",
		.size = sizeof(struct tp_ticket),
		.align = _Alignof(struct tp_ticket),
	};

	tp_ticket_offset = rte_mbuf_dynfield_register(&field);
	return tp_ticket_offset >= 0;
}

void tp_ring_destroy(struct rte_ring *ring)
{
	for (void *mbuf; ring && rte_ring_dequeue(ring, &mbuf) == 0;)
		rte_pktmbuf_free(mbuf);
	rte_ring_free(ring);
}
