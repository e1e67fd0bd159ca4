#include "inspect/rules/match/walk.h"

enum {
	MAX_STEPS = 20000 /* For one rule. Each try of a step counts. */
};

static enum tp_match walk_size(struct tp_walk *walk, const struct tp_step *step, int64_t cursor)
{
	const struct tp_comparison *size = &step->size;
	bool is_settled =
		walk->end > size->most || (walk->end >= size->least && size->most == INT64_MAX);

	if (walk->is_open && !is_settled)
		return TP_MATCH_NOT_YET;
	return tp_comparison_holds(size, walk->end) ? tp_walk_on(walk, step, cursor)
						    : TP_MATCH_NEVER;
}

static enum tp_match walk_data_at(struct tp_walk *walk, const struct tp_step *step, int64_t cursor)
{
	/* Suricata counts the one from 1 and the other from 0. */
	int64_t needed = tp_walk_value(walk, step->data_at) + (step->is_relative ? cursor : 1);
	bool has_data = needed <= walk->end;

	if (!has_data && walk->is_open)
		return TP_MATCH_NOT_YET;
	return has_data != step->is_negated ? tp_walk_on(walk, step, cursor) : TP_MATCH_NEVER;
}

static enum tp_match walk_from(struct tp_walk *walk, const struct tp_step *step, int64_t cursor)
{
	static enum tp_match (*const walkers[])(struct tp_walk *, const struct tp_step *,
						int64_t) = {
		[TP_STEP_CONTENT] = tp_walk_content,
		[TP_STEP_REGEX] = tp_walk_regex,
		[TP_STEP_SIZE] = walk_size,
		[TP_STEP_DATA_AT] = walk_data_at,
		[TP_STEP_BYTE_TEST] = tp_walk_reading,
		[TP_STEP_BYTE_JUMP] = tp_walk_reading,
		[TP_STEP_BYTE_EXTRACT] = tp_walk_reading,
		[TP_STEP_BYTE_MATH] = tp_walk_reading,
		[TP_STEP_DECODE] = tp_walk_decoding,
	};

	if (++walk->matcher->step_count > MAX_STEPS || walk->matcher->effort > TP_MAX_EFFORT)
		return TP_MATCH_GAVE_UP;

	enum tp_match outcome = walkers[step->kind](walk, step, cursor);

	walk->is_hopeless |= step->failure_is_final && outcome != TP_MATCH_FOUND;
	return outcome;
}

enum tp_match tp_walk_on(struct tp_walk *walk, const struct tp_step *step, int64_t cursor)
{
	return step == walk->last ? TP_MATCH_FOUND : walk_from(walk, step + 1, cursor);
}

enum tp_match tp_walk_chain(const struct tp_chain *chain, const struct tp_text *text,
			    struct tp_matcher *matcher)
{
	struct tp_walk walk = {
		.matcher = matcher,
		.last = &chain->steps[chain->step_count - 1],
		.bytes = text->bytes.data,
		.start = (int64_t)text->origin,
		.end = (int64_t)(text->origin + text->bytes.size),
		.is_open = text->is_open,
	};

	if (chain->needs_whole && text->origin > 0)
		return TP_MATCH_NEVER;
	if (chain->needs_whole && text->is_open)
		return TP_MATCH_NOT_YET;
	return walk_from(&walk, chain->steps, 0);
}
