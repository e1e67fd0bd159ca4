#include "script.h"

#include "proto/checksum.h"

enum {
	FRAME_SIZE = 60,
	DATA = FRAME_SIZE - RTE_ETHER_HDR_LEN - TP_IPV4_HEADER - TP_TCP_HEADER,
	IP = RTE_ETHER_HDR_LEN,
	ENDS = IP + offsetof(struct rte_ipv4_hdr, src_addr),
	TRANSPORT = IP + TP_IPV4_HEADER,
};

static const struct segment {
	uint8_t flags;
	uint32_t sequence, acknowledged, data;
} connection[MOST_STEPS] = {
	{TP_TCP_SYN, 0, 0, 0},
	{TP_TCP_SYN | TP_TCP_ACK, 0, 1, 0},
	{TP_TCP_ACK, 1, 1, DATA},
	{TP_TCP_FIN | TP_TCP_ACK, 1, 1 + DATA, DATA},
	{TP_TCP_FIN | TP_TCP_ACK, 1 + DATA, 2 + DATA, 0},
	{TP_TCP_ACK, 2 + DATA, 2 + DATA, 0},
};

/* Each of these two returns the size of what it wrote. */
static uint16_t write_segment(uint8_t *to, const struct segment *segment)
{
	*(struct rte_tcp_hdr *)to = (struct rte_tcp_hdr){
		.sent_seq = rte_cpu_to_be_32(segment->sequence),
		.recv_ack = rte_cpu_to_be_32(segment->acknowledged),
		.data_off = TP_TCP_HEADER / 4 << 4,
		.tcp_flags = segment->flags,
		.rx_win = UINT16_MAX,
	};
	return (uint16_t)(TP_TCP_HEADER + segment->data);
}

static uint16_t write_datagram(uint8_t *to)
{
	((struct rte_udp_hdr *)to)->dgram_len = RTE_BE16(FRAME_SIZE - TRANSPORT);
	return FRAME_SIZE - TRANSPORT;
}

void script_init(struct script *script, uint8_t protocol, const struct tp_mac macs[PORTS])
{
	bool is_tcp = protocol == IPPROTO_TCP;

	*script = (struct script){
		.count = is_tcp ? MOST_STEPS : 2,
		.checksum_offset = TRANSPORT + (is_tcp ? offsetof(struct rte_tcp_hdr, cksum)
						       : offsetof(struct rte_udp_hdr, dgram_cksum)),
	};
	for (unsigned step = 0; step < script->count; step++) {
		uint8_t *frame = script->frames[step];
		struct rte_ipv4_hdr *ip = (void *)(frame + IP);
		uint16_t size = is_tcp ? write_segment(frame + TRANSPORT, &connection[step])
				       : write_datagram(frame + TRANSPORT);

		memcpy(frame, &macs[step % PORTS], sizeof(*macs));
		((struct rte_ether_hdr *)frame)->ether_type = tp_ethertype(TP_IPV4);
		*ip = (struct rte_ipv4_hdr){
			.version_ihl = RTE_IPV4_VHL_DEF,
			.total_length = rte_cpu_to_be_16(TP_IPV4_HEADER + size),
			.time_to_live = IPDEFTTL,
			.next_proto_id = protocol,
		};
		tp_ipv4_set_checksum(ip);
		tp_put16(frame + script->checksum_offset,
			 rte_ipv4_udptcp_cksum(ip, frame + TRANSPORT));
	}
}

void script_write(const struct script *script, const struct message *message, struct rte_mbuf *mbuf)
{
	const uint8_t *blank = script->frames[message->step];
	const struct rte_ipv4_hdr *blank_ip = (const void *)(blank + IP);
	uint8_t *frame = rte_pktmbuf_mtod(mbuf, uint8_t *);
	struct rte_ipv4_hdr *ip = (void *)(frame + IP);
	tp_sum_gain addresses = (tp_sum_gain)tp_sum_at(&message->ends);
	uint16_t label = (uint16_t)(message->origin << 8 | message->step);

	memcpy(frame, blank, FRAME_ROOM);
	memcpy(frame + ENDS, &message->ends, sizeof(message->ends));
	ip->packet_id = label;
	ip->hdr_checksum = tp_checksum_adjust(blank_ip->hdr_checksum, addresses + label);
	tp_put16(frame + script->checksum_offset,
		 tp_checksum_adjust_nonzero(tp_get16(blank + script->checksum_offset),
					    addresses + tp_get32(&message->ends.source_port)));
	mbuf->pkt_len = mbuf->data_len = FRAME_SIZE;
}

struct message script_answer(const struct rte_mbuf *mbuf)
{
	const uint8_t *frame = rte_pktmbuf_mtod(mbuf, uint8_t *);
	uint16_t label = ((const struct rte_ipv4_hdr *)(frame + IP))->packet_id;
	struct tp_ends ends;

	memcpy(&ends, frame + ENDS, sizeof(ends));
	return (struct message){
		{ends.destination, ends.source, ends.destination_port, ends.source_port},
		(uint8_t)(label + 1),
		label >> 8,
	};
}
