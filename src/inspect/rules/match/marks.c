#include "inspect/rules/match/marks.h"

#include "inspect/rules/match/memory.h"

/* A flowbit that is set, or a flowint that has a value. A flow has few. */
struct mark {
	uint64_t name;
	uint32_t value;
};

static struct mark *find(const struct tp_marks *marks, uint64_t name)
{
	struct mark *all = (struct mark *)marks->entries.data;

	for (size_t i = 0; i < marks->entries.size / sizeof(*all); i++)
		if (all[i].name == name)
			return &all[i];
	return NULL;
}

static uint32_t operand_of(const struct tp_mark_use *use, const struct tp_marks *marks)
{
	const struct mark *other = use->other_name ? find(marks, use->other_name) : NULL;

	return other ? other->value : use->value;
}

static bool holds(const struct tp_mark_use *use, const struct tp_subject *subject)
{
	const struct tp_marks *marks = &subject->flow->marks;

	if (use->track != TP_TRACK_FLOW)
		return tp_xbit_is_set(use, subject) == (use->verb == TP_MARK_IS_SET);

	const struct mark *mark = find(marks, use->name);

	if (use->verb != TP_MARK_COMPARE)
		return (mark != NULL) == (use->verb == TP_MARK_IS_SET);

	uint32_t operand = operand_of(use, marks);

	return mark && use->orders >> ((mark->value >= operand) + (mark->value > operand)) & 1;
}

bool tp_marks_allow(const struct tp_rule *rule, const struct tp_subject *subject)
{
	bool has_alternative = false;

	for (size_t i = 0; i < rule->tests->mark_count; i++) {
		const struct tp_mark_use *use = &rule->tests->marks[i];
		bool is_met = use->verb >= TP_MARK_SET || has_alternative || holds(use, subject);

		if (!is_met && !use->or_next)
			return false;
		has_alternative = is_met && use->or_next;
	}
	return true;
}

static void forget(struct tp_marks *marks, struct mark *mark)
{
	marks->entries.size -= sizeof(*mark);
	*mark = *(struct mark *)(marks->entries.data + marks->entries.size);
}

static bool write_mark(const struct tp_mark_use *use, struct tp_marks *marks,
		       struct tp_budget *budget)
{
	struct mark *mark = find(marks, use->name);
	struct mark fresh = {use->name, operand_of(use, marks)};

	if (!mark)
		return use->verb == TP_MARK_UNSET || use->verb == TP_MARK_SUBTRACT ||
		       tp_buffer_append(&marks->entries, budget,
					(struct tp_bytes){(uint8_t *)&fresh, sizeof(fresh)});
	if (use->verb == TP_MARK_SET)
		mark->value = fresh.value;
	else if (use->verb == TP_MARK_ADD)
		mark->value += fresh.value;
	else if (use->verb == TP_MARK_SUBTRACT)
		mark->value -= fresh.value;
	else
		forget(marks, mark);
	return true;
}

bool tp_rule_set_marks(const struct tp_rule *rule, const struct tp_subject *subject,
		       struct tp_budget *budget)
{
	bool had_room = true;

	for (size_t i = 0; i < rule->tests->mark_count; i++) {
		const struct tp_mark_use *use = &rule->tests->marks[i];

		if (use->verb < TP_MARK_SET)
			continue;
		if (use->track == TP_TRACK_FLOW)
			had_room &= write_mark(use, &subject->flow->marks, budget);
		else
			tp_xbit_write(use, subject);
	}
	return had_room;
}

void tp_marks_clear(struct tp_marks *marks, struct tp_budget *budget)
{
	tp_buffer_clear(&marks->entries, budget);
}
