#include "proto/packet.h"

#include "proto/checksum.h"

static uint16_t transport_sum(const struct tp_packet *packet, uint8_t protocol)
{
	uint32_t length = packet->length - packet->transport;
	uint64_t sum =
		likely(packet->mbuf->nb_segs == 1)
			? tp_sum_bytes(tp_packet_transport(packet), length)
			: tp_sum_chain(packet->mbuf,
				       tp_packet_link_size(packet) + packet->transport, length);

	return tp_sum_fold(sum + tp_sum_pseudo_header(tp_packet_family(packet), packet->network,
						      protocol, length));
}

bool tp_packet_checksum_holds(const struct tp_packet *packet)
{
	const union tp_key *key = &packet->tuple.key;

	if (packet->traits & TP_TRAIT_ICMP_ERROR || tp_key_is_icmp(key))
		return transport_sum(packet, tp_icmp_protocol(tp_key_family(key))) == UINT16_MAX;
	if (key->protocol == IPPROTO_UDP) {
		const struct rte_udp_hdr *udp = (void *)tp_packet_transport(packet);
		struct tp_packet datagram = *packet;

		/* The checksum ends where UDP's own length does (RFC 9868 puts options after it).
		 */
		datagram.length = packet->transport + rte_be_to_cpu_16(udp->dgram_len);
		return udp->dgram_cksum == 0 || transport_sum(&datagram, IPPROTO_UDP) == UINT16_MAX;
	}
	return key->protocol != IPPROTO_TCP || transport_sum(packet, IPPROTO_TCP) == UINT16_MAX;
}

void tp_packet_set_icmp_checksum(const struct tp_packet *packet)
{
	struct tp_icmp_header *icmp = (void *)tp_packet_transport(packet);

	icmp->checksum = 0;
	icmp->checksum =
		(uint16_t)~transport_sum(packet, tp_icmp_protocol(tp_packet_family(packet)));
}

TP_RARE void tp_packet_set_transport_checksum(const struct tp_packet *packet)
{
	struct rte_tcp_hdr *tcp = (void *)tp_packet_transport(packet);
	struct rte_udp_hdr *udp = (void *)tp_packet_transport(packet);

	if (packet->tuple.key.protocol == IPPROTO_TCP) {
		tcp->cksum = 0;
		tcp->cksum = (uint16_t)~transport_sum(packet, IPPROTO_TCP);
	} else if (udp->dgram_cksum != 0) {
		udp->dgram_cksum = 0;
		udp->dgram_cksum = (uint16_t)~transport_sum(packet, IPPROTO_UDP) ?: UINT16_MAX;
	}
}

TP_RARE void tp_chain_trim(struct rte_mbuf *head, uint32_t size)
{
	struct rte_mbuf *last = head;
	uint32_t left = size;

	head->pkt_len = left;
	for (head->nb_segs = 1; left > last->data_len; last = last->next, head->nb_segs++)
		left -= last->data_len;
	last->data_len = (uint16_t)left;
	rte_pktmbuf_free(last->next);
	last->next = NULL;
}
