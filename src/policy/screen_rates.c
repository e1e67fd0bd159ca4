#include "policy/screen_rates.h"

#include "base/atomic.h"
#include "base/hash.h"

#include <rte_common.h>

/* An entry is, from the top: part of the host's hash, the second, and the count. */
enum {
	COUNT_BITS = 28,
	SECOND_BITS = 16,
	COUNT_MASK = (1 << COUNT_BITS) - 1,
	/* A host at its threshold is sampled at least this often in a second. */
	SAMPLES = 128,
};

static uint16_t second_of(uint64_t now_ms)
{
	return (uint16_t)(now_ms / 1000);
}

bool tp_rates_admit(struct tp_rates *rates, uint64_t hash, uint32_t packets, uint32_t threshold,
		    uint64_t now_ms)
{
	uint64_t *line = rates->lines[tp_hash_pick(hash, TP_RATE_LINES)], *weakest = line;
	uint64_t label = (hash << SECOND_BITS | second_of(now_ms)) << COUNT_BITS;
	uint32_t least = UINT32_MAX;

	for (uint64_t *place = line; place < line + TP_RATE_LINE_ENTRIES; place++) {
		uint64_t entry = tp_load(*place);
		bool is_current = (uint16_t)(entry >> COUNT_BITS) == second_of(now_ms);
		uint32_t count = is_current ? entry & COUNT_MASK : 0;

		if (entry - count == label) {
			/* A flood only reads, so the cores do not fight over its line. */
			if (count < threshold)
				tp_store(*place, entry + packets);
			return count < threshold;
		}
		if (count < least) {
			least = count;
			weakest = place;
		}
	}
	tp_store(*weakest, label + packets);
	return true;
}

/* The gaps are random, so that no rhythm in the traffic can charge one host for another. */
bool tp_sampler_admit(struct tp_sampler *sampler, struct tp_sampler_cell *cell,
		      struct tp_rates *rates, uint64_t hash, uint32_t threshold, uint64_t now_ms)
{
	uint32_t widest_gap = RTE_MIN(threshold / SAMPLES * 2, (uint32_t)UINT8_MAX);
	/* Zones with other thresholds share the cell. */
	uint32_t packets = RTE_MIN((uint32_t)cell->skipped, widest_gap) + 1;
	bool is_admitted = tp_rates_admit(rates, hash, packets, threshold, now_ms);

	if (!is_admitted)
		cell->flooded_second = second_of(now_ms);
	if (cell->flooded_second == second_of(now_ms))
		widest_gap = 0;
	sampler->dice = tp_scatter(sampler->dice ^ hash);
	cell->to_skip = cell->skipped = (uint8_t)tp_hash_pick(sampler->dice, widest_gap + 1);
	return is_admitted;
}
