#include "base/rate.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char prefixes[] = "kMG";
static const double factors[] = {1e3, 1e6, 1e9};

/* A capital B would be bytes. */
static bool is_unit(const char *text)
{
	return *text == '\0' || strcmp(text, "bit") == 0 || strcmp(text, "bit/s") == 0 ||
	       strcmp(text, "bps") == 0;
}

bool tp_rate_parse(const char *text, uint64_t *rate)
{
	char *rest;
	double number = strtod(text, &rest);

	if (rest != text + strspn(text, "0123456789."))
		return false;
	rest += *rest == ' ';
	for (size_t i = 0; prefixes[i] != '\0'; i++) {
		double bits = number * factors[i] + 0.5;

		if (tolower((unsigned char)*rest) != tolower(prefixes[i]) || !is_unit(rest + 1) ||
		    bits < (double)TP_LEAST_RATE || bits >= (double)TP_GREATEST_RATE + 1)
			continue;
		*rate = (uint64_t)bits;
		return true;
	}
	return false;
}

struct tp_rate_text tp_rate_text(uint64_t rate)
{
	size_t i = ((double)rate >= factors[1]) + ((double)rate >= factors[2]);
	struct tp_rate_text out;

	snprintf(out.text, sizeof(out.text), "%.6g%c", (double)rate / factors[i], prefixes[i]);
	return out;
}
