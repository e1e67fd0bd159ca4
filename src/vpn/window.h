/* Which sequence numbers an inbound SA has seen, as a ring of words (RFC 6479).
 *
 * rte_ipsec has such a window too, but makes each mark in 32 bits and stores it in a word of 64. So
 * it lets every second run of 32 numbers be replayed. Here it only supplies their high bits. */
#pragma once

#include "base/atomic.h"

#include <stdbool.h>

#include <rte_common.h>

struct tp_replay_window {
	uint64_t highest;
	uint64_t floor; /* Another process has seen those up to this one. Housekeeping raises it. */
	uint64_t *words;
	uint32_t size; /* 0 admits any number, any number of times. */
	uint32_t word_mask;
};

/* One is to spare, so that the newest word never clears a part of the window. */
static inline uint32_t tp_replay_word_count(uint32_t size)
{
	return rte_align32pow2(RTE_ALIGN_CEIL(size, 64) / 64 + 1);
}

static inline uint64_t *tp_replay_word(const struct tp_replay_window *window, uint64_t sequence)
{
	return &window->words[sequence / 64 & window->word_mask];
}

static inline bool tp_replay_is_new(const struct tp_replay_window *window, uint64_t sequence)
{
	if (window->size == 0)
		return true;
	if (sequence <= tp_load(window->floor) || sequence + window->size <= window->highest)
		return false;
	return sequence > window->highest ||
	       !(*tp_replay_word(window, sequence) >> sequence % 64 & 1);
}

/* For a new number, of a packet that has proved genuine. */
static inline void tp_replay_note(struct tp_replay_window *window, uint64_t sequence)
{
	if (sequence > window->highest) {
		uint64_t entered = sequence / 64 - window->highest / 64;

		for (uint64_t i = 0; i < entered && i <= window->word_mask; i++)
			*tp_replay_word(window, sequence - 64 * i) = 0;
		tp_store(window->highest, sequence);
	}
	*tp_replay_word(window, sequence) |= UINT64_C(1) << sequence % 64;
}
