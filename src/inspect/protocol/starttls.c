/* Follows FTP and SMTP just far enough to see both ends agree on TLS. */
#include "base/heap.h"
#include "inspect/protocol/reader.h"
#include "inspect/protocol/text.h"

enum meaning {
	ASKS_FOR_TLS,
	AGREES,
	REFUSES,
	STAYS_PLAIN, /* The session has come too far for TLS to be of use. */
};

struct line {
	uint8_t start[8];
	uint8_t size;
};

struct starttls {
	struct line lines[TP_DIRECTIONS];
	bool is_asked;
};

static const struct {
	enum tp_protocol protocol;
	enum tp_direction direction;
	struct tp_bytes start;
	enum meaning meaning;
} sayings[] = {
	{TP_PROTOCOL_FTP, TP_TO_SERVER, TP_WORD("AUTH TLS"), ASKS_FOR_TLS},
	{TP_PROTOCOL_FTP, TP_TO_SERVER, TP_WORD("AUTH SSL"), ASKS_FOR_TLS},
	{TP_PROTOCOL_FTP, TP_TO_CLIENT, TP_WORD("234 "), AGREES},
	{TP_PROTOCOL_FTP, TP_TO_CLIENT, TP_WORD("230 "), STAYS_PLAIN},
	{TP_PROTOCOL_SMTP, TP_TO_SERVER, TP_WORD("STARTTLS"), ASKS_FOR_TLS},
	{TP_PROTOCOL_SMTP, TP_TO_CLIENT, TP_WORD("220 "), AGREES},
	{TP_PROTOCOL_SMTP, TP_TO_CLIENT, TP_WORD("454 "), REFUSES},
	{TP_PROTOCOL_SMTP, TP_TO_CLIENT, TP_WORD("354 "), STAYS_PLAIN},
};

static void hear(struct starttls *starttls, struct tp_reading *reading, enum meaning meaning)
{
	if (meaning == AGREES)
		reading->is_handed_over = starttls->is_asked;
	else if (meaning == STAYS_PLAIN)
		reading->status.is_spent = true;
	else
		starttls->is_asked = meaning == ASKS_FOR_TLS;
}

static void end_line(struct starttls *starttls, struct tp_reading *reading, struct line *line)
{
	for (size_t i = 0; i < TP_COUNT(sayings); i++)
		if (sayings[i].protocol == reading->status.protocol &&
		    sayings[i].direction == reading->direction &&
		    tp_text_starts_with((struct tp_bytes){line->start, line->size},
					sayings[i].start))
			hear(starttls, reading, sayings[i].meaning);
	line->size = 0;
}

static struct tp_bytes read_lines(void *state, struct tp_reading *reading, struct tp_bytes bytes)
{
	struct starttls *starttls = state;
	struct line *line = &starttls->lines[reading->direction];

	while (bytes.size > 0 && !reading->is_handed_over && !reading->status.is_spent) {
		size_t size = bytes.size;
		struct tp_bytes text = tp_text_take_until(&bytes, '\n');

		for (size_t i = 0; i < text.size && line->size < sizeof(line->start); i++)
			line->start[line->size++] = text.data[i];
		if (text.size < size)
			end_line(starttls, reading, line);
	}
	reading->status.is_between_messages[reading->direction] = line->size == 0;
	return bytes;
}

static void skip_lines(void *state, struct tp_reading *reading, size_t count)
{
	struct starttls *starttls = state;

	(void)count;
	starttls->lines[reading->direction].size = 0;
}

const struct tp_reader tp_starttls_reader = {
	.state_size = sizeof(struct starttls),
	.read = read_lines,
	.skip = skip_lines,
};
