#include "proto/tcp_segment.h"

#include "proto/checksum.h"

#include <netinet/tcp.h>

/* The value of the next option of this kind and size after `previous`, which starts as NULL.
 * Like a TCP, it takes a broken option for the end of the list. */
static uint8_t *next_option(const struct tp_packet *packet, uint8_t kind, uint8_t size,
			    uint8_t *previous)
{
	uint8_t *header = tp_packet_transport(packet);
	uint8_t *end = header + (size_t)(((struct rte_tcp_hdr *)header)->data_off >> 4) * 4;
	uint8_t *option = previous ? previous - 2 + size : header + TP_TCP_HEADER;

	while (option < end && *option != TCPOPT_EOL) {
		if (*option == TCPOPT_NOP) {
			option++;
			continue;
		}
		if (end - option < 2 || option[1] < 2 || option[1] > end - option)
			break;
		if (option[0] == kind && option[1] == size)
			return option + 2;
		option += option[1];
	}
	return NULL;
}

unsigned tp_segment_window_scale(const struct tp_packet *packet)
{
	const uint8_t *shift = next_option(packet, TCPOPT_WINDOW, TCPOLEN_WINDOW, NULL);

	return shift ? RTE_MIN(*shift, TP_MAX_WINDOW_SCALE) : TP_NO_WINDOW_SCALE;
}

void tp_segment_clamp_mss(const struct tp_packet *packet, uint16_t limit)
{
	struct rte_tcp_hdr *tcp = (void *)tp_packet_transport(packet);

	for (uint8_t *mss = NULL;
	     (mss = next_option(packet, TCPOPT_MAXSEG, TCPOLEN_MAXSEG, mss));) {
		if (rte_be_to_cpu_16(tp_get16(mss)) <= limit)
			continue;

		tp_sum_gain change = tp_sum_change(tp_get16(mss), rte_cpu_to_be_16(limit));
		bool straddles_words = (mss - (uint8_t *)tcp) % 2;

		tp_put16(mss, rte_cpu_to_be_16(limit));
		tcp->cksum =
			tp_checksum_adjust(tcp->cksum, straddles_words ? change * 256 : change);
	}
}
