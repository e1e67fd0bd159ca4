/* Holds the first bytes of each end until one of them shows the protocol, and from then on passes
 * everything to that protocol's reader. A reader that hands over starts this afresh. */
#include "inspect/protocol/conversation.h"

#include "inspect/protocol/dns.h"
#include "inspect/protocol/limits.h"
#include "inspect/protocol/reader.h"
#include "inspect/protocol/recognise.h"
#include "inspect/protocol/text.h"

struct tp_conversation {
	struct tp_reading reading;
	const struct tp_reader *reader; /* NULL while the protocol is sought, and when spent. */
	void *state;
	uint16_t server_port;
	uint8_t unrecognised_datagrams;
	bool is_unrecognised[TP_DIRECTIONS];
	bool is_closed[TP_DIRECTIONS];
};

static const struct tp_reader *const readers[TP_PROTOCOLS] = {
	[TP_PROTOCOL_TLS] = &tp_tls_reader,      [TP_PROTOCOL_SSH] = &tp_ssh_reader,
	[TP_PROTOCOL_QUIC] = &tp_quic_reader,    [TP_PROTOCOL_HTTP] = &tp_http_reader,
	[TP_PROTOCOL_DNS] = &tp_dns_reader,

	[TP_PROTOCOL_FTP] = &tp_starttls_reader, [TP_PROTOCOL_SMTP] = &tp_starttls_reader,
};

struct tp_conversation *tp_conversation_create(struct tp_budget *budget, bool is_stream,
					       uint16_t server_port)
{
	struct tp_conversation *conversation = tp_budget_allocate(budget, sizeof(*conversation));

	if (conversation)
		*conversation = (struct tp_conversation){
			.reading = {.status.is_between_messages = {true, true},
				    .budget = budget,
				    .is_stream = is_stream},
			.server_port = server_port,
		};
	return conversation;
}

static void drop_reader(struct tp_conversation *conversation)
{
	if (conversation->reader && conversation->reader->clear)
		conversation->reader->clear(conversation->state, conversation->reading.budget);
	tp_budget_free(conversation->reading.budget, conversation->state);
	conversation->reader = NULL;
	conversation->state = NULL;
}

static void drop_openings(struct tp_reading *reading)
{
	for (enum tp_direction direction = 0; direction < TP_DIRECTIONS; direction++)
		tp_buffer_clear(&reading->openings[direction], reading->budget);
}

void tp_conversation_destroy(struct tp_conversation *conversation)
{
	if (!conversation)
		return;
	drop_reader(conversation);
	drop_openings(&conversation->reading);
	tp_budget_free(conversation->reading.budget, conversation);
}

const struct tp_conversation_status *
tp_conversation_status(const struct tp_conversation *conversation)
{
	return &conversation->reading.status;
}

/* Ends the messages that are still open. */
static void retire_reader(struct tp_conversation *conversation)
{
	struct tp_reading *reading = &conversation->reading;

	for (enum tp_direction direction = 0; direction < TP_DIRECTIONS; direction++) {
		reading->direction = direction;
		if (conversation->reader && conversation->reader->close)
			conversation->reader->close(conversation->state, reading);
		reading->status.is_between_messages[direction] = true;
		conversation->is_unrecognised[direction] = false;
	}
	drop_reader(conversation);
	reading->is_handed_over = false;
}

static void retire_if_spent(struct tp_conversation *conversation)
{
	if (!conversation->reading.status.is_spent)
		return;
	retire_reader(conversation);
	drop_openings(&conversation->reading);
}

/* Returns what belongs to the next protocol. */
static struct tp_bytes pass_to_reader(struct tp_conversation *conversation,
				      enum tp_direction direction, struct tp_bytes bytes)
{
	struct tp_reading *reading = &conversation->reading;

	if (!conversation->reader || reading->status.is_spent || bytes.size == 0)
		return TP_ABSENT;
	reading->direction = direction;
	bytes = conversation->reader->read(conversation->state, reading, bytes);
	if (!reading->is_handed_over)
		return TP_ABSENT;
	retire_reader(conversation);
	return bytes;
}

static void decide(struct tp_conversation *conversation, enum tp_protocol protocol)
{
	struct tp_reading *reading = &conversation->reading;
	const struct tp_reader *reader = readers[protocol];

	reading->status.protocol = protocol;
	if (reader)
		conversation->state = tp_reading_allocate_zeroed(reading, reader->state_size);
	if (conversation->state)
		conversation->reader = reader;
	else
		reading->status.is_spent = true;
}

static void replay_opening(struct tp_conversation *conversation, enum tp_direction direction)
{
	struct tp_reading *reading = &conversation->reading;
	struct tp_buffer opening = reading->openings[direction];

	reading->openings[direction] = (struct tp_buffer){0};

	struct tp_bytes rest = pass_to_reader(conversation, direction, tp_buffer_bytes(&opening));

	tp_reading_append(reading, &reading->openings[direction], rest);
	tp_buffer_clear(&opening, reading->budget);
}

/* The other end's bytes came before those that decided, so they are read first. */
static void start_reading(struct tp_conversation *conversation, enum tp_protocol protocol,
			  enum tp_direction direction)
{
	enum tp_direction other = tp_opposite(direction);

	decide(conversation, protocol);
	replay_opening(conversation, other);
	if (conversation->is_closed[other] && conversation->reader && conversation->reader->close) {
		conversation->reading.direction = other;
		conversation->reader->close(conversation->state, &conversation->reading);
	}
	if (conversation->reader)
		replay_opening(conversation, direction);
}

/* Each of these returns the bytes that are still to be read. */
static struct tp_bytes recognise_stream(struct tp_conversation *conversation,
					enum tp_direction direction, struct tp_bytes bytes)
{
	struct tp_reading *reading = &conversation->reading;
	struct tp_buffer *held = &reading->openings[direction];

	/* HTTP lets any number of blank lines come first. */
	if (held->size == 0 && conversation->server_port != TP_DNS_PORT)
		bytes = tp_text_trim_start(bytes, tp_text_is_line_end);

	struct tp_bytes part =
		tp_bytes_first(bytes, held->size < TP_MAX_UNRECOGNISED_BYTES
					      ? TP_MAX_UNRECOGNISED_BYTES - held->size
					      : 0);
	struct tp_opening opening = {part, direction, conversation->server_port,
				     tp_buffer_bytes(&reading->openings[tp_opposite(direction)])};
	bool is_in_place = held->size == 0;
	bool is_held = tp_reading_gather(reading, held, part, is_in_place, &opening.bytes);
	enum tp_protocol protocol = conversation->is_unrecognised[direction]
					    ? TP_PROTOCOL_OTHER
					    : tp_recognise_stream(&opening);

	if (is_held && protocol != TP_PROTOCOL_UNDECIDED && protocol != TP_PROTOCOL_OTHER) {
		start_reading(conversation, protocol, direction);
		return is_in_place ? bytes : tp_bytes_after(bytes, part.size);
	}
	conversation->is_unrecognised[direction] = protocol == TP_PROTOCOL_OTHER;
	if (!is_held || opening.bytes.size >= TP_MAX_UNRECOGNISED_BYTES ||
	    (protocol == TP_PROTOCOL_OTHER &&
	     conversation->is_unrecognised[tp_opposite(direction)]) ||
	    (is_in_place && !tp_reading_append(reading, held, part)))
		decide(conversation, TP_PROTOCOL_OTHER);
	return TP_ABSENT;
}

/* A server ignores a datagram of nonsense, so the first has not the last word. */
static struct tp_bytes recognise_datagram(struct tp_conversation *conversation,
					  enum tp_direction direction, struct tp_bytes bytes)
{
	struct tp_opening opening = {bytes, direction, conversation->server_port, TP_ABSENT};
	enum tp_protocol protocol = tp_recognise_datagram(&opening);

	conversation->reading.status.protocol = protocol;
	if (protocol != TP_PROTOCOL_OTHER ||
	    (conversation->server_port != TP_DNS_PORT &&
	     ++conversation->unrecognised_datagrams == TP_MAX_UNRECOGNISED_DATAGRAMS))
		decide(conversation, protocol);
	return conversation->reader ? bytes : TP_ABSENT;
}

/* A resolver ignores a datagram that looks like QUIC, and answers the queries after it. */
static bool turns_to_dns(const struct tp_conversation *conversation, struct tp_bytes datagram)
{
	return conversation->reader == &tp_quic_reader &&
	       conversation->server_port == TP_DNS_PORT && tp_dns_is_message(datagram);
}

/* A tunnel may open with bytes that the other end sent early, and after which it only waits. */
static void recognise_early_bytes(struct tp_conversation *conversation, enum tp_direction direction)
{
	if (!conversation->reader && !conversation->reading.status.is_spent &&
	    conversation->reading.openings[direction].size > 0)
		recognise_stream(conversation, direction, TP_ABSENT);
}

void tp_conversation_read(struct tp_conversation *conversation, enum tp_direction direction,
			  struct tp_bytes bytes, const struct tp_listener *listener)
{
	struct tp_reading *reading = &conversation->reading;

	if (reading->status.is_spent || conversation->is_closed[direction])
		return;
	reading->listener = listener;
	if (turns_to_dns(conversation, bytes))
		retire_reader(conversation);
	while (bytes.size > 0 && !reading->status.is_spent) {
		if (conversation->reader) {
			bytes = pass_to_reader(conversation, direction, bytes);
			recognise_early_bytes(conversation, tp_opposite(direction));
		} else if (reading->is_stream) {
			bytes = recognise_stream(conversation, direction, bytes);
		} else {
			bytes = recognise_datagram(conversation, direction, bytes);
		}
	}
	if (!conversation->reader)
		reading->status.is_between_messages[direction] =
			reading->openings[direction].size == 0;
	retire_if_spent(conversation);
}

void tp_conversation_skip(struct tp_conversation *conversation, enum tp_direction direction,
			  size_t count, const struct tp_listener *listener)
{
	struct tp_reading *reading = &conversation->reading;

	if (count == 0 || !reading->is_stream || conversation->is_closed[direction])
		return;
	reading->listener = listener;
	reading->direction = direction;
	if (conversation->reader) {
		conversation->reader->skip(conversation->state, reading, count);
		retire_if_spent(conversation);
	} else {
		tp_buffer_clear(&reading->openings[direction], reading->budget);
		conversation->is_unrecognised[direction] = false;
	}
}

void tp_conversation_close(struct tp_conversation *conversation, enum tp_direction direction,
			   const struct tp_listener *listener)
{
	struct tp_reading *reading = &conversation->reading;

	if (reading->status.is_spent || conversation->is_closed[direction])
		return;
	reading->listener = listener;
	reading->direction = direction;
	conversation->is_closed[direction] = true;
	if (conversation->reader && conversation->reader->close)
		conversation->reader->close(conversation->state, reading);
	reading->status.is_between_messages[direction] = true;
	reading->status.is_spent |= conversation->is_closed[tp_opposite(direction)];
	retire_if_spent(conversation);
}
