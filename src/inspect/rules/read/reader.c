#include "inspect/rules/read/reader.h"

#include "base/heap.h"
#include "base/limits.h"
#include "config/nearest.h"
#include "inspect/rules/ascii.h"
#include "inspect/rules/read/draft.h"

enum {
	MAX_SUGGESTIONS = 1000, /* Each takes a search, and a wrong file has many lines. */
	MAX_SLIPS = 2,
};

static const struct tp_keyword *const keyword_lists[] = {
	tp_general_keywords, tp_buffer_keywords, tp_content_keywords,
	tp_regex_keywords,   tp_byte_keywords,   tp_flow_keywords,
	tp_mark_keywords,    tp_packet_keywords, tp_message_keywords,
};

bool tp_rule_reader_start(struct tp_rule_reader *reader, struct tp_rule_storage *storage,
			  const struct tp_ips_config *config, const char *folder,
			  struct tp_error *error)
{
	*reader = (struct tp_rule_reader){.storage = storage};
	for (size_t i = 0; i < TP_COUNT(keyword_lists); i++)
		for (const struct tp_keyword *keyword = keyword_lists[i]; keyword->name; keyword++)
			tp_index_put(&reader->keywords, tp_name(keyword->name), keyword);
	return tp_sets_start(&reader->sets, storage, config, error) &&
	       tp_classes_start(&reader->classes, storage, folder, config->classification, error);
}

void tp_rule_reader_clear(struct tp_rule_reader *reader)
{
	tp_sets_clear(&reader->sets);
	tp_classes_clear(&reader->classes);
	tp_index_clear(&reader->keywords);
	tp_index_clear(&reader->regexes);
}

static bool refuse_keyword(struct tp_draft *draft, const char *name)
{
	size_t size = strnlen(name, TP_NAME_SIZE - 1);
	bool may_search = draft->reader->suggestion_count++ < MAX_SUGGESTIONS;
	unsigned fewest = MAX_SLIPS + 1;
	const char *nearest = NULL;

	for (size_t i = 0; may_search && i < TP_COUNT(keyword_lists); i++) {
		for (const struct tp_keyword *known = keyword_lists[i]; known->name; known++) {
			unsigned slips =
				tp_edit_distance(name, size, known->name, strlen(known->name));

			if (slips < fewest && slips < size / 2) {
				fewest = slips;
				nearest = known->name;
			}
		}
	}
	if (nearest)
		return tp_fail(draft->error,
			       "the keyword \"%.64s\" is not supported; did you mean \"%s\"?", name,
			       nearest);
	return tp_fail(draft->error, "the keyword \"%.64s\" is not supported", name);
}

static bool is_of_keyword(char letter)
{
	return tp_is_letter(letter) || (letter >= '0' && letter <= '9') || strchr("_.-", letter);
}

/* Where a semicolon was forgotten, a value of free text would take the next option for a part of
 * itself. Returns that option's keyword. */
static const struct tp_keyword *swallowed_keyword(const struct tp_draft *draft, const char *value)
{
	bool is_quoted = value[strspn(value, "! \t")] == '"';

	for (const char *colon = value; (colon = strchr(colon, ':')); colon++) {
		const char *name = colon;

		while (name > value && is_of_keyword(name[-1]))
			name--;

		const char *end = name; /* Of the value that was meant. */

		while (end > value && tp_is_space(end[-1]))
			end--;
		if (end - value < 2)
			continue;

		bool is_apart = is_quoted ? end[-1] == '"' && end[-2] != '\\' &&
						    colon[1 + strspn(colon + 1, "! \t")] == '"'
					  : end < name && end[-1] != ',';
		struct tp_bytes word = {(const uint8_t *)name, colon - name};
		const struct tp_keyword *keyword =
			is_apart ? tp_index_find(&draft->reader->keywords, word) : NULL;

		if (keyword)
			return keyword;
	}
	return NULL;
}

static bool apply_keyword(struct tp_draft *draft, const struct tp_keyword *keyword, char *value)
{
	const struct tp_keyword *swallowed = swallowed_keyword(draft, value);

	if (swallowed)
		return tp_fail(draft->error, "a semicolon is missing before %s", swallowed->name);
	if (keyword->form == TP_WITH_VALUE && !*value)
		return tp_fail(draft->error, "it needs a value");
	if (keyword->form == TP_BARE && *value)
		return tp_fail(draft->error, "it takes no value");
	return keyword->read(draft, value, keyword->detail);
}

/* After a refusal, only what the configuration can choose a rule by is still read. */
static bool read_option(struct tp_draft *draft, char *text, bool is_refused)
{
	char none[] = "";
	char *name = tp_cut(&text, ":"), *value = text ? tp_trim(text) : none;

	for (char *at = name; *at; at++)
		*at = (char)tp_lower(*at);
	if (is_refused && strcmp(name, "sid") != 0 && strcmp(name, "classtype") != 0)
		return false;

	const struct tp_keyword *keyword = tp_index_find(&draft->reader->keywords, tp_name(name));

	if (!keyword)
		return refuse_keyword(draft, name);
	if (apply_keyword(draft, keyword, value))
		return true;

	struct tp_error cause = *draft->error;

	return tp_fail(draft->error, "%s: %s", name, cause.text);
}

/* As in Suricata, only a backslash shields a semicolon. Quotes do not. */
static char *cut_option(char **rest)
{
	char *option = *rest, *end = strchr(option, ';');

	while (end && end > option && end[-1] == '\\')
		end = strchr(end + 1, ';');
	*rest = end ? end + 1 : NULL;
	if (end)
		*end = '\0';
	return tp_trim(option);
}

static bool read_parts(struct tp_draft *draft, char *text)
{
	char *header = tp_cut(&text, "("), *end = text ? strrchr(text, ')') : NULL;
	struct tp_error *error = draft->error, later_errors;

	if (!text)
		return tp_fail(error, "this is no rule: it has no options in parentheses");

	const char *after = end ? tp_trim(end + 1) : NULL;
	bool is_whole = after && (*after == '\0' || *after == '#' || strcmp(after, ";") == 0);
	bool is_fine = is_whole ? tp_read_header(draft, header)
				: tp_fail(error, "the rule does not end with a parenthesis");

	if (is_whole)
		*end = '\0';
	while (text) {
		char *option = cut_option(&text);

		draft->error = is_fine ? error : &later_errors;
		if (*option && !read_option(draft, option, !is_fine))
			is_fine = false;
	}
	draft->error = error;
	return is_fine;
}

/* What web pages and word processors put in, and the eye overlooks. */
static const char *odd_characters_in(const char *text)
{
	if (strstr(text, "\xc2\xa0"))
		return "no-break spaces";
	return strstr(text, "\xe2\x80\x9c") || strstr(text, "\xe2\x80\x9d") ? "curly quotes" : NULL;
}

bool tp_read_rule(struct tp_rule_reader *reader, char *text, struct tp_rule *rule,
		  struct tp_error *error)
{
	struct tp_draft draft = {
		.reader = reader,
		.error = error,
		.rule = {.gid = 1,
			 .message = "",
			 .class_name = "",
			 .category = "",
			 .priority = TP_DEFAULT_RULE_PRIORITY,
			 .directions = TP_BOTH_WAYS,
			 .protocols = TP_ANY_PROTOCOL},
	};
	const char *oddity = odd_characters_in(text);
	bool is_read = read_parts(&draft, text) && tp_finish_rule(&draft);

	if (!is_read && oddity) {
		struct tp_error cause = *error;

		tp_fail(error, "%s (the rule has %s, as if from a web page)", cause.text, oddity);
	}
	*rule = draft.rule;
	return is_read;
}
