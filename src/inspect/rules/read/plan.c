/* Works out where a failed chain is worth another try, so that most take one pass. */
#include "inspect/rules/read/draft.h"

static bool moves_cursor(const struct tp_step *step)
{
	if (step->kind == TP_STEP_CONTENT || step->kind == TP_STEP_REGEX)
		return !step->is_negated;
	return step->kind >= TP_STEP_BYTE_JUMP && step->kind <= TP_STEP_BYTE_MATH;
}

static bool sets_variable(const struct tp_step *step)
{
	return step->kind == TP_STEP_BYTE_EXTRACT || step->kind == TP_STEP_BYTE_MATH;
}

/* A later cursor leaves it only some of the matches that an earlier one does. */
static bool only_looks_onwards(const struct tp_step *step)
{
	return step->kind == TP_STEP_CONTENT && !step->is_negated && !step->content.is_bounded;
}

static void plan_retries(struct tp_step *step, const struct tp_step *end)
{
	for (const struct tp_step *later = step + 1; later < end; later++) {
		step->feeds_cursor |= later->is_relative;
		/* Suricata decodes after the first match only. */
		step->retries |= later->is_relative && !only_looks_onwards(later) &&
				 later->kind != TP_STEP_DECODE;
		if (moves_cursor(later))
			break;
	}
}

static bool depends_on_cursor(const struct tp_step *step, const struct tp_step *end)
{
	for (; step < end && !step->is_relative; step++)
		if (moves_cursor(step))
			return false;
	return step < end;
}

void tp_plan_steps(struct tp_step *steps, size_t count, bool may_be_open)
{
	const struct tp_step *end = steps + count;
	bool has_variable = false;
	bool cursor_only_advances = true; /* From one try to the next. */

	for (struct tp_step *step = steps; step < end; step++) {
		step->failure_is_final =
			!has_variable && (!depends_on_cursor(step, end) ||
					  (cursor_only_advances && only_looks_onwards(step)));
		has_variable |= sets_variable(step);
		if (moves_cursor(step)) {
			plan_retries(step, end);
			cursor_only_advances &= step->kind == TP_STEP_CONTENT;
		}
		if (step->kind == TP_STEP_REGEX)
			tp_regex_accelerate(step->regex,
					    may_be_open && (step->regex->looks_at_end ||
							    step->regex->is_anchored ||
							    step->feeds_cursor));
	}
}
