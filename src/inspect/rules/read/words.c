#include "inspect/rules/read/words.h"

#include "inspect/rules/ascii.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

char *tp_trim(char *text)
{
	while (tp_is_space(*text))
		text++;
	for (size_t size = strlen(text); size > 0 && tp_is_space(text[size - 1]); size--)
		text[size - 1] = '\0';
	return text;
}

char *tp_cut(char **rest, const char *separators)
{
	char *piece = strsep(rest, separators);

	return piece ? tp_trim(piece) : NULL;
}

char *tp_cut_value(char *setting)
{
	char *value = setting + strcspn(setting, " \t");

	if (*value)
		*value++ = '\0';
	return tp_trim(value);
}

bool tp_take(char **text, const char *prefix)
{
	size_t size = strlen(prefix);

	if (strncmp(*text, prefix, size) != 0)
		return false;
	*text += size + strspn(*text + size, " \t");
	return true;
}

bool tp_unquote(char **text, struct tp_error *error)
{
	size_t size = strlen(*text);

	if (size < 2 || (*text)[0] != '"' || (*text)[size - 1] != '"')
		return tp_fail(error, "the value must be in quotes, with \\; for a semicolon");
	(*text)[size - 1] = '\0';
	++*text;
	return true;
}

bool tp_unquote_if_quoted(char **text, struct tp_error *error)
{
	return **text != '"' || tp_unquote(text, error);
}

const struct tp_word *tp_find_word(const struct tp_word *words, const char *text)
{
	for (; text && words->text; words++)
		if (strcasecmp(words->text, text) == 0)
			return words;
	return NULL;
}

bool tp_read_word(const struct tp_word *words, const char *text, int *meaning,
		  struct tp_error *error)
{
	const struct tp_word *word = tp_find_word(words, text);
	char list[256] = "";

	if (word) {
		*meaning = word->meaning;
		return true;
	}
	for (word = words; word->text; word++) {
		size_t used = strlen(list);

		snprintf(list + used, sizeof(list) - used, "%s%s", used ? ", " : "", word->text);
	}
	tp_fail(error, "\"%.64s\" is none of %s", text ? text : "", list);
	return false;
}

bool tp_read_integer(const char *text, int64_t least, int64_t most, int64_t *value,
		     struct tp_error *error)
{
	char *end;

	*value = 0;
	if (!text || !*text)
		return tp_fail(error, "a number is missing");
	errno = 0;
	*value = strtoll(text, &end, strpbrk(text, "xX") ? 16 : 10);
	if (*end || errno != 0 || *value < least || *value > most)
		return tp_fail(error, "\"%.64s\" is not a number from %" PRId64 " to %" PRId64,
			       text, least, most);
	return true;
}

bool tp_read_u32(const char *text, uint32_t least, uint32_t most, uint32_t *value,
		 struct tp_error *error)
{
	int64_t wide;
	bool is_read = tp_read_integer(text, least, most, &wide, error);

	*value = is_read ? (uint32_t)wide : 0;
	return is_read;
}

static bool read_range(char *text, char *middle, tp_number_reader *read_number, int64_t most,
		       struct tp_comparison *comparison, struct tp_error *error)
{
	char *second = middle + (*middle == '-' ? 1 : 2);
	int64_t low, high;

	*middle = '\0';
	if (!read_number(tp_trim(text), 0, most, &low, error) ||
	    !read_number(tp_trim(second), 0, most, &high, error))
		return false;
	if (high - low < 2)
		return tp_fail(error, "nothing lies between %" PRId64 " and %" PRId64, low, high);
	*comparison = (struct tp_comparison){.least = low + 1, .most = high - 1};
	return true;
}

bool tp_read_comparison(char *text, tp_number_reader *read_number, int64_t most,
			struct tp_comparison *comparison, struct tp_error *error)
{
	/* Each is a range up to or from the number, or the rest. Longer signs come first. */
	static const struct sign {
		const char *text;
		bool has_less, has_greater, is_negated;
	} signs[] = {
		{"<=", true, false, false},  {">=", false, true, false}, {"<", false, true, true},
		{">", true, false, true},    {"!=", false, false, true}, {"!", false, false, true},
		{"==", false, false, false}, {"=", false, false, false}, {"", false, false, false},
	};
	const struct sign *sign = signs;
	char *middle = strstr(text, "<>");
	int64_t number;

	if (!middle && read_number == tp_read_integer && *text != '-')
		middle = strchr(text, '-');
	if (middle)
		return read_range(text, middle, read_number, most, comparison, error);
	while (!tp_take(&text, sign->text))
		sign++;
	if (!read_number(text, 0, most, &number, error))
		return false;
	*comparison =
		(struct tp_comparison){sign->has_less ? INT64_MIN : number,
				       sign->has_greater ? INT64_MAX : number, sign->is_negated};
	return true;
}
