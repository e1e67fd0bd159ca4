#include "pipeline/steps.h"

#include "pipeline/host/services.h"
#include "pipeline/ticket.h"
#include "proto/discovery.h"

static enum tp_drop take_foreign(struct tp_packet *packet, struct tp_extent extent)
{
	const struct tp_bridge *bridge = packet->ingress->bridge;

	packet->traits |= TP_TRAIT_FOREIGN;
	packet->length = extent.contiguous;
	return bridge && bridge->config->passes & tp_frame_kind_of(packet) &&
			       extent.contiguous == extent.total
		       ? TP_PASS
		       : TP_DROP_NOT_IP;
}

static enum tp_drop parse_network(struct tp_packet *packet, rte_be16_t ethertype,
				  struct tp_extent extent, bool ignore_checksums)
{
	uint16_t scope = packet->ingress->scope;

	if (ethertype == tp_ethertype(TP_IPV4))
		return tp_parse(packet, TP_IPV4, extent, scope, ignore_checksums);
	if (ethertype == tp_ethertype(TP_IPV6))
		return tp_parse(packet, TP_IPV6, extent, scope, ignore_checksums);
	tp_key_set(&packet->tuple.key, 0, 0, scope, 0, 0);
	packet->traits = TP_TRAIT_ARP;
	if (ethertype != RTE_BE16(RTE_ETHER_TYPE_ARP))
		return take_foreign(packet, extent);
	packet->length = TP_ARP_SIZE;
	return extent.contiguous >= TP_ARP_SIZE ? TP_PASS : TP_DROP_MALFORMED;
}

TP_RARE enum tp_drop tp_step_parse(const struct tp_role *role, unsigned port, struct rte_mbuf *mbuf,
				   struct tp_packet *packet)
{
	uint8_t *frame = rte_pktmbuf_mtod(mbuf, uint8_t *);
	struct tp_link_header link =
		tp_step_read_link(&role->snapshot->ports[port], frame, tp_step_is_tagged(frame));

	if (mbuf->data_len < link.size)
		return TP_DROP_MALFORMED;
	if (!link.interface)
		return TP_DROP_NO_INTERFACE;

	bool is_ours = tp_step_takes(&link, frame) || link.interface->mirror_hop;

	if (!is_ours && !(frame[0] & RTE_ETHER_GROUP_ADDR))
		return TP_DROP_OTHER_MAC;
	packet->mbuf = mbuf;
	packet->network = frame + link.size;
	packet->ingress = link.interface;
	packet->traits = 0;

	struct tp_extent extent = {mbuf->data_len - link.size, mbuf->pkt_len - link.size};
	enum tp_drop verdict =
		parse_network(packet, link.ethertype, extent, role->pipeline->ignore_checksums);

	if (link.interface->mirror_hop && packet->traits & (TP_TRAIT_ARP | TP_TRAIT_ND))
		return TP_DROP_MIRRORED;
	if (!is_ours && verdict == TP_PASS && !(packet->traits & (TP_TRAIT_ARP | TP_TRAIT_ND)) &&
	    !(link.interface->has_tap && tp_is_group(tp_packet_destination(packet))))
		return TP_DROP_HOST_DENIED;
	return verdict;
}

enum tp_drop tp_step_parse_again(const struct tp_role *role, struct rte_mbuf *mbuf,
				 struct tp_packet *packet)
{
	enum tp_drop verdict = tp_step_parse(role, mbuf->port, mbuf, packet);

	if (verdict != TP_PASS || tp_ticket_of(mbuf)->pieces.count == 0)
		return verdict;
	packet->traits |= TP_TRAIT_REASSEMBLED;
	return packet->traits & TP_TRAIT_FRAGMENT ? TP_DROP_FRAGMENT_INVALID : TP_PASS;
}

static void clamp_mss(const struct tp_packet *packet, const struct tp_interface *egress,
		      unsigned ceiling)
{
	unsigned fitting = RTE_MIN(packet->ingress->mtu, egress->mtu) -
			   tp_ip_header_size(tp_packet_family(packet)) - TP_TCP_HEADER;

	tp_segment_clamp_mss(packet,
			     (uint16_t)RTE_MIN(fitting, ceiling != 0 ? ceiling : UINT16_MAX));
}

enum tp_tcp_verdict tp_step_track(const struct tp_role *role, struct tp_keeper *keeper,
				  const struct tp_packet *packet, tp_wing_id id,
				  const struct tp_interface *egress)
{
	const struct tp_flow_config *flow = &role->snapshot->config->flow;
	struct tp_session *session = &keeper->table->sessions[tp_session_of(id)];
	struct tp_wing *wings = &keeper->table->wings[id - tp_direction_of(id)];
	uint8_t state = session->tcp.state, holds = session->holds;
	uint16_t progress = tp_get16(session->tcp.progress);
	enum tp_tcp_verdict verdict =
		tp_tcp_track(session, wings, tp_direction_of(id), packet, role->now_ms);

	if (unlikely(keeper->table->changes) && tp_get16(session->tcp.progress) != progress)
		tp_changes_mark(keeper->table->changes, tp_session_of(id));
	if (session->holds != holds)
		tp_session_set_flags(session, wings);
	if (tp_tcp_states[session->tcp.state].timeout != tp_tcp_states[state].timeout)
		tp_keeper_retime(keeper, tp_session_of(id), flow, role->now_ms);
	if (verdict == TP_TCP_PASS &&
	    ((struct rte_tcp_hdr *)tp_packet_transport(packet))->tcp_flags & TP_TCP_SYN)
		clamp_mss(packet, egress, flow->tcp_mss);
	return verdict;
}
