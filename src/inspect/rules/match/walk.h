/* Runs one chain of steps over one text, going back where another match of a step could help.
 *
 * Positions count from the start of the whole value, of which the text may be a later part.
 * Invariant: for an open text, FOUND and NEVER hold for every way in which it could go on. */
#pragma once

#include "inspect/rules/match.h"
#include "inspect/rules/regex.h"
#include "inspect/rules/tests.h"

struct tp_matcher {
	struct tp_regex_scratch regex_scratch;
	pcre2_jit_stack *regex_stack;
	/* These three are of the rule that is being matched. */
	unsigned step_count;
	uint64_t effort;
	uint64_t variables[TP_MAX_RULE_VARIABLES + 1];
	uint8_t decoded[TP_MAX_DECODED];
};

struct tp_walk {
	struct tp_matcher *matcher;
	const struct tp_step *last;
	const uint8_t *bytes; /* Those from `start` to `end`. */
	int64_t start, end;
	bool is_open;
	bool is_hopeless; /* No retry can end in a match. */
};

enum tp_match tp_walk_chain(const struct tp_chain *chain, const struct tp_text *text,
			    struct tp_matcher *matcher);
/* The steps after `step`. */
enum tp_match tp_walk_on(struct tp_walk *walk, const struct tp_step *step, int64_t cursor);

/* Each runs its step and those after it. */
enum tp_match tp_walk_content(struct tp_walk *walk, const struct tp_step *step, int64_t cursor);
enum tp_match tp_walk_regex(struct tp_walk *walk, const struct tp_step *step, int64_t cursor);
enum tp_match tp_walk_reading(struct tp_walk *walk, const struct tp_step *step, int64_t cursor);
enum tp_match tp_walk_decoding(struct tp_walk *walk, const struct tp_step *step, int64_t cursor);

/* Huge values are cut to one that is past any text, so that sums cannot overflow. */
static inline int64_t tp_walk_value(const struct tp_walk *walk, struct tp_operand operand)
{
	const uint64_t most = UINT64_C(1) << 56;

	if (!operand.variable)
		return operand.constant;

	uint64_t value = walk->matcher->variables[operand.variable];

	return (int64_t)(value < most ? value : most);
}

/* `from` is within the text. */
static inline struct tp_bytes tp_walk_bytes(const struct tp_walk *walk, int64_t from)
{
	return tp_bytes_after((struct tp_bytes){walk->bytes, walk->end - walk->start},
			      from - walk->start);
}

/* The outcome of a step that needs bytes past the end. */
static inline enum tp_match tp_walk_short(const struct tp_walk *walk)
{
	return walk->is_open ? TP_MATCH_NOT_YET : TP_MATCH_NEVER;
}
