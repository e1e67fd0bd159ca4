/* Packets a second to each host, for the flood screens, in fixed memory.
 *
 * Ownership: all express cores share the rates, without locks; a count that two make at once may be
 * lost. When a line is full its smallest count gives way, so a flood's victim stays in it however
 * many other addresses appear. Each core has its own sampler. Both start zeroed. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
	TP_RATE_LINES = 1 << 13,
	TP_RATE_LINE_ENTRIES = 8,
	TP_SAMPLER_BITS = 10,
};

struct tp_rates {
	_Alignas(64) uint64_t lines[TP_RATE_LINES][TP_RATE_LINE_ENTRIES];
};

/* False means that the host has had its threshold in this second. `hash` is keyed. */
bool tp_rates_admit(struct tp_rates *rates, uint64_t hash, uint32_t packets, uint32_t threshold,
		    uint64_t now_ms);

/* Spares the express path most visits to the rates. Packets are only counted in a cell that their
 * destination picks, and now and then one is charged with all since the last. While any host of a
 * cell is flooded, each of its packets is looked at. */
struct tp_sampler_cell {
	uint8_t to_skip, skipped;
	uint16_t flooded_second;
};

struct tp_sampler {
	struct tp_sampler_cell cells[1 << TP_SAMPLER_BITS];
	uint64_t dice;
};

static inline struct tp_sampler_cell *tp_sampler_cell(struct tp_sampler *sampler, uint32_t address)
{
	return &sampler->cells[address * 0x9e3779b1U >> (32 - TP_SAMPLER_BITS)];
}

/* If not, the packet must be given to tp_sampler_admit. */
static inline bool tp_sampler_skips(struct tp_sampler_cell *cell)
{
	return !__builtin_sub_overflow(cell->to_skip, (uint8_t)1, &cell->to_skip);
}

bool tp_sampler_admit(struct tp_sampler *sampler, struct tp_sampler_cell *cell,
		      struct tp_rates *rates, uint64_t hash, uint32_t threshold, uint64_t now_ms);
