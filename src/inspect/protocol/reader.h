/* What a conversation asks of the reader of one protocol, and what it lends to it. */
#pragma once

#include "inspect/protocol/conversation.h"

struct tp_reading {
	struct tp_conversation_status status;
	struct tp_budget *budget;
	bool is_stream;
	/* These two are of the call in progress. */
	enum tp_direction direction;
	const struct tp_listener *listener;
	/* A reader sets it when both ends go on in another protocol. */
	bool is_handed_over;
	/* What each end has said in a protocol that is not yet known. */
	struct tp_buffer openings[TP_DIRECTIONS];
};

/* Its state starts zeroed. It keeps the reading's status up to date. */
struct tp_reader {
	size_t state_size;
	/* Returns what it has left unread because it has handed over. */
	struct tp_bytes (*read)(void *state, struct tp_reading *reading, struct tp_bytes bytes);
	void (*skip)(void *state, struct tp_reading *reading, size_t count);
	void (*close)(void *state, struct tp_reading *reading);
	/* Frees what the state holds, and tells no listener. */
	void (*clear)(void *state, struct tp_budget *budget);
};

extern const struct tp_reader tp_http_reader, tp_dns_reader, tp_tls_reader, tp_ssh_reader,
	tp_quic_reader, tp_starttls_reader;

static inline enum tp_direction tp_opposite(enum tp_direction direction)
{
	return direction == TP_TO_SERVER ? TP_TO_CLIENT : TP_TO_SERVER;
}

static inline void tp_reading_overflow(struct tp_reading *reading)
{
	reading->status.has_overflowed = true;
}

static inline void tp_reading_encrypt(struct tp_reading *reading)
{
	reading->status.is_encrypted = reading->status.is_spent = true;
}

/* NULL means that the budget is spent, which counts as an overflow. */
void *tp_reading_allocate_zeroed(struct tp_reading *reading, size_t size);
/* False likewise. */
bool tp_reading_append(struct tp_reading *reading, struct tp_buffer *buffer, struct tp_bytes bytes);

/* Adds a part to those in `earlier`. Given the last, it sets `whole`, without a copy if that was
 * the only one; the caller then clears the buffer. False is an overflow. */
bool tp_reading_gather(struct tp_reading *reading, struct tp_buffer *earlier, struct tp_bytes part,
		       bool is_last, struct tp_bytes *whole);

/* Cuts a stream into frames: a short header of one size, then as many bytes as that announces. */
struct tp_framer {
	uint32_t remaining; /* Of the frame's body. The caller sets it from the header. */
	uint8_t header_size; /* So far. */
	uint8_t header[7];
};

/* Takes bytes for a header of `size`. True means that they have completed it. */
bool tp_framer_take_header(struct tp_framer *framer, size_t size, struct tp_bytes *bytes);
/* Takes bytes of the body. After the last, `remaining` is 0 and the next header is awaited. */
struct tp_bytes tp_framer_take_body(struct tp_framer *framer, struct tp_bytes *bytes);
/* False means that the gap reaches beyond the body, so that no further frame can be found. */
bool tp_framer_skip(struct tp_framer *framer, size_t count);
