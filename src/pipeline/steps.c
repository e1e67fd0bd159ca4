#include "pipeline/steps.h"

#include "pipeline/ticket.h"

enum tp_drop tp_step_parse_again(const struct tp_role *role, struct rte_mbuf *mbuf,
				 struct tp_packet *packet)
{
	enum tp_drop verdict = tp_step_parse(&role->snapshot->ports[mbuf->port],
					     role->pipeline->ignore_checksums, mbuf, packet);

	if (verdict != TP_PASS || tp_ticket_of(mbuf)->pieces.count == 0)
		return verdict;
	packet->traits |= TP_TRAIT_REASSEMBLED;
	return packet->traits & TP_TRAIT_FRAGMENT ? TP_DROP_FRAGMENT_INVALID : TP_PASS;
}
