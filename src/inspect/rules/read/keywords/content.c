/* content with its modifiers, and the tests of a buffer's size. */
#include "inspect/rules/read/draft.h"

#include "inspect/rules/ascii.h"

/* Decodes what stands between two bars, and moves `at` to the second. */
static bool decode_hex(const char **at, char **out, struct tp_error *error)
{
	int high = -1;

	for (++*at; **at != '|'; ++*at) {
		int digit = tp_hex_value(**at);

		if (**at == '\0')
			return tp_fail(error, "a | has no partner");
		if (**at == ' ' || **at == ',')
			continue;
		if (digit < 0)
			return tp_fail(error, "only hexadecimal digits can stand between bars");
		if (high >= 0)
			*(*out)++ = (char)(high << 4 | digit);
		high = high < 0 ? digit : -1;
	}
	return high < 0 || tp_fail(error, "there is an odd number of digits between bars");
}

/* In place. 0 means a failure. */
static size_t decode(char *text, struct tp_error *error)
{
	char *out = text;

	for (const char *at = text; *at; at++) {
		if (*at == '|') {
			if (!decode_hex(&at, &out, error))
				return 0;
		} else if (*at == '"') {
			return tp_fail(error, "write a quote as \\\" or |22|");
		} else if (*at != '\\' || (*++at && strchr(":;\\\"", *at))) {
			*out++ = *at;
		} else {
			return tp_fail(error, "write a backslash as \\\\ or |5c|");
		}
	}
	if (out == text)
		tp_fail(error, "it is empty");
	return out - text;
}

struct tp_draft_step *tp_add_content(struct tp_draft *draft, const struct tp_chain *chain,
				     char *value)
{
	struct tp_step step = {.kind = TP_STEP_CONTENT, .is_negated = tp_take(&value, "!")};

	if (!chain || !tp_unquote(&value, draft->error))
		return NULL;
	step.content.size = (uint16_t)decode(value, draft->error);
	if (step.content.size == 0)
		return NULL;
	step.content.bytes = (uint8_t *)value; /* Until the rule is finished. */
	draft->last_content = tp_add_step(draft, chain, step);
	return draft->last_content;
}

static bool read_content(struct tp_draft *draft, char *value, int detail TP_UNUSED)
{
	return tp_add_content(draft, tp_current_chain(draft, false), value);
}

static bool read_uri_content(struct tp_draft *draft, char *value, int detail TP_UNUSED)
{
	return tp_add_content(draft, tp_field_chain(draft, TP_FIELD_HTTP_URI), value);
}

static struct tp_content *modified(struct tp_draft *draft)
{
	if (draft->last_content)
		return &draft->last_content->step.content;
	tp_fail(draft->error, "no content comes before it");
	return NULL;
}

static struct tp_content *placed(struct tp_draft *draft, bool is_relative)
{
	struct tp_draft_step *last = draft->last_content;

	if (!last)
		return modified(draft);
	last->step.is_relative |= is_relative;
	last->is_absolute |= !is_relative;
	if (!last->step.is_relative || !last->is_absolute)
		return &last->step.content;
	tp_fail(draft->error, "distance and within do not go with offset, depth and startswith");
	return NULL;
}

static bool read_skip(struct tp_draft *draft, char *value, int is_relative)
{
	struct tp_content *content = placed(draft, is_relative);

	if (!content)
		return false;
	if (draft->last_content->has_skip)
		return tp_fail(draft->error, "the content has a start already");
	draft->last_content->has_skip = true;
	return tp_read_operand(draft, value, is_relative ? -INT32_MAX : 0, &content->skip);
}

static bool bound(struct tp_draft *draft, struct tp_content *content, struct tp_operand span)
{
	if (content->is_bounded)
		return tp_fail(draft->error, "the content has a bound already");
	if (!span.variable && span.constant < content->size)
		return tp_fail(draft->error, "%d is less than the content's %u bytes",
			       span.constant, content->size);
	content->is_bounded = true;
	content->span = span;
	return true;
}

static bool read_span(struct tp_draft *draft, char *value, int is_relative)
{
	struct tp_content *content = placed(draft, is_relative);
	struct tp_operand span;

	return content && tp_read_operand(draft, value, 0, &span) && bound(draft, content, span);
}

static bool read_starts_with(struct tp_draft *draft, char *value TP_UNUSED, int detail TP_UNUSED)
{
	char zero[] = "0";

	if (!read_skip(draft, zero, false))
		return false;

	struct tp_content *content = &draft->last_content->step.content;

	return bound(draft, content, (struct tp_operand){.constant = content->size});
}

static bool read_ends_with(struct tp_draft *draft, char *value TP_UNUSED, int detail TP_UNUSED)
{
	struct tp_content *content = modified(draft);

	if (content)
		content->is_at_end = true;
	return content;
}

static bool read_no_case(struct tp_draft *draft, char *value TP_UNUSED, int detail TP_UNUSED)
{
	struct tp_content *content = modified(draft);

	if (content)
		content->ignores_case = true;
	return content;
}

static bool read_fast_pattern(struct tp_draft *draft, char *value, int detail TP_UNUSED)
{
	struct tp_content *content = modified(draft);
	uint32_t start, size;

	if (!content)
		return false;
	if (draft->fast_pattern)
		return tp_fail(draft->error, "the rule has one already");
	draft->fast_pattern = draft->last_content;
	if (!*value || strcmp(value, "only") == 0)
		return true;
	if (!tp_read_u32(tp_cut(&value, ","), 0, content->size - 1, &start, draft->error) ||
	    !tp_read_u32(tp_cut(&value, ""), 1, content->size - start, &size, draft->error))
		return false;
	draft->fast_pattern->chop_start = (uint16_t)start;
	draft->fast_pattern->chop_size = (uint16_t)size;
	return true;
}

static bool add_size(struct tp_draft *draft, const struct tp_chain *chain, char *text)
{
	struct tp_step step = {.kind = TP_STEP_SIZE};

	return chain &&
	       tp_read_comparison(text, tp_read_integer, INT64_MAX, &step.size, draft->error) &&
	       tp_add_step(draft, chain, step);
}

static bool read_buffer_size(struct tp_draft *draft, char *value, int detail TP_UNUSED)
{
	if (!draft->is_sticky)
		return tp_fail(draft->error, "it must follow a sticky buffer; a packet has dsize");
	return add_size(draft, tp_current_chain(draft, false), value);
}

static bool read_uri_size(struct tp_draft *draft, char *value, int field)
{
	static const struct tp_word forms[] = {
		{"norm", TP_FIELD_HTTP_URI}, {"raw", TP_FIELD_HTTP_RAW_URI}, {0}};
	char *size = tp_cut(&value, ",");

	if (value && !tp_read_word(forms, tp_trim(value), &field, draft->error))
		return false;
	return add_size(draft, tp_field_chain(draft, field), size);
}

static bool read_file_size(struct tp_draft *draft, char *value, int field)
{
	return add_size(draft, tp_field_chain(draft, field), value);
}

static bool read_data_at(struct tp_draft *draft, char *value, int detail TP_UNUSED)
{
	static const struct tp_word options[] = {{"relative", true}, {"rawbytes", false}, {0}};
	struct tp_step step = {.kind = TP_STEP_DATA_AT, .is_negated = tp_take(&value, "!")};

	if (!tp_read_operand(draft, tp_cut(&value, ","), 0, &step.data_at))
		return false;
	for (int is_relative; value; step.is_relative |= is_relative)
		if (!tp_read_word(options, tp_cut(&value, ","), &is_relative, draft->error))
			return false;

	const struct tp_chain *chain = tp_current_chain(draft, step.is_relative);
	struct tp_draft_step *last = draft->last_step;

	/* This is the older way to write endswith, and means that after a negated content too. */
	if (step.is_negated && step.is_relative && step.data_at.constant == 1 && last &&
	    last == draft->last_content && last->chain == chain)
		return read_ends_with(draft, value, 0);
	return tp_add_step(draft, chain, step);
}

const struct tp_keyword tp_content_keywords[] = {
	{"content", read_content, TP_WITH_VALUE, 0},
	{"uricontent", read_uri_content, TP_WITH_VALUE, 0},
	{"nocase", read_no_case, TP_BARE, 0},
	{"offset", read_skip, TP_WITH_VALUE, false},
	{"depth", read_span, TP_WITH_VALUE, false},
	{"distance", read_skip, TP_WITH_VALUE, true},
	{"within", read_span, TP_WITH_VALUE, true},
	{"startswith", read_starts_with, TP_BARE, 0},
	{"endswith", read_ends_with, TP_BARE, 0},
	{"fast_pattern", read_fast_pattern, TP_EITHER_FORM, 0},
	{"bsize", read_buffer_size, TP_WITH_VALUE, 0},
	{"urilen", read_uri_size, TP_WITH_VALUE, TP_FIELD_HTTP_URI},
	{"filesize", read_file_size, TP_WITH_VALUE, TP_FIELD_FILE},
	{"isdataat", read_data_at, TP_WITH_VALUE, 0},
	{0},
};
