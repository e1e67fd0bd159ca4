/* A message as its reader sees it: the values that have been worked out so far, and memory that
 * lasts as long as it does. Each protocol's message starts with one. */
#pragma once

#include "inspect/protocol/reader.h"
#include "inspect/protocol/text.h"

#define TP_FIELD_RANGE(first, last) (TP_FIELD_BIT((last) + 1) - TP_FIELD_BIT(first))

struct tp_draft;

struct tp_draft_kind {
	enum tp_protocol protocol;
	tp_field_set fields;
	size_t size; /* Of the structure that starts with the draft. */
	size_t usual_room; /* What most messages allocate. It comes in the same block. */
	/* Each may be NULL. `derive` is asked once for a field with one value, `item` every time
	 * for a field with several. */
	struct tp_bytes (*derive)(struct tp_draft *draft, enum tp_field_name field);
	struct tp_bytes (*item)(struct tp_draft *draft, enum tp_field_name field, unsigned index);
	bool (*number)(struct tp_draft *draft, enum tp_field_name field, int64_t *value);
};

struct tp_draft {
	struct tp_message message;
	const struct tp_draft_kind *kind;
	struct tp_reading *reading;
	struct tp_draft_block *blocks;
	uint8_t *spare;
	size_t spare_size;
	tp_field_set known;
	struct tp_bytes values[TP_FIELD_REQUEST_BODY]; /* Only the known ones are initialised. */
};

/* For the direction that is being read. What follows the draft is zeroed. Here and below, NULL or
 * an absent value means that the budget is spent, and the conversation has overflowed. */
void *tp_draft_create(const struct tp_draft_kind *kind, struct tp_reading *reading);
/* These two take NULL. The first settles what is left and tells the listener. */
void tp_draft_end(struct tp_draft *draft);
void tp_draft_destroy(struct tp_draft *draft);

void *tp_draft_allocate(struct tp_draft *draft, size_t size);
struct tp_bytes tp_draft_copy(struct tp_draft *draft, struct tp_bytes bytes);
/* Absent if `bytes` is. */
struct tp_bytes tp_draft_hex(struct tp_draft *draft, struct tp_bytes bytes, unsigned style);
bool tp_draft_start_writing(struct tp_draft *draft, size_t most, struct tp_writer *writer);

static inline void tp_draft_set(struct tp_draft *draft, enum tp_field_name field,
				struct tp_bytes value)
{
	draft->values[field] = value;
	draft->known |= TP_FIELD_BIT(field);
}

/* Of a field with one value, be it settled or not. */
struct tp_bytes tp_draft_value(struct tp_draft *draft, enum tp_field_name field);

/* Tells the listener of those that had not settled before. */
void tp_draft_settle(struct tp_draft *draft, tp_field_set fields);
/* Tells the listener, if it wants the field. */
void tp_draft_pass_piece(struct tp_draft *draft, struct tp_piece piece);
