/* The pcre keyword. */
#include "inspect/rules/read/draft.h"

#include "base/heap.h"
#include "inspect/rules/ascii.h"

#include <stdlib.h>

enum {
	NO_FIELD = TP_FIELDS
};

static const struct flag {
	char letter;
	uint32_t option;
	int field;
} flags[] = {
	{'i', PCRE2_CASELESS, NO_FIELD},
	{'m', PCRE2_MULTILINE, NO_FIELD},
	{'s', PCRE2_DOTALL, NO_FIELD},
	{'x', PCRE2_EXTENDED, NO_FIELD},
	{'A', PCRE2_ANCHORED, NO_FIELD},
	{'E', PCRE2_DOLLAR_ENDONLY, NO_FIELD},
	{'G', PCRE2_UNGREEDY, NO_FIELD},
	{'R', 0, NO_FIELD},
	{'B', 0, NO_FIELD}, /* Raw bytes, which the payload always is. */
	{'O', 0, NO_FIELD}, /* The configured limit on backtracking, and there is only one. */
	{'U', 0, TP_FIELD_HTTP_URI},
	{'I', 0, TP_FIELD_HTTP_RAW_URI},
	{'V', 0, TP_FIELD_HTTP_USER_AGENT},
	{'W', 0, TP_FIELD_HTTP_HOST},
	{'Z', 0, TP_FIELD_HTTP_RAW_HOST},
	{'H', 0, TP_FIELD_HTTP_HEADERS},
	{'D', 0, TP_FIELD_HTTP_RAW_HEADERS},
	{'M', 0, TP_FIELD_HTTP_METHOD},
	{'C', 0, TP_FIELD_HTTP_COOKIE},
	{'S', 0, TP_FIELD_HTTP_STATUS_CODE},
	{'Y', 0, TP_FIELD_HTTP_STATUS_MESSAGE},
	{'P', 0, TP_FIELD_REQUEST_BODY},
	{'Q', 0, TP_FIELD_FILE},
};

const struct tp_regex *tp_read_regex(struct tp_draft *draft, const char *source, uint32_t options)
{
	struct tp_rule_reader *reader = draft->reader;
	char *key = tp_format("%x/%s", options, source);
	const struct tp_regex *known = tp_index_find(&reader->regexes, tp_name(key));
	struct tp_regex *fresh = known ? NULL : tp_regex_compile(source, options, draft->error);

	if (fresh) {
		tp_keep_regex(reader->storage, fresh);
		tp_index_put(&reader->regexes, tp_name(key), fresh);
	}
	free(key);
	return known ? known : fresh;
}

static bool add_flag(struct tp_draft *draft, char letter, struct flag *all)
{
	for (const struct flag *flag = flags; flag < flags + TP_COUNT(flags); flag++) {
		if (flag->letter != letter)
			continue;
		if (flag->field != NO_FIELD && all->field != NO_FIELD)
			return tp_fail(draft->error, "its flags name two buffers");
		if (flag->field != NO_FIELD)
			all->field = flag->field;
		all->option |= flag->option;
		return true;
	}
	return tp_fail(draft->error, "there is no flag \"%c\"", letter);
}

static const struct tp_chain *chain_for(struct tp_draft *draft, int field)
{
	if (field == NO_FIELD || (draft->is_sticky && draft->buffer.source == TP_SOURCE_VIEW &&
				  draft->buffer.view == field))
		return tp_current_chain(draft, false);
	if (!draft->is_sticky)
		return tp_field_chain(draft, field);
	tp_fail(draft->error, "a flag names another buffer than the sticky one");
	return NULL;
}

/* Names for the groups may follow the flags, and have slashes of their own. They only label what
 * Suricata logs. */
static void cut_group_names(char *value)
{
	for (char *slash = value; (slash = strchr(slash + 1, '/'));) {
		char *end = slash + 1;

		while (tp_is_letter(*end))
			end++;

		char *names = end + strspn(end, ", ");

		if (slash[-1] != '\\' && names > end &&
		    (tp_take(&names, "flow:") || tp_take(&names, "pkt:"))) {
			*end = '\0';
			return;
		}
	}
}

static bool read_pcre(struct tp_draft *draft, char *value, int detail TP_UNUSED)
{
	struct tp_step step = {.kind = TP_STEP_REGEX, .is_negated = tp_take(&value, "!")};
	struct flag all = {.option = PCRE2_NO_AUTO_CAPTURE, .field = NO_FIELD};

	if (!tp_unquote_if_quoted(&value, draft->error))
		return false;
	if (value[0] == '/')
		cut_group_names(value);

	char *letters = strrchr(value, '/');

	if (value[0] != '/' || letters == value)
		return tp_fail(draft->error, "the form is \"/PATTERN/FLAGS\"");
	*letters++ = '\0';
	for (; *letters; letters++) {
		if (*letters != ' ' && !add_flag(draft, *letters, &all))
			return false;
		step.is_relative |= *letters == 'R';
	}
	step.regex = tp_read_regex(draft, value + 1, all.option);
	return step.regex && tp_add_step(draft, chain_for(draft, all.field), step);
}

const struct tp_keyword tp_regex_keywords[] = {
	{"pcre", read_pcre, TP_WITH_VALUE, 0},
	{0},
};
