/* Countries, by their two-letter codes of ISO 3166. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Every pair of capitals has a number, whether or not a country has that code. */
typedef uint16_t tp_country;

enum {
	TP_NO_COUNTRY,
	TP_COUNTRIES = 1 + 26 * 26,
};

/* Returned by value, so that a call fits in an argument list. */
struct tp_country_text {
	char text[3];
};

/* TP_NO_COUNTRY unless the text is two letters, of either case. */
tp_country tp_country_parse(const char *text, size_t length);
struct tp_country_text tp_country_text(tp_country country);
bool tp_country_is_assigned(tp_country country);
