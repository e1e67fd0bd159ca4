/* Rates in bits a second, as people write them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define TP_LEAST_RATE UINT64_C(8000)
#define TP_GREATEST_RATE UINT64_C(1000000000000)

struct tp_rate_text {
	char text[32];
};

/* Takes a number with k, M or G, which are powers of 1000, and then perhaps "bit", "bit/s" or
 * "bps". False also for one beyond the two limits. */
bool tp_rate_parse(const char *text, uint64_t *rate);
/* Such as "2.5M". */
struct tp_rate_text tp_rate_text(uint64_t rate);
