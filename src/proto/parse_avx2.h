/* tp_parse_plain for eight IPv4 packets at once, one in each lane of an AVX2 vector. It makes the
 * same checks, and a test holds it to that. It takes all eight or none. */
#pragma once

#include "proto/parse.h"

#include <immintrin.h>

#define TP_NEEDS_AVX2 __attribute__((target("avx2,bmi2")))
#define TP_AVX2_STEP static __rte_always_inline TP_NEEDS_AVX2

enum {
	TP_LANES_OF_AVX2 = 8
};

/* A comparison gives -1 in the lanes where it holds. */
typedef int32_t tp_lanes __attribute__((vector_size(32)));

/* A constant in all lanes. Left to itself, GCC builds each from a register every time. */
#define TP_ALL(n) \
	__extension__({ \
		static const volatile tp_lanes all = {n, n, n, n, n, n, n, n}; \
		all; \
	})

/* Sixteen bytes of each packet. As rows, the i-th has those of packet i and of packet i + 4. As
 * columns, it has the i-th word of every packet. */
struct tp_block {
	__m256i of[4];
};

struct tp_eight_packets {
	struct tp_block keys; /* As rows. */
	tp_lanes length, traits, is_tcp;
};

static inline bool tp_processor_has_avx2(void)
{
	return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
}

TP_AVX2_STEP struct tp_block tp_block_read(uint8_t *const *starts, ptrdiff_t offset)
{
	struct tp_block rows;

	for (unsigned i = 0; i < 4; i++)
		rows.of[i] = _mm256_loadu2_m128i((void *)(starts[i + 4] + offset),
						 (void *)(starts[i] + offset));
	return rows;
}

TP_AVX2_STEP struct tp_block tp_block_columns(struct tp_block rows)
{
	__m256i low_01 = _mm256_unpacklo_epi32(rows.of[0], rows.of[1]);
	__m256i low_23 = _mm256_unpacklo_epi32(rows.of[2], rows.of[3]);
	__m256i high_01 = _mm256_unpackhi_epi32(rows.of[0], rows.of[1]);
	__m256i high_23 = _mm256_unpackhi_epi32(rows.of[2], rows.of[3]);

	return (struct tp_block){{
		_mm256_unpacklo_epi64(low_01, low_23),
		_mm256_unpackhi_epi64(low_01, low_23),
		_mm256_unpacklo_epi64(high_01, high_23),
		_mm256_unpackhi_epi64(high_01, high_23),
	}};
}

/* The 16-bit number that starts at this byte of each word, in host order. */
TP_AVX2_STEP tp_lanes tp_lanes_number(__m256i words, int byte)
{
	const int32_t order = (int32_t)0xffff0001 + byte * 0x0101, next = 0x0404;
	const tp_lanes word_of_half = {0, 1, 2, 3, 0, 1, 2, 3};

	return (tp_lanes)_mm256_shuffle_epi8(words, (__m256i)(order + word_of_half * next));
}

TP_AVX2_STEP tp_lanes tp_lanes_choose(tp_lanes condition, tp_lanes yes, tp_lanes no)
{
	return (condition & yes) | (~condition & no);
}

/* The sum of all the words' halves, folded once. */
TP_AVX2_STEP tp_lanes tp_lanes_sum(const __m256i *words, unsigned count)
{
	tp_lanes low_half = TP_ALL(UINT16_MAX), sum = {0};

	for (unsigned i = 0; i < count; i++)
		sum += ((tp_lanes)words[i] & low_half) + (tp_lanes)_mm256_srli_epi32(words[i], 16);
	return (sum & low_half) + (sum >> 16);
}

/* `words` are the five of the header. */
TP_AVX2_STEP tp_lanes tp_ipv4_are_plain(const __m256i words[5])
{
	tp_lanes fragment = tp_lanes_number(words[1], 2) &
			    TP_ALL(RTE_IPV4_HDR_MF_FLAG | RTE_IPV4_HDR_OFFSET_MASK);

	return ((tp_lanes)words[0] << 24 == TP_ALL(RTE_IPV4_VHL_DEF << 24)) & (fragment == 0) &
	       (tp_lanes_sum(words, 5) == TP_ALL(UINT16_MAX));
}

/* As tp_parse_ported. The words are a UDP header's second and a TCP header's fourth. */
TP_AVX2_STEP tp_lanes tp_ported_are_sound(struct tp_eight_packets *packets, __m256i udp_word,
					  __m256i tcp_word)
{
	tp_lanes is_tcp = packets->is_tcp;
	tp_lanes flags = (tp_lanes)tcp_word >> 8 & TP_ALL(TP_TCP_CONTROL);
	tp_lanes tcp_size = (tp_lanes)tcp_word >> 2 & TP_ALL(0xf * 4);
	tp_lanes size = tp_lanes_choose(is_tcp, tcp_size, tp_lanes_number(udp_word, 0));
	tp_lanes least = tp_lanes_choose(is_tcp, TP_ALL(TP_TCP_HEADER), TP_ALL(TP_UDP_HEADER));
	tp_lanes has_impossible_flags =
		is_tcp & ((TP_ALL(TP_TCP_POSSIBLE_FLAGS) >> flags & TP_ALL(1)) == 0);

	packets->traits = is_tcp & (flags != TP_ALL(TP_TCP_ACK)) & TP_ALL(TP_TRAIT_TCP_CONTROL);
	return ~((least > size) | (size + TP_ALL(TP_IPV4_HEADER) > packets->length) |
		 has_impossible_flags);
}

/* Puts the keys' last word in place of what follows the ports. */
TP_AVX2_STEP struct tp_block tp_block_keys(struct tp_block rows, tp_lanes last_words)
{
	const __m256i last = (__m256i)last_words;

	return (struct tp_block){{
		_mm256_blend_epi32(rows.of[0], _mm256_shuffle_epi32(last, 0x00), 0x88),
		_mm256_blend_epi32(rows.of[1], _mm256_shuffle_epi32(last, 0x55), 0x88),
		_mm256_blend_epi32(rows.of[2], _mm256_shuffle_epi32(last, 0xaa), 0x88),
		_mm256_blend_epi32(rows.of[3], last, 0x88),
	}};
}

/* It also checks the Ethernet type before each IP header, and reads 48 bytes from the header on. */
TP_AVX2_STEP bool tp_parse_eight_ipv4(uint8_t *const networks[TP_LANES_OF_AVX2], tp_lanes room,
				      uint16_t scope, struct tp_eight_packets *packets)
{
	const ptrdiff_t tcp_word = TP_IPV4_HEADER + offsetof(struct rte_tcp_hdr, data_off);
	struct tp_block ends_as_rows = tp_block_read(networks, tp_source_offset(TP_IPV4));
	struct tp_block head = tp_block_columns(tp_block_read(networks, -4));
	struct tp_block ends = tp_block_columns(ends_as_rows);
	struct tp_block tcp = tp_block_columns(tp_block_read(networks, tcp_word));
	const __m256i header[] = {head.of[1], head.of[2], head.of[3], ends.of[0], ends.of[1]};
	tp_lanes protocol = (tp_lanes)header[2] >> 8 & TP_ALL(UINT8_MAX);

	packets->length = tp_lanes_number(header[0], 2);
	packets->is_tcp = protocol == TP_ALL(IPPROTO_TCP);
	packets->keys = tp_block_keys(ends_as_rows, protocol << 16 | scope);

	tp_lanes are_plain = ((tp_lanes)head.of[0] >> 16 == TP_ALL(RTE_BE16(RTE_ETHER_TYPE_IPV4))) &
			     (packets->length <= room) & tp_ipv4_are_plain(header) &
			     (packets->is_tcp | (protocol == TP_ALL(IPPROTO_UDP))) &
			     tp_ported_are_sound(packets, ends.of[3], tcp.of[0]);

	return _mm256_movemask_epi8((__m256i)are_plain) == -1;
}
