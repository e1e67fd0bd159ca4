#include "proto/payload.h"

#include "proto/checksum.h"

static bool resize_chain(struct rte_mbuf *mbuf, uint32_t size)
{
	if (size > mbuf->pkt_len)
		return rte_pktmbuf_append(mbuf, (uint16_t)(size - mbuf->pkt_len)) != NULL;
	tp_chain_trim(mbuf, size);
	return true;
}

static void write_chain(struct rte_mbuf *mbuf, uint32_t offset, struct tp_bytes bytes)
{
	for (; bytes.size > 0; mbuf = mbuf->next, offset = 0) {
		struct tp_bytes here = tp_bytes_first(bytes, mbuf->data_len - offset);

		memcpy(rte_pktmbuf_mtod_offset(mbuf, uint8_t *, offset), here.data, here.size);
		bytes = tp_bytes_after(bytes, here.size);
	}
}

static void set_lengths(const struct tp_packet *packet)
{
	struct rte_udp_hdr *udp = (void *)tp_packet_transport(packet);
	struct rte_ipv4_hdr *ipv4 = (void *)packet->network;
	struct rte_ipv6_hdr *ipv6 = (void *)packet->network;

	if (packet->tuple.key.protocol == IPPROTO_UDP)
		udp->dgram_len = rte_cpu_to_be_16((uint16_t)(packet->length - packet->transport));
	if (tp_packet_family(packet) == TP_IPV6) {
		ipv6->payload_len = rte_cpu_to_be_16((uint16_t)(packet->length - TP_IPV6_HEADER));
	} else {
		ipv4->total_length = rte_cpu_to_be_16((uint16_t)packet->length);
		tp_ipv4_set_checksum(ipv4);
	}
}

bool tp_packet_replace_payload(struct tp_packet *packet, size_t old_size, struct tp_bytes payload)
{
	uint32_t link_size = tp_packet_link_size(packet),
		 headers = packet->length - (uint32_t)old_size;
	size_t length = headers + payload.size;

	if (length > UINT16_MAX || !resize_chain(packet->mbuf, link_size + (uint32_t)length))
		return false;
	write_chain(packet->mbuf, link_size + headers, payload);
	packet->length = (uint32_t)length;
	set_lengths(packet);
	tp_packet_set_transport_checksum(packet);
	return true;
}
