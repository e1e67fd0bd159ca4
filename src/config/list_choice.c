#include "config/list_choice.h"

void tp_list_choice_add_country(struct tp_list_choice *choice, tp_country country)
{
	choice->has_countries = true;
	choice->countries[country / 64] |= UINT64_C(1) << country % 64;
}

void tp_list_choice_add_all(struct tp_list_choice *choice, const struct tp_list_choice *more)
{
	choice->feeds |= more->feeds;
	choice->has_countries |= more->has_countries;
	for (size_t i = 0; i < TP_COUNTRY_WORDS; i++)
		choice->countries[i] |= more->countries[i];
}

bool tp_list_choice_includes(const struct tp_list_choice *wide, const struct tp_list_choice *narrow)
{
	for (size_t i = 0; i < TP_COUNTRY_WORDS; i++)
		if ((narrow->countries[i] & ~wide->countries[i]) != 0)
			return false;
	return (narrow->feeds & ~wide->feeds) == 0;
}
