#include "inspect/rules/regex.h"

#include "base/heap.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
	/* PCRE2 limits the steps from each starting point, not those of a whole search. */
	FEW_STEPS = 256,
	MOST_STEPS = 16384,
	STEPS_FACTOR = 8,
	PARTS = 16,
	EFFORT_OF_A_STEP = 2,
	EFFORT_OF_A_CALL = 64,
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
static bool is_truly_anchored(const char *source, uint32_t options)
{
	return (options & PCRE2_ANCHORED) || !strstr(source, ".*") ||
	       (source[0] == '^' && !strstr(source, "|.*"));
}

struct tp_regex *tp_regex_compile(const char *source, uint32_t options, struct tp_error *error)
{
	int problem;
	size_t offset;
	pcre2_code *code = pcre2_compile((PCRE2_SPTR)source, PCRE2_ZERO_TERMINATED,
					 options | PCRE2_NEVER_UTF | PCRE2_USE_OFFSET_LIMIT,
					 &problem, &offset, NULL);

	if (!code && (options & PCRE2_NO_AUTO_CAPTURE)) /* It may refer to a group. */
		return tp_regex_compile(source, options & ~PCRE2_NO_AUTO_CAPTURE, error);
	if (!code) {
		PCRE2_UCHAR reason[200];

		pcre2_get_error_message(problem, reason, sizeof(reason));
		tp_fail(error, "%s at offset %zu", (const char *)reason, offset);
		return NULL;
	}

	struct tp_regex *regex = tp_allocate(1, sizeof(*regex));
	uint32_t found = 0;

	pcre2_pattern_info(code, PCRE2_INFO_ALLOPTIONS, &found);
	regex->code = code;
	regex->has_one_start = found & PCRE2_ANCHORED;
	regex->is_anchored = regex->has_one_start && is_truly_anchored(source, options);
	regex->looks_at_end = looks_at_end(source);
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
	scratch->effort = 0;
	scratch->context = pcre2_match_context_create(NULL);
	scratch->result = pcre2_match_data_create(2, NULL);
	if (!scratch->context || !scratch->result)
		return false;
	pcre2_set_heap_limit(scratch->context, MAX_HEAP_KIB);
	return true;
}

void tp_regex_scratch_clear(struct tp_regex_scratch *scratch)
{
	pcre2_match_context_free(scratch->context);
	pcre2_match_data_free(scratch->result);
}

struct search {
	const struct tp_regex *regex;
	struct tp_bytes text;
	uint32_t options;
	struct tp_regex_scratch *scratch;
};

/* Tries the starting points from `first` to `last`. */
static int attempt(const struct search *search, size_t first, size_t last, uint32_t steps)
{
	struct tp_regex_scratch *scratch = search->scratch;
	struct tp_bytes text = search->text;

	pcre2_set_match_limit(scratch->context, steps);
	pcre2_set_offset_limit(scratch->context, last < text.size ? last : PCRE2_UNSET);

	int result =
		pcre2_match(search->regex->code, text.size > 0 ? text.data : (PCRE2_SPTR) "",
			    text.size, first, search->options, scratch->result, scratch->context);

	scratch->effort += EFFORT_OF_A_CALL;
	if (result == PCRE2_ERROR_MATCHLIMIT)
		scratch->effort += (uint64_t)steps * EFFORT_OF_A_STEP;
	return result;
}

/* It narrows down on the starting points that take many steps, and so can count those. */
static int search_between(const struct search *search, size_t first, size_t last)
{
	if (search->scratch->effort > TP_MAX_EFFORT)
		return PCRE2_ERROR_MATCHLIMIT;

	int result = attempt(search, first, last, FEW_STEPS);

	if (result != PCRE2_ERROR_MATCHLIMIT)
		return result;
	if (first == last || search->regex->has_one_start) {
		for (uint32_t steps = FEW_STEPS * STEPS_FACTOR;
		     result == PCRE2_ERROR_MATCHLIMIT && steps <= MOST_STEPS; steps *= STEPS_FACTOR)
			result = attempt(search, first, last, steps);
		return result;
	}
	result = PCRE2_ERROR_NOMATCH;
	for (size_t part = (last - first) / PARTS + 1;
	     result == PCRE2_ERROR_NOMATCH && first <= last; first += part)
		result = search_between(search, first, MIN(first + part - 1, last));
	return result;
}

int tp_regex_search(const struct tp_regex *regex, struct tp_bytes text, size_t from,
		    uint32_t options, struct tp_regex_scratch *scratch)
{
	return search_between(&(struct search){regex, text, options, scratch}, from, text.size);
}
