/* The steps that search: content and pcre. */
#include "inspect/rules/match/walk.h"

#include "inspect/rules/match/search.h"

#include <sys/param.h>

enum {
	NOWHERE = -1
};

struct window {
	int64_t start, end;
};

static struct window window_of(const struct tp_walk *walk, const struct tp_step *step,
			       int64_t cursor)
{
	const struct tp_content *content = &step->content;
	int64_t start = (step->is_relative ? cursor : 0) + tp_walk_value(walk, content->skip);

	return (struct window){
		MAX(start, 0),
		content->is_bounded ? start + tp_walk_value(walk, content->span) : INT64_MAX,
	};
}

/* Where the content's first match in the window ends. */
static int64_t find(struct tp_walk *walk, const struct tp_content *content, struct window window)
{
	int64_t start = MAX(window.start, walk->start), end = MIN(window.end, walk->end);

	if (content->is_at_end)
		start = MAX(start, walk->end - content->size);
	if (end - start < content->size)
		return NOWHERE;

	struct tp_bytes text = {walk->bytes + (start - walk->start), end - start};
	const uint8_t *place = tp_find_content(content, text, &walk->matcher->effort);

	return place ? start + (place - text.data) + content->size : NOWHERE;
}

/* Whether more text could change what `find` says. */
static bool is_unsettled(const struct tp_walk *walk, const struct tp_content *content,
			 struct window window)
{
	return walk->is_open &&
	       window.end + (content->is_at_end && content->is_bounded) > walk->end;
}

static enum tp_match walk_absence(struct tp_walk *walk, const struct tp_step *step,
				  struct window window, int64_t cursor)
{
	/* Without a bound, what is still kept stands for the whole. */
	if (step->content.is_bounded && window.start < walk->start)
		return TP_MATCH_NEVER;
	if (find(walk, &step->content, window) != NOWHERE)
		return TP_MATCH_NEVER;
	if (is_unsettled(walk, &step->content, window))
		return TP_MATCH_NOT_YET;
	return tp_walk_on(walk, step, cursor);
}

/* Takes in what came of one match of `step`, and says whether to look for another. */
static bool try_rest(struct tp_walk *walk, const struct tp_step *step, int64_t cursor,
		     enum tp_match *best)
{
	enum tp_match outcome = tp_walk_on(walk, step, cursor);

	*best = MAX(*best, outcome);
	return outcome < TP_MATCH_FOUND && step->retries && !walk->is_hopeless;
}

enum tp_match tp_walk_content(struct tp_walk *walk, const struct tp_step *step, int64_t cursor)
{
	const struct tp_content *content = &step->content;
	struct window window = window_of(walk, step, cursor);
	enum tp_match best = TP_MATCH_NEVER;

	if (content->is_at_end && is_unsettled(walk, content, window))
		return TP_MATCH_NOT_YET;
	if (step->is_negated)
		return walk_absence(walk, step, window, cursor);
	for (int64_t end; (end = find(walk, content, window)) != NOWHERE;) {
		if (!try_rest(walk, step, end, &best))
			return best;
		window.start = end - content->size + 1;
	}
	return is_unsettled(walk, content, window) ? TP_MATCH_NOT_YET : best;
}

static enum tp_match run(struct tp_walk *walk, const struct tp_regex *regex, struct tp_bytes text,
			 size_t from, uint32_t options)
{
	struct tp_regex_scratch *scratch = &walk->matcher->regex_scratch;

	scratch->effort = walk->matcher->effort;

	int result = tp_regex_search(regex, text, from, options, scratch);

	walk->matcher->effort = scratch->effort;
	if (result >= 0) {
		walk->matcher->effort += pcre2_get_ovector_pointer(scratch->result)[1] - from;
		return TP_MATCH_FOUND;
	}
	walk->matcher->effort += regex->is_anchored ? 0 : text.size - from;
	if (result == PCRE2_ERROR_PARTIAL)
		return TP_MATCH_NOT_YET;
	return result == PCRE2_ERROR_NOMATCH ? TP_MATCH_NEVER : TP_MATCH_GAVE_UP;
}

/* After FOUND, the scratch says where. */
static enum tp_match search(struct tp_walk *walk, const struct tp_step *step, struct tp_bytes text,
			    size_t from, uint32_t options)
{
	const struct tp_regex *regex = step->regex;

	if (!walk->is_open)
		return run(walk, regex, text, from, options);
	if (text.size == from)
		return TP_MATCH_NOT_YET;

	/* More text could undo a match of the one, and move the end of a match of the other. */
	bool is_delicate = regex->looks_at_end || step->feeds_cursor;
	enum tp_match outcome =
		run(walk, regex, text, from, options | (is_delicate ? PCRE2_PARTIAL_HARD : 0));

	if (outcome != TP_MATCH_NEVER)
		return outcome;
	if (!regex->is_anchored)
		return TP_MATCH_NOT_YET;
	return is_delicate ? outcome : run(walk, regex, text, from, options | PCRE2_PARTIAL_HARD);
}

enum tp_match tp_walk_regex(struct tp_walk *walk, const struct tp_step *step, int64_t cursor)
{
	int64_t wanted = step->is_relative ? cursor : 0, start = MAX(wanted, walk->start);
	struct tp_bytes text = tp_walk_bytes(walk, start);
	uint32_t options = start > wanted ? PCRE2_NOTBOL : 0;
	enum tp_match best = TP_MATCH_NEVER;

	if (start > wanted && step->regex->is_anchored)
		return TP_MATCH_NEVER;
	for (size_t from = 0; from <= text.size;) {
		enum tp_match outcome = search(walk, step, text, from, options);

		if (step->is_negated && outcome == TP_MATCH_NEVER)
			return tp_walk_on(walk, step, cursor);
		if (step->is_negated && outcome == TP_MATCH_FOUND)
			return TP_MATCH_NEVER;
		if (outcome != TP_MATCH_FOUND)
			return MAX(best, outcome);

		const size_t *ends = pcre2_get_ovector_pointer(walk->matcher->regex_scratch.result);

		from = MAX(from, ends[0]) + 1;
		if (!try_rest(walk, step, start + (int64_t)ends[1], &best) ||
		    step->regex->is_anchored)
			return best;
	}
	return MAX(best, tp_walk_short(walk));
}
