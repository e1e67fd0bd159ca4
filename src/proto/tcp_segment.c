#include "proto/tcp_segment.h"

#include "proto/checksum.h"

#include <netinet/tcp.h>

/* The option after `previous`. Like a TCP, it takes a broken one for the end of the list. */
static uint8_t *next_option(const struct tp_packet *packet, uint8_t *previous)
{
	uint8_t *header = tp_packet_transport(packet);
	uint8_t *end = header + (size_t)(((struct rte_tcp_hdr *)header)->data_off >> 4) * 4;
	uint8_t *option = previous ? previous + previous[1] : header + TP_TCP_HEADER;

	while (option < end && *option == TCPOPT_NOP)
		option++;
	if (end - option < 2 || *option == TCPOPT_EOL || option[1] < 2 || option[1] > end - option)
		return NULL;
	return option;
}

uint8_t *tp_segment_option(const struct tp_packet *packet, uint8_t kind, uint8_t *previous)
{
	do
		previous = next_option(packet, previous);
	while (previous && *previous != kind);
	return previous;
}

struct tp_syn_options tp_segment_syn_options(const struct tp_packet *packet)
{
	enum tp_family family = tp_packet_family(packet);
	struct tp_syn_options found = {
		(uint16_t)(tp_minimum_mtu(family) - tp_ip_header_size(family) - TP_TCP_HEADER),
		TP_NO_WINDOW_SCALE, false};

	for (uint8_t *option = NULL; (option = next_option(packet, option));) {
		if (option[0] == TCPOPT_MAXSEG && option[1] == TCPOLEN_MAXSEG)
			found.mss = rte_be_to_cpu_16(tp_get16(option + 2));
		else if (option[0] == TCPOPT_WINDOW && option[1] == TCPOLEN_WINDOW &&
			 found.window_scale == TP_NO_WINDOW_SCALE)
			found.window_scale = RTE_MIN(option[2], (uint8_t)TP_MAX_WINDOW_SCALE);
		else if (option[0] == TCPOPT_SACK_PERMITTED && option[1] == TCPOLEN_SACK_PERMITTED)
			found.permits_sack = true;
	}
	return found;
}

unsigned tp_segment_window_scale(const struct tp_packet *packet)
{
	return tp_segment_syn_options(packet).window_scale;
}

void tp_segment_clamp_mss(const struct tp_packet *packet, uint16_t limit)
{
	struct rte_tcp_hdr *tcp = (void *)tp_packet_transport(packet);

	for (uint8_t *option = NULL; (option = tp_segment_option(packet, TCPOPT_MAXSEG, option));) {
		uint8_t *mss = option + 2;

		if (option[1] != TCPOLEN_MAXSEG || rte_be_to_cpu_16(tp_get16(mss)) <= limit)
			continue;

		tp_sum_gain change = tp_sum_change(tp_get16(mss), rte_cpu_to_be_16(limit));
		bool straddles_words = (mss - (uint8_t *)tcp) % 2;

		tp_put16(mss, rte_cpu_to_be_16(limit));
		tcp->cksum =
			tp_checksum_adjust(tcp->cksum, straddles_words ? change * 256 : change);
	}
}
