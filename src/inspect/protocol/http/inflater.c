#include "inspect/protocol/http/inflater.h"

#include "inspect/protocol/cursor.h"
#include "inspect/protocol/text.h"

#define ZLIB_CONST
#include <zlib.h>

enum {
	OUTPUT_BYTES = 16 * 1024,
	/* Deflate has no mark. If it fails within so many bytes, they were something else. */
	TRIAL_BYTES = 512,
	MARK_BYTES = 4,
	GZIP_MARK = 0x1f8b,
	GZIP_KNOWN_FLAGS = 0x1f,
	GZIP_WINDOW_BITS = 16 + MAX_WBITS,
};

struct tp_inflater {
	struct tp_reading *reading;
	uint64_t *credit;
	struct tp_sink sink;
	enum {
		AWAITING_MARK,
		INFLATING,
		PASSING,
		STOPPED,
	} phase;
	z_stream stream;
	bool is_on_trial;
	size_t first_size;
	uint8_t first[TRIAL_BYTES]; /* Of this stream. Another may follow its end. */
};

static void *allocate(void *budget, unsigned count, unsigned size)
{
	return tp_budget_allocate(budget, (size_t)count * size);
}

static void release(void *budget, void *block)
{
	tp_budget_free(budget, block);
}

struct tp_inflater *tp_inflater_create(struct tp_reading *reading, uint64_t *credit,
				       struct tp_sink sink)
{
	struct tp_inflater *inflater = tp_reading_allocate_zeroed(reading, sizeof(*inflater));

	if (!inflater)
		return NULL;
	inflater->reading = reading;
	inflater->credit = credit;
	inflater->sink = sink;
	inflater->stream =
		(z_stream){.zalloc = allocate, .zfree = release, .opaque = reading->budget};
	if (inflateInit(&inflater->stream) == Z_OK)
		return inflater;
	tp_budget_free(reading->budget, inflater);
	tp_reading_overflow(reading);
	return NULL;
}

void tp_inflater_destroy(struct tp_inflater *inflater)
{
	inflateEnd(&inflater->stream);
	tp_budget_free(inflater->reading->budget, inflater);
}

static void pass_on(struct tp_inflater *inflater, struct tp_bytes bytes)
{
	if (bytes.size > 0)
		inflater->sink.take(inflater->sink.context, bytes, false);
}

static struct tp_bytes remember(struct tp_inflater *inflater, struct tp_bytes bytes, size_t most)
{
	struct tp_writer writer = {inflater->first, inflater->first + inflater->first_size};
	struct tp_bytes part = tp_bytes_first(bytes, most - inflater->first_size);

	tp_write(&writer, part);
	inflater->first_size += part.size;
	return part;
}

static void give_up_trial(struct tp_inflater *inflater)
{
	inflater->phase = PASSING;
	pass_on(inflater, (struct tp_bytes){inflater->first, inflater->first_size});
}

/* Returns zlib's last word. */
static int run_zlib(struct tp_inflater *inflater, struct tp_bytes bytes)
{
	z_stream *stream = &inflater->stream;
	uint8_t output[OUTPUT_BYTES];
	int result;

	stream->next_in = bytes.data;
	stream->avail_in = (uInt)bytes.size;
	do {
		stream->next_out = output;
		stream->avail_out = sizeof(output);
		result = inflate(stream, Z_SYNC_FLUSH);

		struct tp_bytes made = {output, sizeof(output) - stream->avail_out};
		struct tp_bytes allowed = tp_bytes_first(made, *inflater->credit);

		*inflater->credit -= allowed.size;
		pass_on(inflater, allowed);
		if (allowed.size < made.size)
			return Z_MEM_ERROR;
	} while (result == Z_OK && stream->avail_out == 0);
	return result;
}

/* Returns how many bytes it has used. During a trial, they have been remembered. */
static size_t inflate_part(struct tp_inflater *inflater, struct tp_bytes part)
{
	int result = run_zlib(inflater, part);

	if (result == Z_STREAM_END) {
		inflater->phase = AWAITING_MARK;
		inflater->first_size = 0;
		return part.size - inflater->stream.avail_in;
	}
	if (result == Z_MEM_ERROR) {
		inflater->phase = STOPPED;
		tp_reading_overflow(inflater->reading);
	} else if (result != Z_OK && result != Z_BUF_ERROR) {
		inflater->phase = STOPPED; /* No client gets further either. */
		if (inflater->is_on_trial)
			give_up_trial(inflater);
	}
	return part.size;
}

/* Neither checksums nor unknown flags put a browser off. */
static void start_stream(struct tp_inflater *inflater)
{
	uint8_t mark[MARK_BYTES];
	unsigned start = (unsigned)tp_big_endian(inflater->first, 2);
	bool is_gzip = start == GZIP_MARK;
	bool is_zlib = (start & 0x8f00) == Z_DEFLATED << 8 && start % 31 == 0;

	memcpy(mark, inflater->first, sizeof(mark));
	if (is_gzip)
		mark[3] &= GZIP_KNOWN_FLAGS;
	inflateReset2(&inflater->stream, is_gzip   ? GZIP_WINDOW_BITS
					 : is_zlib ? MAX_WBITS
						   : -MAX_WBITS);
	inflateValidate(&inflater->stream, 0);
	inflater->is_on_trial = !is_gzip;
	inflater->phase = INFLATING;

	struct tp_bytes rest = {mark, sizeof(mark)};

	rest = tp_bytes_after(rest, inflate_part(inflater, rest));
	if (inflater->phase == AWAITING_MARK)
		remember(inflater, rest, MARK_BYTES);
}

/* Returns how many bytes it has used. */
static size_t step(struct tp_inflater *inflater, struct tp_bytes bytes)
{
	switch (inflater->phase) {
	case AWAITING_MARK:
		bytes = remember(inflater, bytes, MARK_BYTES);
		if (inflater->first_size == MARK_BYTES)
			start_stream(inflater);
		break;
	case INFLATING:
		inflater->is_on_trial &= inflater->first_size < TRIAL_BYTES;
		return inflate_part(inflater, inflater->is_on_trial
						      ? remember(inflater, bytes, TRIAL_BYTES)
						      : tp_bytes_first(bytes, UINT32_MAX));
	case PASSING:
		pass_on(inflater, bytes);
		break;
	case STOPPED:
		break;
	}
	return bytes.size;
}

static void take(void *context, struct tp_bytes bytes, bool is_last)
{
	struct tp_inflater *inflater = context;

	while (bytes.size > 0)
		bytes = tp_bytes_after(bytes, step(inflater, bytes));
	if (!is_last)
		return;
	if (inflater->phase == AWAITING_MARK ||
	    (inflater->phase == INFLATING && inflater->is_on_trial))
		give_up_trial(inflater);
	inflater->sink.take(inflater->sink.context, TP_BYTES(""), true);
}

struct tp_sink tp_inflater_sink(struct tp_inflater *inflater)
{
	return (struct tp_sink){take, inflater};
}
