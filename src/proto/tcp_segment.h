/* What connection tracking reads of a TCP segment, and the options of a SYN. */
#pragma once

#include "proto/packet.h"

/* In host order. */
struct tp_segment {
	uint32_t sequence;
	uint32_t end; /* One past the last sequence number that it takes. */
	uint32_t acknowledged;
	uint16_t window; /* Not scaled. */
	uint8_t flags; /* Of TP_TCP_CONTROL. */
};

enum {
	TP_NO_WINDOW_SCALE = 15,
	TP_MAX_WINDOW_SCALE = 14
};

static __rte_always_inline struct tp_segment tp_segment_read(const struct tp_packet *packet)
{
	const struct rte_tcp_hdr *tcp = (void *)tp_packet_transport(packet);
	uint32_t sequence = rte_be_to_cpu_32(tcp->sent_seq);
	uint32_t data = packet->length - packet->transport - (tcp->data_off >> 4) * 4;
	uint8_t flags = tcp->tcp_flags & TP_TCP_CONTROL;

	return (struct tp_segment){
		.sequence = sequence,
		.end = sequence + data + !!(flags & TP_TCP_SYN) + !!(flags & TP_TCP_FIN),
		.acknowledged = rte_be_to_cpu_32(tcp->recv_ack),
		.window = rte_be_to_cpu_16(tcp->rx_win),
		.flags = flags,
	};
}

/* What a SYN offers, or is taken to. */
struct tp_syn_options {
	uint16_t mss;
	uint8_t window_scale; /* Or TP_NO_WINDOW_SCALE. */
	bool permits_sack;
};

static inline unsigned tp_scale_in_use(unsigned offered)
{
	return offered == TP_NO_WINDOW_SCALE ? 0 : offered;
}

/* The next option of this kind after `previous`, which starts as NULL. It lies whole in the header.
 */
uint8_t *tp_segment_option(const struct tp_packet *packet, uint8_t kind, uint8_t *previous);
struct tp_syn_options tp_segment_syn_options(const struct tp_packet *packet);
/* The shift that a SYN offers, or TP_NO_WINDOW_SCALE. */
unsigned tp_segment_window_scale(const struct tp_packet *packet);
/* Lowers a SYN's maximum segment size to `limit`. */
void tp_segment_clamp_mss(const struct tp_packet *packet, uint16_t limit);
