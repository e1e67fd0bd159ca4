/* The small pieces of a rule's text. What takes `char *` cuts the text in place. */
#pragma once

#include "base/error.h"
#include "inspect/rules/tests.h"

char *tp_trim(char *text);
/* The trimmed text up to the next of `separators`. NULL after the last. */
char *tp_cut(char **rest, const char *separators);
/* Splits "name value" at its first blank, and returns the value, which may be empty. */
char *tp_cut_value(char *setting);
/* Whether the text starts with `prefix`. If so, it moves past that and any blanks. */
bool tp_take(char **text, const char *prefix);
bool tp_unquote(char **text, struct tp_error *error);
bool tp_unquote_if_quoted(char **text, struct tp_error *error);

struct tp_word {
	const char *text; /* NULL ends a list. */
	int meaning;
};

/* These two ignore case. The error of the second lists the words. */
const struct tp_word *tp_find_word(const struct tp_word *words, const char *text);
bool tp_read_word(const struct tp_word *words, const char *text, int *meaning,
		  struct tp_error *error);

/* Decimal, or hexadecimal after 0x. NULL is refused as missing. */
bool tp_read_integer(const char *text, int64_t least, int64_t most, int64_t *value,
		     struct tp_error *error);
bool tp_read_u32(const char *text, uint32_t least, uint32_t most, uint32_t *value,
		 struct tp_error *error);

typedef bool tp_number_reader(const char *text, int64_t least, int64_t most, int64_t *value,
			      struct tp_error *error);

/* Such as 5, !5, >=5 and 5<>9, which leaves out both ends. */
bool tp_read_comparison(char *text, tp_number_reader *read_number, int64_t most,
			struct tp_comparison *comparison, struct tp_error *error);
