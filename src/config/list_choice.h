/* Some feeds and countries, as a rule names them. Which addresses they have is not part of a
 * configuration: that changes without a commit. A zeroed choice is empty. */
#pragma once

#include "base/country.h"
#include "config/bounds.h"

enum {
	TP_COUNTRY_WORDS = (TP_COUNTRIES + 63) / 64
};

_Static_assert(TP_MAX_FEEDS <= 64, "a word has a bit for each feed");

struct tp_list_choice {
	uint64_t feeds; /* A bit for each, by its index in the configuration. */
	bool has_countries;
	uint64_t countries[TP_COUNTRY_WORDS];
};

void tp_list_choice_add_country(struct tp_list_choice *choice, tp_country country);
void tp_list_choice_add_all(struct tp_list_choice *choice, const struct tp_list_choice *more);
bool tp_list_choice_includes(const struct tp_list_choice *wide,
			     const struct tp_list_choice *narrow);

static inline bool tp_list_choice_is_empty(const struct tp_list_choice *choice)
{
	return choice->feeds == 0 && !choice->has_countries;
}

static inline bool tp_list_choice_has_country(const struct tp_list_choice *choice,
					      tp_country country)
{
	return choice->countries[country / 64] >> country % 64 & 1;
}
