#include "inspect/rules/regex.h"

#include "base/heap.h"

#include <stdlib.h>
#include <string.h>

enum {
	MAX_BACKTRACKS = 10000, /* From one starting point. */
	MAX_HEAP_KIB = 1024, /* For the interpreter. */
};

/* It errs towards yes, which only delays a match until the text has ended. */
static bool looks_at_end(const char *source)
{
	for (const char *at = source; *at; at++) {
		if (*at == '\\' && at[1]) {
			if (strchr("bBzZRXQ", *++at))
				return true;
		} else if (*at == '(') {
			if (at[1] == '*' || (at[1] == '?' && at[2] && strchr("!=>(", at[2])))
				return true;
		} else if (*at == '$' || (at[1] == '+' && strchr("+*?}", *at))) {
			return true;
		}
	}
	return false;
}

/* PCRE2 also calls a pattern anchored that starts with ".*", though it matches anywhere. */
static bool is_anchored(const pcre2_code *code, const char *source, uint32_t options)
{
	uint32_t found = 0;

	pcre2_pattern_info(code, PCRE2_INFO_ALLOPTIONS, &found);
	if (!(found & PCRE2_ANCHORED))
		return false;
	return (options & PCRE2_ANCHORED) || !strstr(source, ".*") ||
	       (source[0] == '^' && !strstr(source, "|.*"));
}

struct tp_regex *tp_regex_compile(const char *source, uint32_t options, struct tp_error *error)
{
	int problem;
	size_t offset;
	pcre2_code *code = pcre2_compile((PCRE2_SPTR)source, PCRE2_ZERO_TERMINATED,
					 options | PCRE2_NEVER_UTF, &problem, &offset, NULL);

	if (!code && (options & PCRE2_NO_AUTO_CAPTURE)) /* It may refer to a group. */
		return tp_regex_compile(source, options & ~PCRE2_NO_AUTO_CAPTURE, error);
	if (!code) {
		PCRE2_UCHAR reason[200];

		pcre2_get_error_message(problem, reason, sizeof(reason));
		tp_fail(error, "%s at offset %zu", (const char *)reason, offset);
		return NULL;
	}

	struct tp_regex *regex = tp_allocate(1, sizeof(*regex));

	*regex = (struct tp_regex){code, is_anchored(code, source, options), looks_at_end(source)};
	return regex;
}

void tp_regex_accelerate(const struct tp_regex *regex, bool for_open_texts)
{
	pcre2_jit_compile(regex->code,
			  PCRE2_JIT_COMPLETE | (for_open_texts ? PCRE2_JIT_PARTIAL_HARD : 0));
}

void tp_regex_free(struct tp_regex *regex)
{
	pcre2_code_free(regex->code);
	free(regex);
}

bool tp_regex_scratch_start(struct tp_regex_scratch *scratch)
{
	scratch->context = pcre2_match_context_create(NULL);
	scratch->result = pcre2_match_data_create(2, NULL);
	if (!scratch->context || !scratch->result)
		return false;
	pcre2_set_match_limit(scratch->context, MAX_BACKTRACKS);
	pcre2_set_heap_limit(scratch->context, MAX_HEAP_KIB);
	return true;
}

void tp_regex_scratch_clear(struct tp_regex_scratch *scratch)
{
	pcre2_match_context_free(scratch->context);
	pcre2_match_data_free(scratch->result);
}

int tp_regex_search(const struct tp_regex *regex, struct tp_bytes text, size_t from,
		    uint32_t options, const struct tp_regex_scratch *scratch)
{
	return pcre2_match(regex->code, text.size > 0 ? text.data : (PCRE2_SPTR) "", text.size,
			   from, options, scratch->result, scratch->context);
}
