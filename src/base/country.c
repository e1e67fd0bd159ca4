#include "base/country.h"

#include <string.h>

enum {
	LETTERS = 26
};

/* For each first letter, the second letters that are in use. XK is not ISO's, but it is what
 * databases call Kosovo. */
static const char *const assigned[LETTERS] = {
	['A' - 'A'] = "DEFGILMOQRSTUWXZ",
	['B' - 'A'] = "ABDEFGHIJLMNOQRSTVWYZ",
	['C' - 'A'] = "ACDFGHIKLMNORUVWXYZ",
	['D' - 'A'] = "EJKMOZ",
	['E' - 'A'] = "CEGHRST",
	['F' - 'A'] = "IJKMOR",
	['G' - 'A'] = "ABDEFGHILMNPQRSTUWY",
	['H' - 'A'] = "KMNRTU",
	['I' - 'A'] = "DELMNOQRST",
	['J' - 'A'] = "EMOP",
	['K' - 'A'] = "EGHIMNPRWYZ",
	['L' - 'A'] = "ABCIKRSTUVY",
	['M' - 'A'] = "ACDEFGHKLMNOPQRSTUVWXYZ",
	['N' - 'A'] = "ACEFGILOPRUZ",
	['O' - 'A'] = "M",
	['P' - 'A'] = "AEFGHKLMNRSTWY",
	['Q' - 'A'] = "A",
	['R' - 'A'] = "EOSUW",
	['S' - 'A'] = "ABCDEGHIJKLMNORSTVXYZ",
	['T' - 'A'] = "CDFGHJKLMNORTVWZ",
	['U' - 'A'] = "AGMSYZ",
	['V' - 'A'] = "ACEGINU",
	['W' - 'A'] = "FS",
	['X' - 'A'] = "K",
	['Y' - 'A'] = "ET",
	['Z' - 'A'] = "AMW",
};

/* LETTERS or more for any other character. */
static unsigned place_in_alphabet(char letter)
{
	return ((unsigned char)letter | ('a' - 'A')) - (unsigned)'a';
}

tp_country tp_country_parse(const char *text, size_t length)
{
	if (length != 2)
		return TP_NO_COUNTRY;

	unsigned first = place_in_alphabet(text[0]), second = place_in_alphabet(text[1]);

	return first < LETTERS && second < LETTERS ? (tp_country)(1 + first * LETTERS + second)
						   : TP_NO_COUNTRY;
}

struct tp_country_text tp_country_text(tp_country country)
{
	return (struct tp_country_text){
		{(char)('A' + (country - 1) / LETTERS), (char)('A' + (country - 1) % LETTERS)}};
}

bool tp_country_is_assigned(tp_country country)
{
	return country != TP_NO_COUNTRY &&
	       strchr(assigned[(country - 1) / LETTERS], tp_country_text(country).text[1]) != NULL;
}
