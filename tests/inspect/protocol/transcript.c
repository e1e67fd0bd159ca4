#include "inspect/protocol/transcript.h"

#include "base/heap.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* In the order of tp_field_name. */
static const char *const names[] = {
	"method",
	"uri",
	"raw_uri",
	"request_line",
	"host",
	"raw_host",
	"user_agent",
	"accept",
	"accept_encoding",
	"accept_language",
	"referer",
	"status",
	"reason",
	"response_line",
	"server",
	"location",
	"http_version",
	"start",
	"headers",
	"raw_headers",
	"header_names",
	"header",
	"cookie",
	"connection",
	"content_type",
	"content_length",
	"file_name",
	"query",
	"opcode",
	"sni",
	"tls_version",
	"random",
	"subject",
	"issuer",
	"serial",
	"fingerprint",
	"certificate",
	"chain_length",
	"not_before",
	"not_after",
	"ja3",
	"ja3_hash",
	"ssh_version",
	"software",
	"hassh",
	"hassh_hash",
	"quic_sni",
	"quic_version",
	"body",
	"file",
	"payload",
};

_Static_assert(TP_COUNT(names) == TP_FIELDS, "each field has a name");

static char *text_extend(struct text *text, size_t size)
{
	if (text->size + size >= text->capacity) {
		text->capacity = 2 * (text->size + size) + 1;
		text->data = realloc(text->data, text->capacity);
		assert_non_null(text->data);
	}
	text->size += size;
	text->data[text->size] = '\0';
	return text->data + text->size - size;
}

void text_add(struct text *text, struct tp_bytes bytes)
{
	if (bytes.size > 0)
		memcpy(text_extend(text, bytes.size), bytes.data, bytes.size);
}

void text_print(struct text *text, const char *format, ...)
{
	va_list arguments;
	char *printed;

	va_start(arguments, format);

	int size = vasprintf(&printed, format, arguments);

	va_end(arguments);
	assert_true(size >= 0);
	text_add(text, (struct tp_bytes){(uint8_t *)printed, (size_t)size});
	free(printed);
}

struct tp_bytes text_bytes(const struct text *text)
{
	return (struct tp_bytes){(uint8_t *)text->data, text->size};
}

void text_clear(struct text *text)
{
	free(text->data);
	*text = (struct text){0};
}

static void add_escaped(struct text *text, struct tp_bytes bytes)
{
	static const char digits[] = "0123456789abcdef";

	for (size_t i = 0; i < bytes.size; i++) {
		uint8_t byte = bytes.data[i];
		uint8_t escape[] = {'\\', 'x', digits[byte >> 4], digits[byte & 0xf]};

		if (byte == '\r' || byte == '\n')
			text_add(text, byte == '\r' ? TP_BYTES("\\r") : TP_BYTES("\\n"));
		else if (byte < ' ' || byte > '~')
			text_add(text, (struct tp_bytes){escape, sizeof(escape)});
		else
			*text_extend(text, 1) = (char)byte;
	}
}

static void write_field(struct text *text, struct tp_message *message, enum tp_field_name field)
{
	struct tp_bytes value;
	int64_t number;

	if (tp_message_number(message, field, &number))
		text_print(text, "%s=%" PRId64 "\n", names[field], number);
	for (unsigned i = 0; tp_message_field(message, field, i, &value); i++) {
		text_print(text, "%s=", names[field]);
		add_escaped(text, value);
		text_add(text, TP_BYTES("\n"));
	}
}

static struct transcript_side *side_of(struct transcript *transcript, struct tp_message *message)
{
	struct transcript_side *side = &transcript->sides[message->direction];

	if (side->message)
		assert_ptr_equal(side->message, message);
	side->message = message;
	return side;
}

static void on_settled(void *context, struct tp_message *message, tp_field_set fresh)
{
	struct transcript_side *side = side_of(context, message);

	assert_int_equal(fresh & (side->settled | TP_PIECEWISE_FIELDS), 0);
	side->settled |= fresh;
	assert_int_equal(side->settled, message->settled);
	for (enum tp_field_name field = 0; field < TP_FIELDS; field++)
		if (fresh & TP_FIELD_BIT(field))
			write_field(&side->values[field], message, field);
}

static void on_piece(void *context, struct tp_message *message, struct tp_piece piece)
{
	struct transcript *transcript = context;
	struct transcript_side *side = side_of(transcript, message);
	struct text *text = &side->values[piece.field];

	assert_true(transcript->listener.wanted_pieces & TP_FIELD_BIT(piece.field));
	if (!(side->unfinished & TP_FIELD_BIT(piece.field)))
		text_print(text, "%s=", names[piece.field]);
	side->unfinished |= TP_FIELD_BIT(piece.field);
	add_escaped(text, piece.bytes);
	if (piece.is_last) {
		side->unfinished &= ~TP_FIELD_BIT(piece.field);
		text_add(text, TP_BYTES("\n"));
	}
}

/* A value that went missing for want of memory may be there when it is asked for again. */
static void check_unchanged(const struct transcript *transcript, struct tp_message *message,
			    enum tp_field_name field)
{
	const struct text *first = &transcript->sides[message->direction].values[field];
	struct text again = {0};

	write_field(&again, message, field);
	if (!status_of(transcript)->has_overflowed)
		assert_string_equal(again.data ? again.data : "", first->data ? first->data : "");
	text_clear(&again);
}

static void on_ended(void *context, struct tp_message *message)
{
	struct transcript_side *side = side_of(context, message);

	assert_int_equal(side->unfinished, 0);
	text_print(&side->messages, "message %s\n", tp_protocol_name(message->protocol));
	for (enum tp_field_name field = 0; field < TP_FIELDS; field++) {
		if (side->settled & TP_FIELD_BIT(field))
			check_unchanged(context, message, field);
		text_add(&side->messages, text_bytes(&side->values[field]));
		text_clear(&side->values[field]);
	}
	side->message = NULL;
	side->settled = 0;
	side->message_count++;
}

struct transcript *transcript_within(size_t limit, bool is_stream, uint16_t server_port)
{
	struct transcript *transcript = calloc(1, sizeof(*transcript));

	assert_non_null(transcript);
	transcript->budget.limit = limit;
	transcript->listener = (struct tp_listener){transcript, TP_PIECEWISE_FIELDS, on_settled,
						    on_piece, on_ended};
	transcript->conversation =
		tp_conversation_create(&transcript->budget, is_stream, server_port);
	return transcript;
}

struct transcript *transcript_of_stream(uint16_t server_port)
{
	return transcript_within(SIZE_MAX, true, server_port);
}

struct transcript *transcript_of_datagrams(uint16_t server_port)
{
	return transcript_within(SIZE_MAX, false, server_port);
}

void transcript_free(struct transcript *transcript)
{
	tp_conversation_destroy(transcript->conversation);
	assert_int_equal(transcript->budget.used, 0);
	for (enum tp_direction direction = 0; direction < TP_DIRECTIONS; direction++) {
		text_clear(&transcript->sides[direction].messages);
		for (enum tp_field_name field = 0; field < TP_FIELDS; field++)
			text_clear(&transcript->sides[direction].values[field]);
	}
	free(transcript);
}

void say(struct transcript *transcript, enum tp_direction direction, struct tp_bytes bytes)
{
	if (bytes.size == 0)
		return;

	uint8_t *copy = malloc(bytes.size);

	assert_non_null(copy);
	memcpy(copy, bytes.data, bytes.size);
	tp_conversation_read(transcript->conversation, direction,
			     (struct tp_bytes){copy, bytes.size}, &transcript->listener);
	explicit_bzero(copy, bytes.size);
	free(copy);
}

void say_text(struct transcript *transcript, enum tp_direction direction, struct text *text)
{
	say(transcript, direction, text_bytes(text));
	text_clear(text);
}

void miss(struct transcript *transcript, enum tp_direction direction, size_t count)
{
	tp_conversation_skip(transcript->conversation, direction, count, &transcript->listener);
}

void hang_up(struct transcript *transcript)
{
	for (enum tp_direction direction = 0; direction < TP_DIRECTIONS; direction++) {
		tp_conversation_close(transcript->conversation, direction, &transcript->listener);
		assert_null(transcript->sides[direction].message);
	}
}

const struct tp_conversation_status *status_of(const struct transcript *transcript)
{
	return tp_conversation_status(transcript->conversation);
}

const char *messages_of(const struct transcript *transcript, enum tp_direction direction)
{
	const char *messages = transcript->sides[direction].messages.data;

	return messages ? messages : "";
}

static unsigned count_in(const struct text *text, const char *line, bool is_whole)
{
	size_t size = strlen(line);
	unsigned count = 0;

	for (const char *next = text->data; next && *next;) {
		const char *end = strchrnul(next, '\n');

		count += strncmp(next, line, size) == 0 && (!is_whole || next + size == end);
		next = end + (*end != '\0');
	}
	return count;
}

unsigned count_lines(const struct transcript *transcript, enum tp_direction direction,
		     const char *line, bool is_whole)
{
	const struct transcript_side *side = &transcript->sides[direction];
	unsigned count = count_in(&side->messages, line, is_whole);

	for (enum tp_field_name field = 0; field < TP_FIELDS; field++)
		count += count_in(&side->values[field], line, is_whole);
	return count;
}

void assert_heard(const struct transcript *transcript, enum tp_direction direction,
		  const char *line)
{
	if (count_lines(transcript, direction, line, true) != 1)
		fail_msg("not once: %s\n%.2000s", line, messages_of(transcript, direction));
}

void assert_same_transcripts(const struct transcript *one, const struct transcript *other)
{
	for (enum tp_direction direction = 0; direction < TP_DIRECTIONS; direction++)
		assert_string_equal(messages_of(one, direction), messages_of(other, direction));
	assert_int_equal(status_of(one)->protocol, status_of(other)->protocol);
	assert_int_equal(status_of(one)->is_encrypted, status_of(other)->is_encrypted);
	assert_int_equal(status_of(one)->has_overflowed, status_of(other)->has_overflowed);
}
