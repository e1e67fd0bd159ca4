#include "policy/screen_quota.h"

#include "base/atomic.h"

/* An entry has the low half of its host's hash above the count. With a count of 0 it is free. */

static uint32_t count_for(uint64_t entry, uint64_t host)
{
	return entry >> 32 == (uint32_t)host ? (uint32_t)entry : 0;
}

uint32_t tp_quotas_count(const struct tp_quotas *quotas, uint64_t host)
{
	const struct tp_quota_line *line = tp_quotas_line(quotas, host);
	uint32_t count = 0;

	for (unsigned i = 0; i < TP_QUOTA_LINE_ENTRIES; i++)
		count += count_for(tp_load(line->entries[i]), host);
	return count;
}

/* False if the host has no entry. */
static bool change(struct tp_quota_line *line, uint64_t host, int64_t by)
{
	for (unsigned i = 0; i < TP_QUOTA_LINE_ENTRIES; i++)
		for (uint64_t entry = tp_load(line->entries[i]); count_for(entry, host) > 0;)
			if (tp_exchange_if(line->entries[i], &entry, entry + (uint64_t)by))
				return true;
	return false;
}

bool tp_quotas_add(const struct tp_quotas *quotas, uint64_t host)
{
	struct tp_quota_line *line = tp_quotas_line(quotas, host);

	if (change(line, host, +1))
		return true;
	for (unsigned i = 0; i < TP_QUOTA_LINE_ENTRIES; i++) {
		uint64_t entry = tp_load(line->entries[i]);

		if ((uint32_t)entry == 0 &&
		    tp_exchange_if(line->entries[i], &entry, host << 32 | 1))
			return true;
	}
	return false;
}

/* The host has an entry at every moment, but other cores may move it behind one pass. */
void tp_quotas_remove(const struct tp_quotas *quotas, uint64_t host)
{
	while (!change(tp_quotas_line(quotas, host), host, -1))
		continue;
}
