#include "flow/splice.h"

#include "proto/checksum.h"

#include <netinet/tcp.h>

static void add_at(void *number, uint32_t offset)
{
	tp_put32(number, rte_cpu_to_be_32(rte_be_to_cpu_32(tp_get32(number)) + offset));
}

static void rewrite_sacks(const struct tp_splice *splice, const struct tp_packet *packet)
{
	for (uint8_t *option = NULL; (option = tp_segment_option(packet, TCPOPT_SACK, option));) {
		for (unsigned at = 2; at + sizeof(uint32_t) <= option[1]; at += sizeof(uint32_t))
			add_at(option + at, -splice->offset);
		if (splice->lacks_sack) {
			memset(option, TCPOPT_NOP, option[1]);
			option = NULL; /* It no longer has a length to go on by. */
		}
	}
}

void tp_splice_rewrite(const struct tp_splice *splice, enum tp_direction direction,
		       const struct tp_packet *packet)
{
	uint8_t *header = tp_packet_transport(packet);
	struct rte_tcp_hdr *tcp = (void *)header;
	size_t size = (size_t)(tcp->data_off >> 4) * 4;
	uint16_t before = tp_sum_fold(tp_sum_bytes(header, size));

	if (direction == TP_TO_CLIENT) {
		add_at(&tcp->sent_seq, splice->offset);
	} else if (tcp->tcp_flags & TP_TCP_ACK) {
		add_at(&tcp->recv_ack, -splice->offset);
		rewrite_sacks(splice, packet);
	}
	if (!(tcp->tcp_flags & TP_TCP_SYN))
		tcp->rx_win = rte_cpu_to_be_16(tp_window_shifted(rte_be_to_cpu_16(tcp->rx_win),
								 splice->window_shifts[direction]));
	tcp->cksum = tp_checksum_adjust(
		tcp->cksum, tp_sum_change(before, tp_sum_fold(tp_sum_bytes(header, size))));
}

/* A host goes by the quoted sequence number alone, and the client's are the same everywhere. */
void tp_splice_rewrite_quote(const struct tp_splice *splice, enum tp_direction direction,
			     const struct tp_packet *error)
{
	if (direction == TP_TO_SERVER)
		add_at(error->network + error->quoted_transport +
			       offsetof(struct rte_tcp_hdr, sent_seq),
		       -splice->offset);
}
