/* A message is a datagram, or over TCP what follows a length. Only questions are read. */
#include "inspect/protocol/dns.h"

#include "inspect/protocol/cursor.h"
#include "inspect/protocol/draft.h"
#include "inspect/protocol/limits.h"

#include <sys/param.h>

enum {
	LENGTH_BYTES = 2,
	TYPE_AND_CLASS_BYTES = 4,
	LONGEST_LABEL = 63,
	POINTER = 0xc0,
	MOST_STEPS_IN_NAME = 255, /* Labels and pointers. It ends a loop. */

	IS_RESPONSE = 0x8000,
	OPCODE_SHIFT = 11,
	RECURSION_DESIRED = 0x0100,
	DNSSEC_FLAGS = 0x0030,
	CLASS_INTERNET = 1,
};

struct header {
	uint16_t flags, questions, answers, authorities, additionals;
};

struct dns_message {
	struct tp_draft draft;
	uint8_t opcode;
	unsigned name_count;
	struct tp_bytes *names;
};

struct dns_side {
	struct tp_framer framer;
	struct tp_buffer earlier;
	bool is_message_lost;
};

static struct header header_of(const uint8_t *bytes)
{
	return (struct header){tp_big_endian(bytes + 2, 2), tp_big_endian(bytes + 4, 2),
			       tp_big_endian(bytes + 6, 2), tp_big_endian(bytes + 8, 2),
			       tp_big_endian(bytes + 10, 2)};
}

static void write_label(struct tp_writer *name, struct tp_bytes label)
{
	if (name->next > name->start && tp_written(name).size < TP_MAX_DNS_NAME_BYTES)
		tp_write_byte(name, '.');
	tp_write(name, tp_bytes_first(label, TP_MAX_DNS_NAME_BYTES - tp_written(name).size));
}

/* Moves the cursor past a name, which it writes with dots. False means that it is malformed. */
static bool take_name(struct tp_cursor *cursor, struct tp_bytes message, struct tp_writer *name)
{
	struct tp_cursor elsewhere, *labels = cursor;

	for (unsigned step = 0; step < MOST_STEPS_IN_NAME; step++) {
		size_t size = tp_cursor_number(labels, 1);

		if (size == 0)
			return !labels->has_failed;
		if (size >= POINTER) {
			size_t offset = (size - POINTER) << 8 | tp_cursor_number(labels, 1);

			if (labels->has_failed)
				return false;
			elsewhere = (struct tp_cursor){.rest = tp_bytes_after(message, offset)};
			labels = &elsewhere;
		} else if (size <= LONGEST_LABEL) {
			write_label(name, tp_cursor_take(labels, size));
		} else {
			return false;
		}
	}
	return false;
}

/* Returns the cursor after the first question's name. */
static struct tp_cursor skip_first_name(struct tp_bytes message)
{
	uint8_t text[TP_MAX_DNS_NAME_BYTES];
	struct tp_cursor cursor = {.rest = tp_bytes_after(message, TP_DNS_HEADER_BYTES)};

	if (!take_name(&cursor, message, &(struct tp_writer){text, text}))
		return (struct tp_cursor){.has_failed = true};
	return cursor;
}

bool tp_dns_header_fits(const uint8_t *header, size_t size)
{
	struct header counts = header_of(header);
	size_t records =
		counts.questions + counts.answers + counts.authorities + counts.additionals;

	return TP_DNS_HEADER_BYTES + 2 * records <= size;
}

bool tp_dns_is_message(struct tp_bytes message)
{
	return message.size >= TP_DNS_HEADER_BYTES &&
	       tp_dns_header_fits(message.data, message.size) &&
	       (header_of(message.data).questions == 0 || !skip_first_name(message).has_failed);
}

bool tp_dns_is_plain_query(struct tp_bytes message)
{
	if (message.size < TP_DNS_HEADER_BYTES)
		return false;

	struct header header = header_of(message.data);

	if ((header.flags & ~DNSSEC_FLAGS) != RECURSION_DESIRED || header.questions != 1 ||
	    header.answers != 0 || header.authorities != 0 || header.additionals > 1)
		return false;

	struct tp_cursor cursor = skip_first_name(message);

	tp_cursor_take(&cursor, 2);
	return tp_cursor_number(&cursor, 2) == CLASS_INTERNET &&
	       (cursor.rest.size > 0) == (header.additionals > 0);
}

static struct tp_bytes question_of(struct tp_draft *draft, enum tp_field_name field, unsigned index)
{
	const struct dns_message *message = (struct dns_message *)draft;

	(void)field;
	return index < message->name_count ? message->names[index] : TP_ABSENT;
}

static bool opcode_of(struct tp_draft *draft, enum tp_field_name field, int64_t *value)
{
	*value = ((struct dns_message *)draft)->opcode;
	return field == TP_FIELD_DNS_OPCODE;
}

static const struct tp_draft_kind dns_kind = {
	.protocol = TP_PROTOCOL_DNS,
	.fields = TP_FIELD_RANGE(TP_FIELD_DNS_QUERY, TP_FIELD_DNS_OPCODE),
	.size = sizeof(struct dns_message),
	.usual_room = 128,
	.item = question_of,
	.number = opcode_of,
};

static void read_questions(struct dns_message *message, struct tp_bytes bytes, unsigned count)
{
	struct tp_cursor cursor = {.rest = tp_bytes_after(bytes, TP_DNS_HEADER_BYTES)};
	uint8_t text[TP_MAX_DNS_NAME_BYTES];

	message->names = tp_draft_allocate(&message->draft, MIN(count, TP_MAX_DNS_QUESTIONS) *
								    sizeof(*message->names));
	for (unsigned i = 0; i < count && message->names; i++) {
		struct tp_writer name = {text, text};

		if (!take_name(&cursor, bytes, &name))
			return;
		if (i == TP_MAX_DNS_QUESTIONS) {
			tp_reading_overflow(message->draft.reading);
			return;
		}
		tp_cursor_take(&cursor, TYPE_AND_CLASS_BYTES);
		if (name.next > name.start)
			message->names[message->name_count++] =
				tp_draft_copy(&message->draft, tp_written(&name));
	}
}

static void read_message(struct tp_reading *reading, struct tp_bytes bytes)
{
	if (bytes.size < TP_DNS_HEADER_BYTES)
		return;

	struct header header = header_of(bytes.data);
	struct dns_message *message = tp_draft_create(&dns_kind, reading);

	if (!message)
		return;
	message->opcode = header.flags >> OPCODE_SHIFT & 0xf;
	if (!(header.flags & IS_RESPONSE))
		read_questions(message, bytes, header.questions);
	tp_draft_end(&message->draft);
}

/* Reads as much of a message as has come. */
static void end_message(struct dns_side *side, struct tp_reading *reading, struct tp_bytes bytes)
{
	read_message(reading, bytes);
	tp_buffer_clear(&side->earlier, reading->budget);
	side->is_message_lost = side->framer.remaining > 0;
}

static void read_stream(struct dns_side *side, struct tp_reading *reading, struct tp_bytes bytes)
{
	struct tp_framer *framer = &side->framer;

	while (bytes.size > 0) {
		if (framer->header_size < LENGTH_BYTES) {
			if (!tp_framer_take_header(framer, LENGTH_BYTES, &bytes))
				return;
			framer->remaining = tp_big_endian(framer->header, LENGTH_BYTES);
			side->is_message_lost = false;
		}

		struct tp_bytes whole, part = tp_framer_take_body(framer, &bytes);
		bool is_last = framer->remaining == 0;

		if (!side->is_message_lost &&
		    (!tp_reading_gather(reading, &side->earlier, part, is_last, &whole) || is_last))
			end_message(side, reading, whole);
	}
}

static struct tp_bytes read_dns(void *state, struct tp_reading *reading, struct tp_bytes bytes)
{
	struct dns_side *side = (struct dns_side *)state + reading->direction;

	if (reading->is_stream)
		read_stream(side, reading, bytes);
	else
		read_message(reading, bytes);
	reading->status.is_between_messages[reading->direction] = side->framer.header_size == 0;
	return TP_ABSENT;
}

static void close_dns(void *state, struct tp_reading *reading)
{
	struct dns_side *side = (struct dns_side *)state + reading->direction;

	end_message(side, reading, tp_buffer_bytes(&side->earlier));
}

/* After a gap that hides a length, the best guess is that a message starts where the gap ends. */
static void skip_dns(void *state, struct tp_reading *reading, size_t count)
{
	struct dns_side *side = (struct dns_side *)state + reading->direction;

	close_dns(state, reading);
	if (!tp_framer_skip(&side->framer, count))
		side->framer = (struct tp_framer){0};
}

static void clear_dns(void *state, struct tp_budget *budget)
{
	struct dns_side *sides = state;

	for (enum tp_direction direction = 0; direction < TP_DIRECTIONS; direction++)
		tp_buffer_clear(&sides[direction].earlier, budget);
}

const struct tp_reader tp_dns_reader = {
	.state_size = TP_DIRECTIONS * sizeof(struct dns_side),
	.read = read_dns,
	.skip = skip_dns,
	.close = close_dns,
	.clear = clear_dns,
};
