#include "proto/checksum.h"

static uint64_t sum_bytes(const uint8_t *bytes, uint32_t length)
{
	/* Its carries keep the compiler from vectorising, which short packets would pay for. */
	tp_u128 wide = 0;

	for (; length >= 8; length -= 8, bytes += 8)
		wide += tp_get64(bytes);

	uint64_t sum = tp_sum_word((uint64_t)wide) + (uint64_t)(wide >> 64);

	if (length & 4)
		sum += tp_get32(bytes);
	if (length & 2)
		sum += tp_get16(bytes + (length & 4));
	return length & 1 ? sum + bytes[length - 1] : sum;
}

uint64_t tp_sum_pseudo_header(enum tp_family family, const uint8_t *network, uint8_t protocol,
			      uint32_t length)
{
	const uint8_t *addresses = network + tp_source_offset(family);
	uint64_t rest = rte_cpu_to_be_32(length + protocol);

	if (family == TP_IPV6)
		return sum_bytes(addresses, 32) + rest;
	return protocol == IPPROTO_ICMP ? 0 : tp_sum_word(tp_get64(addresses)) + rest;
}

uint16_t tp_sum_chain(const struct rte_mbuf *mbuf, uint32_t offset, uint32_t length)
{
	uint64_t sum = 0;

	if (likely(offset + length <= mbuf->data_len))
		return tp_sum_fold(
			sum_bytes(rte_pktmbuf_mtod_offset(mbuf, uint8_t *, offset), length));
	for (uint32_t done = 0; done < length; mbuf = mbuf->next, offset = 0) {
		uint32_t here = RTE_MIN(mbuf->data_len - offset, length - done);
		uint64_t part = sum_bytes(rte_pktmbuf_mtod_offset(mbuf, uint8_t *, offset), here);

		/* After an odd number of bytes, the next ones have changed lanes. */
		sum += done % 2 ? part << 8 : part;
		done += here;
	}
	return tp_sum_fold(sum);
}

void tp_ipv4_set_checksum(struct rte_ipv4_hdr *ip)
{
	ip->hdr_checksum = 0;
	ip->hdr_checksum = (uint16_t)~tp_sum_fold(sum_bytes((uint8_t *)ip, rte_ipv4_hdr_len(ip)));
}
