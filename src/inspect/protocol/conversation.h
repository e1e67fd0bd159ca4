/* Reads what the two ends of a session say: recognises their protocol on any port, and turns their
 * bytes into messages. A message is one direction's request, response or handshake.
 *
 * Ownership: one slow core has a conversation and its budget. Nothing here knows DPDK or a clock.
 * Invariant: however a stream is cut into calls, a listener hears of the same messages with the
 * same fields and the same bodies, and of each as soon as its last byte has come. */
#pragma once

#include "inspect/budget.h"
#include "inspect/protocol/field.h"
#include "turnpike/events.h"

/* It stays valid from a listener's first call about it until `ended` returns. A direction has at
 * most one at a time. */
struct tp_message {
	enum tp_protocol protocol;
	enum tp_direction direction;
	/* The fields that will not change any more, be they present or not. A piecewise field is
	 * never among them. */
	tp_field_set settled;
};

/* One value of a settled field, counting from 0. False means that there is no such value. The bytes
 * last as long as the message. A costly field is worked out when it is first asked for. */
bool tp_message_field(struct tp_message *message, enum tp_field_name field, unsigned index,
		      struct tp_bytes *value);
bool tp_message_number(struct tp_message *message, enum tp_field_name field, int64_t *value);

struct tp_piece {
	enum tp_field_name field;
	struct tp_bytes bytes; /* Without chunks and compression. They last for the call. */
	bool is_last; /* Of this body or file. Another piece of the field then starts a new one. */
};

struct tp_listener {
	void *context;
	tp_field_set wanted_pieces; /* No work is spent on the others. */
	void (*settled)(void *context, struct tp_message *message, tp_field_set fresh);
	void (*piece)(void *context, struct tp_message *message, struct tp_piece piece);
	/* All fields have settled by now, and the last piece has come. */
	void (*ended)(void *context, struct tp_message *message);
};

struct tp_conversation_status {
	enum tp_protocol protocol; /* It changes again after STARTTLS, CONNECT or an upgrade. */
	bool is_encrypted; /* Both directions, from here on. */
	bool is_spent; /* No more messages will come. */
	/* Some message went unread, for want of memory or because it was past a limit. */
	bool has_overflowed;
	/* What has been read of a direction ends where a message does. */
	bool is_between_messages[TP_DIRECTIONS];
};

/* NULL means that the budget is spent. The port is only a hint. */
struct tp_conversation *tp_conversation_create(struct tp_budget *budget, bool is_stream,
					       uint16_t server_port);
/* It tells no listener. */
void tp_conversation_destroy(struct tp_conversation *conversation);
const struct tp_conversation_status *
tp_conversation_status(const struct tp_conversation *conversation);

/* The next bytes of a stream, or one whole datagram. */
void tp_conversation_read(struct tp_conversation *conversation, enum tp_direction direction,
			  struct tp_bytes bytes, const struct tp_listener *listener);
/* The next `count` bytes of a stream were never seen. */
void tp_conversation_skip(struct tp_conversation *conversation, enum tp_direction direction,
			  size_t count, const struct tp_listener *listener);
/* Nothing more will be read in this direction. A message in progress ends with what it has. */
void tp_conversation_close(struct tp_conversation *conversation, enum tp_direction direction,
			   const struct tp_listener *listener);
