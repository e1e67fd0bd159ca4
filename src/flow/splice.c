#include "flow/splice.h"

#include "proto/checksum.h"

#include <netinet/tcp.h>

static void add_at(void *number, uint32_t offset)
{
	tp_put32(number, rte_cpu_to_be_32(rte_be_to_cpu_32(tp_get32(number)) + offset));
}

enum step {
	RECEIVE = 1 << 0,
	SEND = 1 << 1,
};

static void rewrite_acknowledgements(const struct tp_packet *packet, uint32_t offset,
				     bool lacks_sack)
{
	add_at(&((struct rte_tcp_hdr *)tp_packet_transport(packet))->recv_ack, -offset);
	for (uint8_t *option = NULL; (option = tp_segment_option(packet, TCPOPT_SACK, option));) {
		for (unsigned at = 2; at + sizeof(uint32_t) <= option[1]; at += sizeof(uint32_t))
			add_at(option + at, -offset);
		if (lacks_sack) {
			memset(option, TCPOPT_NOP, option[1]);
			option = NULL; /* It no longer has a length to go on by. */
		}
	}
}

static __rte_always_inline void rewrite(const struct tp_splice *splice, enum tp_direction direction,
					const struct tp_packet *packet, unsigned steps)
{
	uint8_t *header = tp_packet_transport(packet);
	struct rte_tcp_hdr *tcp = (void *)header;
	size_t size = (size_t)(tcp->data_off >> 4) * 4;
	uint16_t before = tp_sum_fold(tp_sum_bytes(header, size));
	bool from_client = direction == TP_TO_SERVER;

	if (steps & RECEIVE && tcp->tcp_flags & TP_TCP_ACK &&
	    (from_client || splice->client_offset != 0))
		rewrite_acknowledgements(packet, tp_splice_offset(splice, !direction),
					 from_client && splice->lacks_sack);
	if (steps & SEND)
		add_at(&tcp->sent_seq, tp_splice_offset(splice, direction));
	if (steps & (from_client ? RECEIVE : SEND) && !(tcp->tcp_flags & TP_TCP_SYN))
		tcp->rx_win = rte_cpu_to_be_16(tp_window_shifted(rte_be_to_cpu_16(tcp->rx_win),
								 splice->window_shifts[direction]));
	tcp->cksum = tp_checksum_adjust(
		tcp->cksum, tp_sum_change(before, tp_sum_fold(tp_sum_bytes(header, size))));
}

void tp_splice_rewrite(const struct tp_splice *splice, enum tp_direction direction,
		       const struct tp_packet *packet)
{
	rewrite(splice, direction, packet, RECEIVE | SEND);
}

TP_RARE void tp_splice_receive(const struct tp_splice *splice, enum tp_direction direction,
			       const struct tp_packet *packet)
{
	rewrite(splice, direction, packet, RECEIVE);
}

TP_RARE void tp_splice_send(const struct tp_splice *splice, enum tp_direction direction,
			    const struct tp_packet *packet)
{
	rewrite(splice, direction, packet, SEND);
}
