/* Puts one direction of a TCP connection back in order, for those who read it.
 *
 * It keeps a copy of every byte until its receiver has acknowledged it: those that came early, to
 * be read in their turn, and those that have been read, because a segment that never arrives can be
 * sent again with other bytes. It holds no packet.
 *
 * Ownership: the session's slow core. A zeroed stream starts with the first bytes that it is given.
 * Invariant: a reader gets each position once, and in order. */
#pragma once

#include "inspect/budget.h"

enum {
	TP_STREAM_EARLY_RUNS = 512, /* The most separate copies of bytes that came early. */
	TP_STREAM_RUNS = 8192, /* The most of all, which bounds the search for one. */
	TP_STREAM_CONTEXT = 1024,
};

struct tp_stream {
	struct tp_run *first, *last; /* Ascending, and none overlaps another. */
	struct tp_run *early; /* The first that has not been read, as none after it has. */
	uint64_t position; /* How many bytes have been read or skipped. */
	uint32_t next; /* The sequence number of the byte after those. */
	uint32_t acknowledged;
	uint32_t kept; /* The memory of all runs. */
	uint16_t run_count, early_count;
	bool has_begun;
};

struct tp_stream_reader {
	void *context;
	void (*read)(void *context, struct tp_bytes bytes);
	/* The receiver has bytes that never came this way. */
	void (*skip)(void *context, size_t count);
};

/* Says where the bytes start. It has no effect once any have come. */
void tp_stream_begin(struct tp_stream *stream, uint32_t sequence);
/* Whether a segment has the same bytes as all that it overlaps. */
bool tp_stream_agrees(const struct tp_stream *stream, uint32_t sequence, struct tp_bytes bytes);
bool tp_stream_is_early(const struct tp_stream *stream, uint32_t sequence);
/* Whether the position has had its turn, and no copy of it is left to compare with. */
bool tp_stream_has_forgotten(const struct tp_stream *stream, uint32_t sequence);
/* Where segments disagree, the newer wins unless the older has been read. False means that there
 * is no room to keep the bytes, though they may have been read, or that they lie beyond any window.
 */
bool tp_stream_add(struct tp_stream *stream, struct tp_budget *budget, uint32_t sequence,
		   struct tp_bytes bytes, const struct tp_stream_reader *reader);
void tp_stream_acknowledge(struct tp_stream *stream, struct tp_budget *budget,
			   uint32_t acknowledged, const struct tp_stream_reader *reader);
/* Forgets the oldest bytes that have been read, until it keeps no more than `most` and has room for
 * more runs. */
void tp_stream_trim(struct tp_stream *stream, struct tp_budget *budget, size_t most);
/* Reads what came early, whatever is missing before it. */
void tp_stream_flush(struct tp_stream *stream, const struct tp_stream_reader *reader);
void tp_stream_clear(struct tp_stream *stream, struct tp_budget *budget);

/* Copies the kept bytes of a stretch, with up to TP_STREAM_CONTEXT that adjoin it on each side, to
 * `out`, which has room for that. It stops where bytes are missing. */
struct tp_bytes tp_stream_around(const struct tp_stream *stream, uint32_t sequence, size_t size,
				 uint8_t *out);
