/* Chooses the content by which a rule is looked for, and works out where it can lie. */
#include "inspect/rules/read/draft.h"

#include "inspect/rules/ascii.h"

#include <sys/param.h>

#define NO_BOUND ((int64_t)UINT32_MAX)

struct stretch {
	int64_t least, most;
};

/* Most messages have one of a few methods and statuses, and the payload is the longest to scan. */
static unsigned rank_of_field(enum tp_field_name field)
{
	if (field == TP_FIELD_HTTP_METHOD || field == TP_FIELD_HTTP_STATUS_CODE)
		return 1;
	return field == TP_FIELD_PAYLOAD || field == TP_FIELD_HTTP_STATUS_MESSAGE ? 2 : 3;
}

/* Varied and unusual bytes are less likely to turn up by chance. */
static unsigned strength(const struct tp_content *content)
{
	bool is_seen[UINT8_MAX + 1] = {0};
	unsigned sum = 0;

	for (size_t i = 0; i < content->size; i++) {
		uint8_t byte = content->bytes[i];
		bool is_common = (byte >= ' ' && byte <= '~') || byte <= 1 || byte == UINT8_MAX;

		sum += is_seen[byte] ? 1 : tp_is_letter(byte) ? 3 : is_common ? 4 : 6;
		is_seen[byte] = true;
	}
	return sum;
}

/* 0 if a match can do without these bytes. */
static uint64_t merit(const struct tp_draft *draft, const struct tp_draft_step *candidate)
{
	const struct tp_step *step = &candidate->step;

	if (step->kind != TP_STEP_CONTENT || step->is_negated ||
	    candidate->chain->source != TP_SOURCE_VIEW)
		return 0;
	if (candidate == draft->fast_pattern)
		return UINT64_MAX;

	enum tp_field_name field =
		draft->reader->storage->views.items[candidate->chain->view].field;

	return (uint64_t)rank_of_field(field) << 48 | (uint64_t)step->content.size << 32 |
	       strength(&step->content);
}

/* Where a content can lie, given where the cursor can stand. */
static struct stretch window_of(const struct tp_step *step, struct stretch cursor)
{
	const struct tp_content *content = &step->content;
	struct stretch base = step->is_relative ? cursor : (struct stretch){0, 0};
	struct stretch window = {0, NO_BOUND};

	if (content->skip.variable)
		return window;
	window.least = MAX(0, base.least + content->skip.constant);
	if (content->is_bounded && !content->span.variable && base.most < NO_BOUND)
		window.most =
			MIN(NO_BOUND, base.most + content->skip.constant + content->span.constant);
	return window;
}

static struct stretch place_of(const struct tp_draft *draft, const struct tp_draft_step *chosen)
{
	struct stretch cursor = {0, 0};

	for (const struct tp_draft_step *before = draft->steps; before < chosen; before++) {
		const struct tp_step *step = &before->step;

		if (before->chain != chosen->chain || step->is_negated ||
		    step->kind == TP_STEP_SIZE)
			continue;
		if (step->kind == TP_STEP_CONTENT) {
			cursor = window_of(step, cursor);
			cursor.least += step->content.size;
		} else {
			cursor = (struct stretch){0, NO_BOUND};
		}
	}
	return window_of(&chosen->step, cursor);
}

static int64_t greatest_size(const struct tp_draft *draft, const struct tp_chain *chain)
{
	int64_t size = NO_BOUND;

	for (size_t i = 0; i < draft->step_count; i++) {
		const struct tp_step *step = &draft->steps[i].step;

		if (draft->steps[i].chain != chain || step->kind != TP_STEP_SIZE)
			continue;
		if (!step->size.is_negated)
			size = MIN(size, step->size.most);
		else if (step->size.most == INT64_MAX)
			size = MIN(size, step->size.least - 1);
	}
	return size;
}

void tp_choose_literal(struct tp_draft *draft)
{
	const struct tp_draft_step *best = NULL;
	uint64_t best_merit = 0;

	for (size_t i = 0; i < draft->step_count; i++) {
		uint64_t next = merit(draft, &draft->steps[i]);

		if (next > best_merit) {
			best = &draft->steps[i];
			best_merit = next;
		}
	}
	if (!best)
		return;

	const struct tp_content *content = &best->step.content;
	size_t size = best->chop_size > 0 ? best->chop_size : content->size;
	struct stretch place = place_of(draft, best);
	int64_t start = MIN(place.least + best->chop_start, INT32_MAX);
	int64_t end = MIN(place.most, greatest_size(draft, best->chain));

	draft->rule.literal = (struct tp_literal){
		.bytes = {content->bytes + best->chop_start, size},
		.view = best->chain->view,
		.ignores_case = content->ignores_case,
		.least_start = (uint32_t)start,
		.greatest_end = (uint32_t)MAX(end, start + (int64_t)size),
	};
}
