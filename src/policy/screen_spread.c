#include "policy/screen_spread.h"

#include "base/atomic.h"

enum {
	MOST_NOTED = 32, /* Few of this many fall on one bit. */
	WORD_BITS = 64,
};

static unsigned count_in(const struct tp_spread_entry *entry, uint16_t period)
{
	return tp_load(entry->period) == period ? tp_load(entry->count) : 0;
}

static struct tp_spread_entry *find(struct tp_spread_entry *line, uint32_t source, uint16_t period)
{
	for (struct tp_spread_entry *entry = line; entry < line + 2; entry++)
		if (tp_load(entry->source) == source && tp_load(entry->period) == period)
			return entry;
	return NULL;
}

static struct tp_spread_entry *take_over(struct tp_spread_entry *line, uint32_t source,
					 uint16_t period)
{
	struct tp_spread_entry *entry = &line[count_in(&line[1], period) < count_in(line, period)];

	tp_store(entry->source, source);
	tp_store(entry->period, period);
	tp_store(entry->count, 0);
	for (unsigned i = 0; i < TP_SPREAD_WORDS; i++)
		tp_store(entry->targets[i], 0);
	return entry;
}

static void note(struct tp_spread_entry *entry, uint32_t place)
{
	uint64_t *word = &entry->targets[place / WORD_BITS], bit = UINT64_C(1) << place % WORD_BITS;

	if (tp_load(*word) & bit)
		return;
	tp_store(*word, tp_load(*word) | bit);
	tp_store(entry->count, tp_load(entry->count) + 1);
}

bool tp_spreads_admit(struct tp_spreads *spreads, uint64_t source, uint64_t target,
		      uint32_t threshold, uint64_t now_ms)
{
	uint16_t period = (uint16_t)(now_ms / TP_SPREAD_PERIOD_MS);
	uint32_t stride = (threshold + MOST_NOTED - 1) / MOST_NOTED;
	struct tp_spread_entry *line = tp_spreads_line(spreads, source);
	struct tp_spread_entry *entry = find(line, (uint32_t)source, period);
	uint32_t place = tp_hash_pick(target, stride * TP_SPREAD_WORDS * WORD_BITS);

	if (place < TP_SPREAD_WORDS * WORD_BITS) {
		if (!entry)
			entry = take_over(line, (uint32_t)source, period);
		note(entry, place);
	}
	return !entry || tp_load(entry->count) * stride <= threshold;
}
