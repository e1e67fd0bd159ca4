#include "pipeline/bridge/switch.h"

#include "pipeline/outbox.h"

/* In place of the loop port's tag. */
static void give_tag(struct rte_mbuf *mbuf, unsigned vlan)
{
	uint8_t *frame = rte_pktmbuf_mtod(mbuf, uint8_t *);

	if (vlan != 0)
		tp_put16(frame + RTE_ETHER_HDR_LEN, rte_cpu_to_be_16(vlan));
	else
		memmove(rte_pktmbuf_adj(mbuf, RTE_VLAN_HLEN), frame, 2 * RTE_ETHER_ADDR_LEN);
}

static void send_copy(struct tp_express *core, const struct tp_interface *member,
		      const struct rte_mbuf *mbuf)
{
	struct rte_mbuf *copy = rte_pktmbuf_copy(mbuf, mbuf->pool, 0, UINT32_MAX);

	if (copy && copy->nb_segs == 1) {
		tp_outbox_put(core, member->port, copy);
		return;
	}
	rte_pktmbuf_free(copy);
	tp_role_note_drop(&core->role, mbuf, member->port, TP_DROP_TRANSMIT_FULL, 1);
}

void tp_bridge_switch(struct tp_express *core, const struct tp_bridge *bridge,
		      struct rte_mbuf *mbuf)
{
	const struct tp_interface *member = tp_bridge_find(
		bridge, *rte_pktmbuf_mtod(mbuf, struct tp_mac *), bridge->vlan, core->role.now_ms);

	give_tag(mbuf, bridge->vlan);
	/* Where links play no part, one copy stands for all. */
	for (unsigned i = 1;
	     !member && !core->role.pipeline->hardware.is_offline && i < bridge->member_count; i++)
		send_copy(core, bridge->members[i], mbuf);
	tp_outbox_put(core, (member ?: bridge->members[0])->port, mbuf);
}
