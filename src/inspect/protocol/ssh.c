/* An end's message is its banner and its offer of algorithms (RFC 4253, 4.2 and 7.1). */
#include "inspect/protocol/cursor.h"
#include "inspect/protocol/digest.h"
#include "inspect/protocol/limits.h"

#define BANNER_MARK TP_BYTES("SSH-")
#define BANNER_FIELDS TP_FIELD_RANGE(TP_FIELD_SSH_VERSION, TP_FIELD_SSH_SOFTWARE)

enum {
	LENGTH_BYTES = 4,
	HEADER_BYTES = 6, /* With the length of the padding, and the type. */
	LONGEST_PACKET = 256 * 1024,
	COOKIE_BYTES = 16,
	KEXINIT = 20,
	NEWKEYS = 21,
};

struct ssh_message {
	struct tp_draft draft;
	struct tp_bytes offer;
};

struct side {
	enum {
		IN_LINE,
		IN_LONG_BANNER,
		AFTER_RETURN,
		IN_PACKETS,
		LOST,
		SEALED,
	} phase;
	struct tp_framer framer;
	struct tp_buffer earlier;
	struct ssh_message *message;
};

/* The key exchanges, and this direction's ciphers, MACs and methods of compression. */
static struct tp_bytes hassh_string(struct ssh_message *message)
{
	struct tp_cursor cursor = {.rest = tp_bytes_after(message->offer, COOKIE_BYTES)};
	struct tp_bytes lists[TP_DIRECTIONS];
	struct tp_writer writer;

	if (!message->offer.data ||
	    !tp_draft_start_writing(&message->draft, cursor.rest.size, &writer))
		return TP_ABSENT;
	tp_write(&writer, tp_cursor_counted(&cursor, LENGTH_BYTES));
	tp_cursor_counted(&cursor, LENGTH_BYTES); /* The host keys. */
	for (unsigned pair = 0; pair < 3; pair++) {
		lists[TP_TO_SERVER] = tp_cursor_counted(&cursor, LENGTH_BYTES);
		lists[TP_TO_CLIENT] = tp_cursor_counted(&cursor, LENGTH_BYTES);
		if (cursor.has_failed)
			return TP_ABSENT;
		tp_write_byte(&writer, ';');
		tp_write(&writer, lists[message->draft.message.direction]);
	}
	return tp_written(&writer);
}

static struct tp_bytes derive(struct tp_draft *draft, enum tp_field_name field)
{
	if (field == TP_FIELD_HASSH_STRING)
		return hassh_string((struct ssh_message *)draft);
	if (field == TP_FIELD_HASSH_HASH)
		return tp_md5_text(draft, tp_draft_value(draft, TP_FIELD_HASSH_STRING));
	return TP_ABSENT;
}

static const struct tp_draft_kind ssh_kind = {
	.protocol = TP_PROTOCOL_SSH,
	.fields = TP_FIELD_RANGE(TP_FIELD_SSH_VERSION, TP_FIELD_HASSH_HASH),
	.size = sizeof(struct ssh_message),
	.usual_room = 64,
	.derive = derive,
};

static void end_message(struct side *side, struct tp_reading *reading)
{
	tp_draft_end((struct tp_draft *)side->message);
	side->message = NULL;
	tp_buffer_clear(&side->earlier, reading->budget);
}

static void take_banner(struct side *side, struct tp_reading *reading, struct tp_bytes line)
{
	side->message = tp_draft_create(&ssh_kind, reading);
	if (!side->message)
		return;

	struct tp_draft *draft = &side->message->draft;
	struct tp_bytes rest = tp_draft_copy(draft, tp_bytes_after(line, BANNER_MARK.size));

	tp_draft_set(draft, TP_FIELD_SSH_VERSION, tp_text_take_until(&rest, '-'));
	if (rest.size > 0)
		tp_draft_set(draft, TP_FIELD_SSH_SOFTWARE, tp_text_take_until(&rest, ' '));
	tp_draft_settle(draft, BANNER_FIELDS);
}

/* Other lines may come before the banner. These steps return what they have not used. */
static struct tp_bytes read_line(struct side *side, struct tp_reading *reading,
				 struct tp_bytes bytes)
{
	size_t size = tp_text_span(bytes, tp_text_is_in_line);
	size_t room = TP_MAX_SSH_BANNER_BYTES - side->earlier.size;
	bool is_last = size < bytes.size || size >= room;
	struct tp_bytes line, part = tp_bytes_first(tp_bytes_first(bytes, size), room);

	if (side->phase == IN_LINE &&
	    (!tp_reading_gather(reading, &side->earlier, part, is_last, &line) || is_last)) {
		if (tp_text_starts_with(line, BANNER_MARK)) {
			take_banner(side, reading, line);
			side->phase = IN_LONG_BANNER;
		}
		tp_buffer_clear(&side->earlier, reading->budget);
		if (side->phase == IN_LINE)
			return tp_bytes_after(bytes, part.size + (part.size < room));
	}
	if (side->phase == IN_LONG_BANNER && size < bytes.size)
		side->phase = bytes.data[size] == '\r' ? AFTER_RETURN : IN_PACKETS;
	return tp_bytes_after(bytes, size + 1);
}

static void stop(struct side *sides, struct tp_reading *reading, bool is_sealed)
{
	const struct side *other = &sides[tp_opposite(reading->direction)];

	end_message(&sides[reading->direction], reading);
	sides[reading->direction].phase = is_sealed ? SEALED : LOST;
	if (is_sealed && other->phase == SEALED)
		tp_reading_encrypt(reading);
	else if (other->phase >= LOST)
		reading->status.is_spent = true;
}

static void start_packet(struct side *sides, struct tp_reading *reading)
{
	struct side *side = &sides[reading->direction];
	size_t size = LENGTH_BYTES + tp_big_endian(side->framer.header, LENGTH_BYTES);
	uint8_t type = side->framer.header[HEADER_BYTES - 1];

	if (size < HEADER_BYTES || size > LONGEST_PACKET) {
		stop(sides, reading, false);
		return;
	}
	side->framer.remaining = size - HEADER_BYTES;
	if (type == NEWKEYS) {
		stop(sides, reading, true);
	} else if (type == KEXINIT && size > TP_MAX_SSH_OFFER_BYTES) {
		tp_reading_overflow(reading);
		end_message(side, reading);
	}
}

static struct tp_bytes read_packet(struct side *sides, struct tp_reading *reading,
				   struct tp_bytes bytes)
{
	struct side *side = &sides[reading->direction];
	struct tp_framer *framer = &side->framer;

	if (framer->header_size < HEADER_BYTES) {
		if (!tp_framer_take_header(framer, HEADER_BYTES, &bytes))
			return bytes;
		start_packet(sides, reading);
	}

	struct tp_bytes offer, part = tp_framer_take_body(framer, &bytes);
	bool is_last = framer->remaining == 0;

	if (side->message && framer->header[HEADER_BYTES - 1] == KEXINIT &&
	    (!tp_reading_gather(reading, &side->earlier, part, is_last, &offer) || is_last)) {
		side->message->offer = offer;
		end_message(side, reading);
	}
	return bytes;
}

static struct tp_bytes read_ssh(void *state, struct tp_reading *reading, struct tp_bytes bytes)
{
	struct side *side = (struct side *)state + reading->direction;

	while (bytes.size > 0 && side->phase < LOST) {
		if (side->phase == IN_PACKETS) {
			bytes = read_packet(state, reading, bytes);
		} else if (side->phase == AFTER_RETURN) {
			bytes = tp_bytes_after(bytes, bytes.data[0] == '\n');
			side->phase = IN_PACKETS;
		} else {
			bytes = read_line(side, reading, bytes);
		}
	}
	reading->status.is_between_messages[reading->direction] =
		side->phase >= LOST || (side->earlier.size == 0 && side->framer.header_size == 0);
	return TP_ABSENT;
}

static void close_ssh(void *state, struct tp_reading *reading)
{
	end_message((struct side *)state + reading->direction, reading);
}

static void skip_ssh(void *state, struct tp_reading *reading, size_t count)
{
	struct side *side = (struct side *)state + reading->direction;

	close_ssh(state, reading);
	if (side->phase < LOST && !tp_framer_skip(&side->framer, count))
		stop(state, reading, false);
}

static void clear_ssh(void *state, struct tp_budget *budget)
{
	struct side *sides = state;

	for (enum tp_direction direction = 0; direction < TP_DIRECTIONS; direction++) {
		tp_draft_destroy((struct tp_draft *)sides[direction].message);
		tp_buffer_clear(&sides[direction].earlier, budget);
	}
}

const struct tp_reader tp_ssh_reader = {
	.state_size = TP_DIRECTIONS * sizeof(struct side),
	.read = read_ssh,
	.skip = skip_ssh,
	.close = close_ssh,
	.clear = clear_ssh,
};
