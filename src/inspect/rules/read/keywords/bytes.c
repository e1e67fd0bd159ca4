/* The keywords that read a number or base64 out of a buffer. */
#include "inspect/rules/read/draft.h"

#include "inspect/rules/ascii.h"

#include <errno.h>
#include <stdlib.h>

enum {
	MAX_BINARY_SIZE = 8,
	MAX_DIGITS = 23,
};

enum setting {
	RELATIVE,
	BIG,
	LITTLE,
	ENDIAN,
	STRING,
	OCTAL,
	DECIMAL,
	HEXADECIMAL,
	DCE,
	BITMASK,
	MULTIPLIER,
	ALIGN,
	FROM_BEGINNING,
	FROM_END,
	POST_OFFSET,
	BYTES,
	OFFSET,
	OPERATION,
	RIGHT_SIDE,
	RESULT,
};

/* clang-format off */
#define COMMON_SETTINGS \
	{"relative", RELATIVE}, {"big", BIG}, {"little", LITTLE}, {"string", STRING}, \
	{"oct", OCTAL}, {"dec", DECIMAL}, {"hex", HEXADECIMAL}, {"dce", DCE}
/* clang-format on */

static const struct tp_word test_settings[] = {COMMON_SETTINGS, {"bitmask", BITMASK}, {0}};
static const struct tp_word jump_settings[] = {
	COMMON_SETTINGS,        {"multiplier", MULTIPLIER},
	{"align", ALIGN},       {"from_beginning", FROM_BEGINNING},
	{"from_end", FROM_END}, {"post_offset", POST_OFFSET},
	{"bitmask", BITMASK},   {0},
};
static const struct tp_word extract_settings[] = {
	COMMON_SETTINGS, {"multiplier", MULTIPLIER}, {"align", ALIGN}, {0}};
static const struct tp_word math_settings[] = {
	COMMON_SETTINGS,     {"bytes", BYTES},       {"offset", OFFSET},
	{"oper", OPERATION}, {"rvalue", RIGHT_SIDE}, {"result", RESULT},
	{"endian", ENDIAN},  {"bitmask", BITMASK},   {0},
};

static const struct tp_word relations[] = {
	{"=", TP_EQUAL},     {"<", TP_LESS}, {">", TP_GREATER}, {"<=", TP_AT_MOST},
	{">=", TP_AT_LEAST}, {"&", TP_AND},  {"^", TP_XOR},     {0},
};
static const struct tp_word arithmetic[] = {
	{"+", TP_PLUS},
	{"-", TP_MINUS},
	{"*", TP_TIMES},
	{"/", TP_DIVIDED},
	{"<<", TP_SHIFT_LEFT},
	{">>", TP_SHIFT_RIGHT},
	{0},
};

struct byte_keyword {
	struct tp_draft *draft;
	const struct tp_word *settings;
	struct tp_step step;
	struct tp_reading reading;
	unsigned seen; /* A bit for each setting. */
	const char *result;
};

static bool read_right_side(struct byte_keyword *keyword, const char *text)
{
	struct tp_operand operand;
	char *end;

	if (!text || !*text || tp_is_letter(text[0])) {
		if (!tp_read_operand(keyword->draft, text, 0, &operand))
			return false;
		keyword->reading.other_variable = operand.variable;
		return true;
	}
	errno = 0;
	keyword->reading.other = strtoull(text, &end, 0);
	return (!*end && errno == 0) ||
	       tp_fail(keyword->draft->error, "\"%.64s\" is not a number", text);
}

static bool read_operation(struct byte_keyword *keyword, const struct tp_word *words,
			   const char *text)
{
	int operation;

	if (!tp_read_word(words, text, &operation, keyword->draft->error))
		return false;
	keyword->reading.operation = operation;
	return true;
}

static bool read_size(struct byte_keyword *keyword, const char *text)
{
	return tp_read_operand(keyword->draft, text, 0, &keyword->reading.size);
}

static bool read_offset(struct byte_keyword *keyword, const char *text)
{
	return tp_read_operand(keyword->draft, text, -INT32_MAX, &keyword->reading.offset);
}

static bool read_setting(struct byte_keyword *keyword, char *name)
{
	struct tp_reading *reading = &keyword->reading;
	struct tp_error *error = keyword->draft->error;
	char *value = tp_cut_value(name);
	int64_t number = 4;
	int setting;

	if (!tp_read_word(keyword->settings, name, &setting, error))
		return false;
	if (keyword->seen >> setting & 1)
		return tp_fail(error, "it has %s already", name);
	keyword->seen |= 1U << setting;
	switch (setting) {
	case DCE:
		return tp_fail(error, "dce needs the protocol DCE/RPC, which is not supported");
	case ENDIAN:
	case STRING:
		return !*value || read_setting(keyword, value);
	case BITMASK:
		return tp_read_u32(value, 1, UINT32_MAX, &reading->mask, error);
	case MULTIPLIER:
		return tp_read_u32(value, 1, UINT16_MAX, &reading->multiplier, error);
	case ALIGN:
		if (*value && !tp_read_integer(value, 2, 4, &number, error))
			return false;
		reading->alignment = (uint8_t)number;
		return true;
	case POST_OFFSET:
		if (!tp_read_integer(value, -INT32_MAX, INT32_MAX, &number, error))
			return false;
		reading->post_offset = (int32_t)number;
		return true;
	case BYTES:
		return read_size(keyword, value);
	case OFFSET:
		return read_offset(keyword, value);
	case OPERATION:
		return read_operation(keyword, arithmetic, value);
	case RIGHT_SIDE:
		return read_right_side(keyword, value);
	case RESULT:
		keyword->result = value;
		return true;
	default:
		return !*value || tp_fail(error, "%s takes no value", name);
	}
}

static bool has(const struct byte_keyword *keyword, enum setting setting)
{
	return keyword->seen >> setting & 1;
}

/* A setting that another overrules would be ignored. */
static bool settings_agree(const struct byte_keyword *keyword)
{
	struct tp_error *error = keyword->draft->error;
	int bases = has(keyword, OCTAL) + has(keyword, DECIMAL) + has(keyword, HEXADECIMAL);

	if (bases > 1)
		return tp_fail(error, "it takes only one of oct, dec and hex");
	if (bases > 0 && !has(keyword, STRING))
		return tp_fail(error, "oct, dec and hex need string");
	if (has(keyword, BIG) && has(keyword, LITTLE))
		return tp_fail(error, "big does not go with little");
	if (has(keyword, FROM_BEGINNING) && has(keyword, FROM_END))
		return tp_fail(error, "from_beginning does not go with from_end");
	return true;
}

static bool read_settings(struct byte_keyword *keyword, char *rest)
{
	struct tp_reading *reading = &keyword->reading;

	reading->multiplier = 1;
	while (rest)
		if (!read_setting(keyword, tp_cut(&rest, ",")))
			return false;
	keyword->step.is_relative = has(keyword, RELATIVE);
	reading->is_little_endian = has(keyword, LITTLE);
	reading->is_digits = has(keyword, STRING);
	reading->from_beginning = has(keyword, FROM_BEGINNING);
	reading->from_end = has(keyword, FROM_END);
	if (has(keyword, OCTAL) || has(keyword, DECIMAL) || has(keyword, HEXADECIMAL))
		reading->base = has(keyword, OCTAL) ? 8 : has(keyword, DECIMAL) ? 10 : 16;
	if (reading->size.constant > (reading->is_digits ? MAX_DIGITS : MAX_BINARY_SIZE))
		return tp_fail(keyword->draft->error, "a number has at most %d bytes or %d digits",
			       MAX_BINARY_SIZE, MAX_DIGITS);
	return settings_agree(keyword);
}

static bool define_result(struct byte_keyword *keyword)
{
	struct tp_draft *draft = keyword->draft;

	if (!keyword->result || !tp_is_letter(keyword->result[0]))
		return tp_fail(draft->error, "the result needs a name that starts with a letter");
	if (draft->variable_count == TP_MAX_RULE_VARIABLES)
		return tp_fail(draft->error, "a rule has at most %d variables",
			       TP_MAX_RULE_VARIABLES);
	draft->variables[draft->variable_count++] = keyword->result;
	keyword->reading.result = (uint8_t)draft->variable_count;
	return true;
}

static bool add(struct byte_keyword *keyword)
{
	struct tp_draft *draft = keyword->draft;

	keyword->step.reading =
		tp_keep(draft->reader->storage, &keyword->reading, sizeof(keyword->reading));
	return tp_add_step(draft, tp_current_chain(draft, keyword->step.is_relative),
			   keyword->step);
}

static bool read_test(struct tp_draft *draft, char *value, int kind)
{
	struct byte_keyword keyword = {draft, test_settings, .step.kind = kind};
	char *size = tp_cut(&value, ","), *relation = tp_cut(&value, ",");

	keyword.step.is_negated = relation && tp_take(&relation, "!");
	return read_size(&keyword, size) &&
	       read_operation(&keyword, relations, relation && !*relation ? "=" : relation) &&
	       read_right_side(&keyword, tp_cut(&value, ",")) &&
	       read_offset(&keyword, tp_cut(&value, ",")) && read_settings(&keyword, value) &&
	       add(&keyword);
}

static bool read_jump(struct tp_draft *draft, char *value, int kind)
{
	struct byte_keyword keyword = {draft, jump_settings, .step.kind = kind};

	return read_size(&keyword, tp_cut(&value, ",")) &&
	       read_offset(&keyword, tp_cut(&value, ",")) && read_settings(&keyword, value) &&
	       add(&keyword);
}

static bool read_extract(struct tp_draft *draft, char *value, int kind)
{
	struct byte_keyword keyword = {draft, extract_settings, {.kind = kind}, .reading.base = 10};

	if (!read_size(&keyword, tp_cut(&value, ",")) ||
	    !read_offset(&keyword, tp_cut(&value, ",")))
		return false;
	keyword.result = tp_cut(&value, ",");
	return read_settings(&keyword, value) && define_result(&keyword) && add(&keyword);
}

static bool read_math(struct tp_draft *draft, char *value, int kind)
{
	struct byte_keyword keyword = {draft, math_settings, {.kind = kind}, .reading.base = 10};

	if (!read_settings(&keyword, value))
		return false;
	for (enum setting setting = BYTES; setting <= RESULT; setting++)
		if (!has(&keyword, setting))
			return tp_fail(draft->error,
				       "it needs bytes, offset, oper, rvalue and result");
	return define_result(&keyword) && add(&keyword);
}

static bool read_decode(struct tp_draft *draft, char *value, int kind)
{
	static const struct tp_word settings[] = {
		{"bytes", BYTES}, {"offset", OFFSET}, {"relative", RELATIVE}, {0}};
	struct tp_step step = {.kind = kind};

	if (draft->decoder)
		return tp_fail(draft->error, "the rule has one already");
	while (value && *value) {
		char *name = tp_cut(&value, ","), *number = tp_cut_value(name);
		int setting;

		if (!tp_read_word(settings, name, &setting, draft->error))
			return false;
		if (setting == RELATIVE && !*number)
			step.is_relative = true;
		else if (setting == RELATIVE)
			return tp_fail(draft->error, "relative takes no value");
		else if (!tp_read_u32(number, 0, setting == BYTES ? TP_MAX_DECODED : UINT32_MAX,
				      setting == BYTES ? &step.decode.size : &step.decode.offset,
				      draft->error))
			return false;
	}
	if (step.decode.size == 0)
		step.decode.size = TP_MAX_DECODED;
	draft->decoder = tp_add_step(draft, tp_current_chain(draft, true), step);
	return draft->decoder;
}

const struct tp_keyword tp_byte_keywords[] = {
	{"byte_test", read_test, TP_WITH_VALUE, TP_STEP_BYTE_TEST},
	{"byte_jump", read_jump, TP_WITH_VALUE, TP_STEP_BYTE_JUMP},
	{"byte_extract", read_extract, TP_WITH_VALUE, TP_STEP_BYTE_EXTRACT},
	{"byte_math", read_math, TP_WITH_VALUE, TP_STEP_BYTE_MATH},
	{"base64_decode", read_decode, TP_EITHER_FORM, TP_STEP_DECODE},
	{0},
};
