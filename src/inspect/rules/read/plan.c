/* Works out in which order chains run, and where a failed one is worth another try, so that most
 * take one pass. */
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

/* A set of variables has a bit for each. Bit 0 stands for a constant. */
static uint32_t variables_read_by(const struct tp_step *step)
{
	if (step->kind == TP_STEP_CONTENT)
		return 1U << step->content.skip.variable | 1U << step->content.span.variable;
	if (step->kind == TP_STEP_DATA_AT)
		return 1U << step->data_at.variable;
	if (step->kind < TP_STEP_BYTE_TEST || step->kind > TP_STEP_BYTE_MATH)
		return 0;
	return 1U << step->reading->size.variable | 1U << step->reading->offset.variable |
	       1U << step->reading->other_variable;
}

/* Adds what the chain sets to `known`. 0 means that it reads a variable that is not known yet. */
static uint32_t variables_after(const struct tp_chain *chain, uint32_t known)
{
	for (size_t i = 0; i < chain->step_count && known != 0; i++) {
		const struct tp_step *step = &chain->steps[i];

		if (variables_read_by(step) & ~known)
			return 0;
		if (step->kind == TP_STEP_DECODE)
			known = variables_after(step->decode.chain, known);
		else if (sets_variable(step))
			known |= 1U << step->reading->result;
	}
	return known;
}

bool tp_plan_chains(struct tp_chain *chains, size_t count)
{
	uint32_t known = 1;

	for (size_t done = 0; done < count; done++) {
		size_t next = done;

		while (next < count && variables_after(&chains[next], known) == 0)
			next++;
		if (next == count)
			return false;

		struct tp_chain ready = chains[next];

		memmove(&chains[done + 1], &chains[done], (next - done) * sizeof(*chains));
		chains[done] = ready;
		known = variables_after(&ready, known);
	}
	return true;
}
