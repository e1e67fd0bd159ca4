#include "inspect/protocol/draft.h"

#include <sys/param.h>

#define LIST_FIELDS \
	(TP_FIELD_BIT(TP_FIELD_HTTP_EACH_HEADER) | TP_FIELD_BIT(TP_FIELD_FILE_NAME) | \
	 TP_FIELD_BIT(TP_FIELD_DNS_QUERY) | TP_FIELD_BIT(TP_FIELD_TLS_CERTIFICATE))

enum {
	LEAST_BLOCK_BYTES = 1000
};

struct tp_draft_block {
	struct tp_draft_block *next;
	uint8_t bytes[];
};

void *tp_draft_create(const struct tp_draft_kind *kind, struct tp_reading *reading)
{
	struct tp_draft *draft = tp_budget_allocate(reading->budget, kind->size + kind->usual_room);

	if (!draft) {
		tp_reading_overflow(reading);
		return NULL;
	}
	draft->message = (struct tp_message){kind->protocol, reading->direction, 0};
	draft->kind = kind;
	draft->reading = reading;
	draft->blocks = NULL;
	draft->spare = (uint8_t *)draft + kind->size;
	draft->spare_size = kind->usual_room;
	draft->known = 0;
	memset(draft + 1, 0, kind->size - sizeof(*draft));
	return draft;
}

void tp_draft_destroy(struct tp_draft *draft)
{
	if (!draft)
		return;
	while (draft->blocks) {
		struct tp_draft_block *block = draft->blocks;

		draft->blocks = block->next;
		tp_budget_free(draft->reading->budget, block);
	}
	tp_budget_free(draft->reading->budget, draft);
}

void tp_draft_end(struct tp_draft *draft)
{
	if (!draft)
		return;

	const struct tp_listener *listener = draft->reading->listener;

	tp_draft_settle(draft, draft->kind->fields);
	if (listener->ended)
		listener->ended(listener->context, &draft->message);
	tp_draft_destroy(draft);
}

static void *allocate_block(struct tp_draft *draft, size_t size)
{
	size_t room = MAX(size, LEAST_BLOCK_BYTES);
	struct tp_draft_block *block =
		tp_budget_allocate(draft->reading->budget, sizeof(*block) + room);

	if (!block) {
		tp_reading_overflow(draft->reading);
		return NULL;
	}
	block->next = draft->blocks;
	draft->blocks = block;
	if (room - size > draft->spare_size) {
		draft->spare = block->bytes + size;
		draft->spare_size = room - size;
	}
	return block->bytes;
}

void *tp_draft_allocate(struct tp_draft *draft, size_t size)
{
	size_t aligned = roundup(size, sizeof(void *));
	void *memory = draft->spare;

	if (aligned > draft->spare_size)
		return allocate_block(draft, aligned);
	draft->spare += aligned;
	draft->spare_size -= aligned;
	return memory;
}

bool tp_draft_start_writing(struct tp_draft *draft, size_t most, struct tp_writer *writer)
{
	writer->start = writer->next = tp_draft_allocate(draft, most);
	return writer->start != NULL;
}

struct tp_bytes tp_draft_copy(struct tp_draft *draft, struct tp_bytes bytes)
{
	struct tp_writer writer;

	if (!tp_draft_start_writing(draft, bytes.size, &writer))
		return TP_ABSENT;
	tp_write(&writer, bytes);
	return tp_written(&writer);
}

struct tp_bytes tp_draft_hex(struct tp_draft *draft, struct tp_bytes bytes, unsigned style)
{
	struct tp_writer writer;

	if (!bytes.data || !tp_draft_start_writing(draft, 3 * bytes.size, &writer))
		return TP_ABSENT;
	tp_write_hex(&writer, bytes, style);
	return tp_written(&writer);
}

struct tp_bytes tp_draft_value(struct tp_draft *draft, enum tp_field_name field)
{
	if (!(draft->known & TP_FIELD_BIT(field)))
		tp_draft_set(draft, field,
			     draft->kind->derive ? draft->kind->derive(draft, field) : TP_ABSENT);
	return draft->values[field];
}

void tp_draft_settle(struct tp_draft *draft, tp_field_set fields)
{
	const struct tp_listener *listener = draft->reading->listener;
	tp_field_set fresh = fields & ~draft->message.settled;

	draft->message.settled |= fresh;
	if (fresh != 0 && listener->settled)
		listener->settled(listener->context, &draft->message, fresh);
}

void tp_draft_pass_piece(struct tp_draft *draft, struct tp_piece piece)
{
	const struct tp_listener *listener = draft->reading->listener;

	if (listener->wanted_pieces & TP_FIELD_BIT(piece.field))
		listener->piece(listener->context, &draft->message, piece);
}

bool tp_message_field(struct tp_message *message, enum tp_field_name field, unsigned index,
		      struct tp_bytes *value)
{
	struct tp_draft *draft = (struct tp_draft *)message;

	if (!(message->settled & TP_FIELD_BIT(field)))
		*value = TP_ABSENT;
	else if (LIST_FIELDS & TP_FIELD_BIT(field))
		*value = draft->kind->item(draft, field, index);
	else
		*value = index == 0 ? tp_draft_value(draft, field) : TP_ABSENT;
	return value->data != NULL;
}

bool tp_message_number(struct tp_message *message, enum tp_field_name field, int64_t *value)
{
	struct tp_draft *draft = (struct tp_draft *)message;

	return (message->settled & TP_FIELD_BIT(field)) && draft->kind->number &&
	       draft->kind->number(draft, field, value);
}
