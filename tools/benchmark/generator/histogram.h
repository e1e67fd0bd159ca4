/* Counts values of any size to within 1%, in fixed memory. It starts zeroed, and has one writer. */
#pragma once

#include <stdint.h>

enum {
	HISTOGRAM_PRECISION = 7, /* Each power of two is cut into 2^7 buckets. */
	HISTOGRAM_BUCKETS = (64 - HISTOGRAM_PRECISION + 1) << HISTOGRAM_PRECISION,
};

struct histogram {
	uint64_t count;
	uint64_t buckets[HISTOGRAM_BUCKETS];
};

static inline void histogram_add(struct histogram *histogram, uint64_t value)
{
	unsigned shift =
		63 - __builtin_clzll(value | 1u << HISTOGRAM_PRECISION) - HISTOGRAM_PRECISION;

	histogram->buckets[(shift << HISTOGRAM_PRECISION) + (value >> shift)]++;
	histogram->count++;
}

void histogram_merge(struct histogram *into, const struct histogram *from);

/* The value that this share of all does not exceed, or 0 if there are none. */
uint64_t histogram_quantile(const struct histogram *histogram, double share);
