/* The Internet checksum. Sums are carried in 64 bits, in wire order, and folded once.
 *
 * Folding is one multiplication. TP_SUM_LANES times 65535 is -1, so TP_SUM_LANES times
 * 65535 q + r is r in all four lanes, less q. While q has at most 30 bits, the top lane stays r. */
#pragma once

#include "proto/wire.h"

#include <rte_mbuf.h>

#define TP_SUM_LANES TP_OPAQUE(UINT64_C(0x0001000100010001))

/* What a sum gains, modulo 65535. */
typedef int64_t tp_sum_gain;

static inline uint16_t tp_sum_fold(uint64_t sum)
{
	return (uint16_t)(sum * TP_SUM_LANES >> 48);
}

static inline uint64_t tp_sum_word(uint64_t word)
{
	return (word >> 32) + (uint32_t)word;
}

/* Adds two sums that may fill their words. The result is too wide to fold without tp_sum_word. */
static inline uint64_t tp_sum_add(uint64_t a, uint64_t b)
{
	uint64_t sum;
	bool carry = __builtin_add_overflow(a, b, &sum);

	return sum + carry;
}

/* The sum of eight bytes. */
static inline uint64_t tp_sum_at(const void *bytes)
{
	return (uint64_t)tp_get32(bytes) + tp_get32((const uint8_t *)bytes + 4);
}

static inline tp_sum_gain tp_sum_change(uint32_t before, uint32_t after)
{
	return (tp_sum_gain)after - before;
}

/* Zero can be written in two ways. The sign of `lean`, which outweighs any q, chooses. */
static inline uint16_t tp_checksum_lean(uint16_t checksum, tp_sum_gain gain, int64_t lean)
{
	return (uint16_t)(((uint64_t)(checksum - gain) * TP_SUM_LANES + (uint64_t)lean) >> 48);
}

/* The checksum that a sender would now compute (RFC 1624). */
static inline uint16_t tp_checksum_adjust(uint16_t checksum, tp_sum_gain gain)
{
	return tp_checksum_lean(checksum, gain, INT32_MAX);
}

/* The same, but never 0, which UDP takes for no checksum. */
static inline uint16_t tp_checksum_adjust_nonzero(uint16_t checksum, tp_sum_gain gain)
{
	return tp_checksum_lean(checksum, gain, -INT32_MAX);
}

/* The sum of the pseudo-header that `protocol` uses under this IP header; 0 for ICMP. */
uint64_t tp_sum_pseudo_header(enum tp_family family, const uint8_t *network, uint8_t protocol,
			      uint32_t length);
uint64_t tp_sum_bytes(const uint8_t *bytes, size_t length);
/* The sum of `length` bytes that start `offset` bytes into a chain of buffers. */
uint16_t tp_sum_chain(const struct rte_mbuf *mbuf, uint32_t offset, uint32_t length);
void tp_ipv4_set_checksum(struct rte_ipv4_hdr *ip);
