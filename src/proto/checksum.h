/* The Internet checksum. Sums are carried in 64 bits, in wire order, and folded once. */
#pragma once

#include "proto/wire.h"

#include <rte_mbuf.h>

static inline uint16_t tp_sum_fold(uint64_t sum)
{
	uint32_t half = (uint32_t)((sum + (sum << 32 | sum >> 32)) >> 32);

	return (uint16_t)((half + (half << 16 | half >> 16)) >> 16);
}

static inline uint64_t tp_sum_word(uint64_t word)
{
	return (word >> 32) + (uint32_t)word;
}

/* What a sum gains when `before` becomes `after` (RFC 1624). */
static inline uint64_t tp_sum_change(uint64_t before, uint64_t after)
{
	return tp_sum_word(~before) + tp_sum_word(after);
}

static inline uint16_t tp_checksum_adjust(uint16_t checksum, uint64_t change)
{
	return (uint16_t)~tp_sum_fold((uint16_t)~checksum + change);
}

/* Of the two ways to write zero, this one is always valid. */
static inline uint16_t tp_checksum_nonzero(uint16_t checksum)
{
	return checksum != 0 ? checksum : UINT16_MAX;
}

/* The sum of the pseudo-header that `protocol` uses under this IP header; 0 for ICMP. */
uint64_t tp_sum_pseudo_header(enum tp_family family, const uint8_t *network, uint8_t protocol,
			      uint32_t length);
/* The sum of `length` bytes that start `offset` bytes into a chain of buffers. */
uint16_t tp_sum_chain(const struct rte_mbuf *mbuf, uint32_t offset, uint32_t length);
void tp_ipv4_set_checksum(struct rte_ipv4_hdr *ip);
