#include "pipeline/cluster/gate.h"

#include "pipeline/cluster/ferry.h"
#include "pipeline/host/inbound.h"
#include "pipeline/steps.h"

static bool is_needed(const struct tp_role *role, unsigned port, struct rte_mbuf *mbuf)
{
	const struct tp_pipeline *pipeline = role->pipeline;
	struct tp_mac *destination = rte_pktmbuf_mtod(mbuf, struct tp_mac *);
	struct tp_packet packet;

	if (memcmp(destination, &pipeline->cluster->own_macs[port], sizeof(*destination)) == 0)
		*destination = pipeline->hardware.port_macs[port];
	else if (!(destination->bytes[0] & RTE_ETHER_GROUP_ADDR))
		return false;
	if (tp_step_parse(role, port, mbuf, &packet) != TP_PASS)
		return false;
	return packet.traits & (TP_TRAIT_ARP | TP_TRAIT_ND) ||
	       (packet.ingress->has_tap && tp_host_needs_on_standby(role, &packet)) ||
	       (packet.traits == 0 && tp_key_is_icmp(&packet.tuple.key) &&
		tp_interface_has_own_address(packet.ingress, tp_packet_destination(&packet)));
}

/* What is sent to the shared address reaches the master by itself. */
static bool crosses_to_master(const struct tp_role *role, unsigned port, struct rte_mbuf *mbuf)
{
	struct tp_packet packet;

	return tp_step_parse(role, port, mbuf, &packet) == TP_PASS &&
	       packet.ingress->config->kind == TP_INTERFACE_ROUTED && !packet.ingress->mirror_hop &&
	       !(packet.traits & (TP_TRAIT_ARP | TP_TRAIT_ND)) &&
	       tp_is_unicast(tp_packet_destination(&packet)) &&
	       !tp_is_link_local(tp_packet_destination(&packet)) &&
	       !tp_interface_has_own_address(packet.ingress, tp_packet_destination(&packet)) &&
	       tp_ferry_board(role->pipeline->cluster->ferry, &packet);
}

TP_RARE unsigned tp_gate_admit(const struct tp_role *role, unsigned port, struct rte_mbuf **mbufs,
			       unsigned count)
{
	unsigned kept = 0;

	for (unsigned i = 0; i < count; i++) {
		bool is_for_this_member = memcmp(rte_pktmbuf_mtod(mbufs[i], void *),
						 &role->pipeline->cluster->own_macs[port],
						 sizeof(struct tp_mac)) == 0;

		if (is_needed(role, port, mbufs[i])) {
			mbufs[kept++] = mbufs[i];
			continue;
		}
		role->counters->received++;
		if (is_for_this_member && crosses_to_master(role, port, mbufs[i])) {
			role->counters->host++;
			continue;
		}
		tp_role_note_drop(role, mbufs[i], port, TP_DROP_STANDBY, 1);
		rte_pktmbuf_free(mbufs[i]);
	}
	return kept;
}

TP_RARE void tp_gate_sign(const struct tp_pipeline *pipeline, unsigned port,
			  struct rte_mbuf **mbufs, unsigned count)
{
	for (unsigned i = 0; i < count; i++) {
		struct tp_mac *source = rte_pktmbuf_mtod(mbufs[i], struct tp_mac *) + 1;

		/* A bridged frame keeps its sender's. */
		if (memcmp(source, &pipeline->hardware.port_macs[port], sizeof(*source)) == 0)
			*source = pipeline->cluster->own_macs[port];
	}
}
