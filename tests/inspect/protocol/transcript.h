/* A conversation, and a listener that writes down all that it hears. The listener also checks what
 * conversation.h promises it.
 *
 * A message is a line "message PROTOCOL" and then a line NAME=VALUE for each value, with bytes that
 * are not printable as \r, \n or \xNN. How the stream was cut leaves no trace. */
#pragma once

#include "inspect/protocol/conversation.h"
#include "unit.h"

#include <stdio.h>

/* It grows on the heap, and always ends with a NUL. A zeroed one is empty. */
struct text {
	char *data;
	size_t size, capacity;
};

struct transcript_side {
	struct tp_message *message;
	tp_field_set settled, unfinished;
	struct text values[TP_FIELDS];
	struct text messages;
	unsigned message_count;
};

struct transcript {
	struct tp_budget budget;
	struct tp_listener listener;
	struct tp_conversation *conversation; /* NULL if the budget was too small for it. */
	struct transcript_side sides[TP_DIRECTIONS];
};

struct transcript *transcript_within(size_t limit, bool is_stream, uint16_t server_port);
struct transcript *transcript_of_stream(uint16_t server_port);
struct transcript *transcript_of_datagrams(uint16_t server_port);
/* It checks that all memory has gone back to the budget. */
void transcript_free(struct transcript *transcript);

/* The reader gets a copy of the exact size, which is gone after the call. */
void say(struct transcript *transcript, enum tp_direction direction, struct tp_bytes bytes);
/* It clears the text. */
void say_text(struct transcript *transcript, enum tp_direction direction, struct text *text);
void miss(struct transcript *transcript, enum tp_direction direction, size_t count);
void hang_up(struct transcript *transcript);

#define CLIENT(transcript, literal) say(transcript, TP_TO_SERVER, TP_BYTES(literal))
#define SERVER(transcript, literal) say(transcript, TP_TO_CLIENT, TP_BYTES(literal))

const struct tp_conversation_status *status_of(const struct transcript *transcript);
/* The messages that have ended. */
const char *messages_of(const struct transcript *transcript, enum tp_direction direction);
/* How many lines are, or start with, this one. Those of an open message count too. */
unsigned count_lines(const struct transcript *transcript, enum tp_direction direction,
		     const char *line, bool is_whole);
void assert_same_transcripts(const struct transcript *one, const struct transcript *other);

/* Exactly once. */
void assert_heard(const struct transcript *transcript, enum tp_direction direction,
		  const char *line);
#define assert_unheard(transcript, direction, start) \
	assert_int_equal(count_lines(transcript, direction, start, false), 0)

void text_add(struct text *text, struct tp_bytes bytes);
void text_print(struct text *text, const char *format, ...) __attribute__((format(printf, 2, 3)));
struct tp_bytes text_bytes(const struct text *text);
void text_clear(struct text *text);
