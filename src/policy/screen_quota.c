#include "policy/screen_quota.h"

#include "base/atomic.h"

#include <emmintrin.h>

/* An entry has the low half of its host's hash above the count. With a count of 0 it is free. */
enum {
	COUNTS = 0x5555,
	HOSTS = 0xaaaa,
};

/* Two bits for each entry: whether its count has this value, and whether its host does. It only
 * proposes entries, so it does not matter that C has no atomic load this wide. */
static __attribute__((no_sanitize("thread"))) unsigned
halves_equal_to(const struct tp_quota_line *line, uint32_t value)
{
	const volatile __m128i *pairs = (const volatile void *)line;
	__m128i wanted = _mm_set1_epi32((int)value), equal[4];

	for (unsigned i = 0; i < 4; i++)
		equal[i] = _mm_cmpeq_epi32(pairs[i], wanted);
	return (unsigned)_mm_movemask_epi8(_mm_packs_epi16(_mm_packs_epi32(equal[0], equal[1]),
							   _mm_packs_epi32(equal[2], equal[3])));
}

static uint64_t *first_of(struct tp_quota_line *line, unsigned halves)
{
	return &line->entries[__builtin_ctz(halves) / 2];
}

static uint32_t count_for(uint64_t entry, uint64_t host)
{
	return entry >> 32 == (uint32_t)host ? (uint32_t)entry : 0;
}

uint32_t tp_quotas_count(const struct tp_quotas *quotas, uint64_t host)
{
	struct tp_quota_line *line = tp_quotas_line(quotas, host);
	uint32_t count = 0;

	for (unsigned own = halves_equal_to(line, host) & HOSTS; own != 0; own &= own - 1)
		count += count_for(tp_load(*first_of(line, own)), host);
	return count;
}

/* False if the host has no entry. */
static bool change(struct tp_quota_line *line, uint64_t host, int64_t by)
{
	for (unsigned own = halves_equal_to(line, host) & HOSTS; own != 0; own &= own - 1) {
		uint64_t *place = first_of(line, own), entry = tp_load(*place);

		while (count_for(entry, host) > 0)
			if (tp_exchange_if(*place, &entry, entry + (uint64_t)by))
				return true;
	}
	return false;
}

bool tp_quotas_add(const struct tp_quotas *quotas, uint64_t host)
{
	struct tp_quota_line *line = tp_quotas_line(quotas, host);

	if (change(line, host, +1))
		return true;
	for (unsigned free = halves_equal_to(line, 0) & COUNTS; free != 0; free &= free - 1) {
		uint64_t *place = first_of(line, free), entry = tp_load(*place);

		if ((uint32_t)entry == 0 && tp_exchange_if(*place, &entry, host << 32 | 1))
			return true;
	}
	return false;
}

/* A counted session keeps some entry of its host alive, but other cores may move that meanwhile. */
void tp_quotas_remove(const struct tp_quotas *quotas, uint64_t host)
{
	while (!change(tp_quotas_line(quotas, host), host, -1))
		continue;
}
