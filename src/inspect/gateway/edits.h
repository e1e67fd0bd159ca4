/* The stretches of one direction of a TCP stream that have been replaced by other text, and what
 * that does to its sequence numbers. They are kept by position, so a segment that is sent again
 * gets the same changes however it is cut.
 *
 * Ownership: the session's slow core. A zeroed one has no edits. Numbers are the sender's, unless
 * they are called `moved`. */
#pragma once

#include "inspect/budget.h"

enum {
	TP_MOST_EDITS = 64,
	/* So many stay after they have been acknowledged, because that news can be lost. */
	TP_LINGERING_EDITS = 8,
};

struct tp_edits {
	struct tp_edit *first, *last; /* Ascending. */
	uint32_t shift; /* What numbers gain after the last. */
	uint32_t horizon; /* The end of the last that has been forgotten. */
	uint16_t count;
	bool has_horizon;
};

/* Replaces `old`, which starts at `sequence`, after every earlier edit, and like `new` is not
 * empty. False means that there is no room. */
bool tp_edits_add(struct tp_edits *edits, struct tp_budget *budget, uint32_t sequence,
		  struct tp_bytes old, struct tp_bytes new);
void tp_edits_acknowledge(struct tp_edits *edits, struct tp_budget *budget, uint32_t acknowledged);
void tp_edits_clear(struct tp_edits *edits, struct tp_budget *budget);

static inline bool tp_edits_exist(const struct tp_edits *edits)
{
	return edits->first || edits->shift != 0 || edits->has_horizon;
}

uint32_t tp_edits_move(const struct tp_edits *edits, uint32_t sequence);
/* No byte of an edit is acknowledged in full before all of its replacement is. */
uint32_t tp_edits_restore(const struct tp_edits *edits, uint32_t moved);
/* Whether it is no longer known what became of the byte there. */
bool tp_edits_have_forgotten(const struct tp_edits *edits, uint32_t sequence);
/* Writes what a segment's bytes become, as far as `room` goes, and returns that. */
struct tp_bytes tp_edits_apply(const struct tp_edits *edits, uint32_t sequence,
			       struct tp_bytes bytes, uint8_t *out, size_t room);
