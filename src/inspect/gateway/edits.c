#include "inspect/gateway/edits.h"

#include "inspect/protocol/text.h"

#include <sys/param.h>

enum {
	/* Both keep comparisons of sequence numbers from wrapping around. */
	LINGERING_BYTES = 1 << 20,
	HORIZON_BYTES = 1 << 30,
};

struct tp_edit {
	struct tp_edit *next;
	uint32_t start, end;
	uint32_t shift; /* What numbers gain before it. */
	uint32_t size;
	uint8_t text[];
};

static int32_t beyond(uint32_t sequence, uint32_t mark)
{
	return (int32_t)(sequence - mark);
}

bool tp_edits_add(struct tp_edits *edits, struct tp_budget *budget, uint32_t sequence,
		  struct tp_bytes old, struct tp_bytes new)
{
	if (old.size == new.size && memcmp(old.data, new.data, old.size) == 0)
		return true;
	/* With the last byte left as it is, a keep-alive still lies below what was received. */
	while (old.size > 1 && new.size > 1 && old.data[old.size - 1] == new.data[new.size - 1]) {
		old.size--;
		new.size--;
	}

	struct tp_edit *edit = edits->count < TP_MOST_EDITS
				       ? tp_budget_allocate(budget, sizeof(*edit) + new.size)
				       : NULL;

	if (!edit)
		return false;
	*edit = (struct tp_edit){NULL, sequence, sequence + (uint32_t)old.size, edits->shift,
				 (uint32_t) new.size};
	memcpy(edit->text, new.data, new.size);
	*(edits->first ? &edits->last->next : &edits->first) = edit;
	edits->last = edit;
	edits->count++;
	edits->shift += (uint32_t)(new.size - old.size);
	return true;
}

static void forget_first(struct tp_edits *edits, struct tp_budget *budget)
{
	struct tp_edit *edit = edits->first;

	edits->first = edit->next;
	edits->count--;
	edits->horizon = edit->end;
	edits->has_horizon = true;
	tp_budget_free(budget, edit);
}

void tp_edits_acknowledge(struct tp_edits *edits, struct tp_budget *budget, uint32_t acknowledged)
{
	while (edits->first && beyond(acknowledged, edits->first->end) >=
				       (edits->count > TP_LINGERING_EDITS ? 0 : LINGERING_BYTES))
		forget_first(edits, budget);
	if (beyond(acknowledged, edits->horizon) > HORIZON_BYTES)
		edits->has_horizon = false;
}

void tp_edits_clear(struct tp_edits *edits, struct tp_budget *budget)
{
	while (edits->first)
		forget_first(edits, budget);
	*edits = (struct tp_edits){0};
}

/* How much of an edit's text stands for its bytes before `sequence`. They correspond one to one,
 * but its last byte takes all that is left. */
static uint32_t text_before(const struct tp_edit *edit, uint32_t sequence)
{
	if (beyond(sequence, edit->end) >= 0)
		return edit->size;
	return MIN((uint32_t)MAX(beyond(sequence, edit->start), 0), edit->size);
}

uint32_t tp_edits_move(const struct tp_edits *edits, uint32_t sequence)
{
	for (const struct tp_edit *edit = edits->first; edit; edit = edit->next) {
		if (beyond(sequence, edit->start) <= 0)
			return sequence + edit->shift;
		if (beyond(sequence, edit->end) < 0)
			return edit->start + edit->shift + text_before(edit, sequence);
	}
	return sequence + edits->shift;
}

uint32_t tp_edits_restore(const struct tp_edits *edits, uint32_t moved)
{
	for (const struct tp_edit *edit = edits->first; edit; edit = edit->next) {
		int32_t taken = beyond(moved, edit->start + edit->shift);

		if (taken <= 0)
			return moved - edit->shift;
		if ((uint32_t)taken < edit->size)
			return edit->start + MIN((uint32_t)taken, edit->end - edit->start - 1);
	}
	return moved - edits->shift;
}

bool tp_edits_have_forgotten(const struct tp_edits *edits, uint32_t sequence)
{
	return edits->has_horizon && beyond(sequence, edits->horizon) < 0;
}

static void write_within(struct tp_writer *writer, size_t room, struct tp_bytes bytes)
{
	tp_write(writer, tp_bytes_first(bytes, room - tp_written(writer).size));
}

struct tp_bytes tp_edits_apply(const struct tp_edits *edits, uint32_t sequence,
			       struct tp_bytes bytes, uint8_t *out, size_t room)
{
	struct tp_writer writer = {out, out};
	uint32_t end = sequence + (uint32_t)bytes.size;
	size_t done = 0;

	for (const struct tp_edit *edit = edits->first; edit && beyond(end, edit->start) > 0;
	     edit = edit->next) {
		if (beyond(edit->end, sequence) <= 0)
			continue;

		struct tp_bytes before =
			tp_bytes_first(bytes, (size_t)MAX(beyond(edit->start, sequence), 0));
		struct tp_bytes text = {edit->text, text_before(edit, end)};

		write_within(&writer, room, tp_bytes_after(before, done));
		write_within(&writer, room, tp_bytes_after(text, text_before(edit, sequence)));
		done = edit->end - sequence;
	}
	write_within(&writer, room, tp_bytes_after(bytes, done));
	return tp_written(&writer);
}
