#include "histogram.h"

void histogram_merge(struct histogram *into, const struct histogram *from)
{
	into->count += from->count;
	for (unsigned i = 0; i < HISTOGRAM_BUCKETS; i++)
		into->buckets[i] += from->buckets[i];
}

static uint64_t least_value_in(unsigned bucket)
{
	unsigned octave = bucket >> HISTOGRAM_PRECISION;
	unsigned shift = octave > 0 ? octave - 1 : 0;

	return (uint64_t)(bucket - (shift << HISTOGRAM_PRECISION)) << shift;
}

uint64_t histogram_quantile(const struct histogram *histogram, double share)
{
	uint64_t seen = 0;

	for (unsigned i = 0; i < HISTOGRAM_BUCKETS; i++) {
		seen += histogram->buckets[i];
		if (seen >= share * histogram->count)
			return least_value_in(i);
	}
	return 0;
}
