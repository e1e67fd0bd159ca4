#include "inspect/stream.h"

#include <string.h>
#include <sys/param.h>

enum {
	LEAST_RUN = 128,
	/* Runs double up to this, so that a full window is a short list of them. */
	LARGE_RUN = 32768,
	/* TCP's largest window. Within it, the order of any two positions is beyond doubt. */
	REACH = 1 << 30,
};

struct tp_run {
	struct tp_run *next;
	uint32_t sequence, size, capacity;
	uint8_t bytes[];
};

static int64_t distance(uint32_t from, uint32_t to)
{
	return (int32_t)(to - from);
}

static uint32_t end_of(const struct tp_run *run)
{
	return run->sequence + run->size;
}

/* What a run and a stretch have in common. */
struct overlap {
	size_t in_run, in_stretch, size;
};

static struct overlap overlap_of(const struct tp_run *run, uint32_t sequence, size_t size)
{
	int64_t lead = distance(sequence, run->sequence);
	int64_t start = MAX(lead, 0), end = MIN(lead + run->size, (int64_t)size);

	return start < end ? (struct overlap){start - lead, start, end - start}
			   : (struct overlap){0};
}

/* The first run that can reach into a stretch. */
static struct tp_run *first_near(const struct tp_stream *stream, uint32_t sequence)
{
	if (!stream->last || distance(end_of(stream->last), sequence) >= 0)
		return NULL;
	return distance(stream->next, sequence) >= 0 ? stream->early : stream->first;
}

static bool starts_before(const struct tp_run *run, uint32_t sequence)
{
	return run && distance(run->sequence, sequence) > 0;
}

void tp_stream_begin(struct tp_stream *stream, uint32_t sequence)
{
	if (stream->position > 0 || stream->first)
		return;
	stream->next = stream->acknowledged = sequence;
	stream->has_begun = true;
}

bool tp_stream_agrees(const struct tp_stream *stream, uint32_t sequence, struct tp_bytes bytes)
{
	for (const struct tp_run *run = first_near(stream, sequence);
	     starts_before(run, sequence + bytes.size); run = run->next) {
		struct overlap common = overlap_of(run, sequence, bytes.size);

		if (memcmp(run->bytes + common.in_run, bytes.data + common.in_stretch,
			   common.size) != 0)
			return false;
	}
	return true;
}

bool tp_stream_is_early(const struct tp_stream *stream, uint32_t sequence)
{
	return stream->has_begun && distance(stream->next, sequence) > 0;
}

bool tp_stream_has_forgotten(const struct tp_stream *stream, uint32_t sequence)
{
	return stream->has_begun && distance(sequence, stream->next) > 0 &&
	       !starts_before(stream->first, sequence + 1);
}

static void hand_over(struct tp_stream *stream, struct tp_bytes bytes,
		      const struct tp_stream_reader *reader)
{
	stream->next += (uint32_t)bytes.size;
	stream->position += bytes.size;
	reader->read(reader->context, bytes);
}

/* Reads the early runs whose turn has come, and skips what is missing before `given_up`. */
static void catch_up(struct tp_stream *stream, uint32_t given_up,
		     const struct tp_stream_reader *reader)
{
	for (struct tp_run *run; (run = stream->early) != NULL;) {
		uint32_t missing = run->sequence - stream->next;

		if (missing > 0 && distance(run->sequence, given_up) < 0)
			return;
		if (missing > 0) {
			stream->next += missing;
			stream->position += missing;
			reader->skip(reader->context, missing);
		}
		stream->early = run->next;
		stream->early_count--;
		hand_over(stream, (struct tp_bytes){run->bytes, run->size}, reader);
	}
}

/* Keeps bytes that no run has, behind `previous`. Returns the run that ends with them, or NULL. */
static struct tp_run *keep(struct tp_stream *stream, struct tp_budget *budget,
			   struct tp_run *previous, uint32_t sequence, struct tp_bytes bytes)
{
	bool is_early = sequence != stream->next;
	bool adjoins = previous && end_of(previous) == sequence;

	if (adjoins && previous->capacity - previous->size >= bytes.size) {
		memcpy(previous->bytes + previous->size, bytes.data, bytes.size);
		previous->size += (uint32_t)bytes.size;
		return previous;
	}
	if ((is_early && stream->early_count == TP_STREAM_EARLY_RUNS) ||
	    stream->run_count == TP_STREAM_RUNS)
		return NULL;

	size_t capacity =
		MAX(bytes.size, adjoins ? MIN(2 * previous->capacity, LARGE_RUN) : LEAST_RUN);
	struct tp_run **link = previous ? &previous->next : &stream->first;
	struct tp_run *run = tp_budget_allocate(budget, sizeof(*run) + capacity);

	if (!run)
		return NULL;
	*run = (struct tp_run){*link, sequence, (uint32_t)bytes.size, (uint32_t)capacity};
	memcpy(run->bytes, bytes.data, bytes.size);
	*link = run;
	if (!run->next)
		stream->last = run;
	if (is_early && stream->early == run->next)
		stream->early = run;
	stream->early_count += is_early;
	stream->run_count++;
	stream->kept += run->capacity;
	return run;
}

static void overwrite(struct tp_stream *stream, uint32_t sequence, struct tp_bytes bytes)
{
	for (struct tp_run *run = first_near(stream, sequence);
	     starts_before(run, sequence + bytes.size); run = run->next) {
		struct overlap common = overlap_of(run, sequence, bytes.size);

		memcpy(run->bytes + common.in_run, bytes.data + common.in_stretch, common.size);
	}
}

/* The last run that starts at or before a position. */
static struct tp_run *run_up_to(const struct tp_stream *stream, uint32_t sequence)
{
	struct tp_run *found = NULL;

	if (starts_before(stream->last, sequence + 1))
		return stream->last;
	for (struct tp_run *run = starts_before(stream->early, sequence + 1) ? stream->early
									     : stream->first;
	     starts_before(run, sequence + 1); run = run->next)
		found = run;
	return found;
}

bool tp_stream_add(struct tp_stream *stream, struct tp_budget *budget, uint32_t sequence,
		   struct tp_bytes bytes, const struct tp_stream_reader *reader)
{
	if (!stream->has_begun)
		tp_stream_begin(stream, sequence);
	if (sequence - stream->next + REACH > 2U * REACH)
		return false;
	overwrite(stream, sequence, bytes);

	uint32_t end = sequence + (uint32_t)bytes.size;

	/* Each round takes one stretch that is either all kept or all new. */
	for (uint32_t at = sequence;;) {
		if (distance(at, stream->next) > 0)
			at = stream->next;
		if (distance(at, end) <= 0)
			return true;

		struct tp_run *previous = run_up_to(stream, at);
		const struct tp_run *following = previous ? previous->next : stream->first;

		if (previous && distance(at, end_of(previous)) > 0) {
			at = end_of(previous);
			continue;
		}

		struct tp_bytes fresh = tp_bytes_first(
			tp_bytes_after(bytes, at - sequence),
			starts_before(following, end) ? following->sequence - at : SIZE_MAX);
		bool is_kept = keep(stream, budget, previous, at, fresh) != NULL;

		if (at == stream->next)
			hand_over(stream, fresh, reader);
		if (!is_kept)
			return false;
		catch_up(stream, stream->acknowledged, reader);
		at += (uint32_t)fresh.size;
	}
}

static void free_first(struct tp_stream *stream, struct tp_budget *budget)
{
	struct tp_run *run = stream->first;

	stream->first = run->next;
	if (!stream->first)
		stream->last = NULL;
	stream->run_count--;
	stream->kept -= run->capacity;
	tp_budget_free(budget, run);
}

void tp_stream_acknowledge(struct tp_stream *stream, struct tp_budget *budget,
			   uint32_t acknowledged, const struct tp_stream_reader *reader)
{
	if (!stream->has_begun || distance(stream->acknowledged, acknowledged) <= 0)
		return;
	stream->acknowledged = acknowledged;
	catch_up(stream, acknowledged, reader);
	while (stream->first != stream->early && distance(end_of(stream->first), acknowledged) >= 0)
		free_first(stream, budget);
}

void tp_stream_trim(struct tp_stream *stream, struct tp_budget *budget, size_t most)
{
	while (stream->first != stream->early &&
	       (stream->kept > most || stream->run_count > TP_STREAM_RUNS / 2))
		free_first(stream, budget);
}

void tp_stream_flush(struct tp_stream *stream, const struct tp_stream_reader *reader)
{
	if (stream->early)
		catch_up(stream, stream->last->sequence, reader);
}

void tp_stream_clear(struct tp_stream *stream, struct tp_budget *budget)
{
	while (stream->first)
		free_first(stream, budget);
	*stream = (struct tp_stream){0};
}

struct tp_bytes tp_stream_around(const struct tp_stream *stream, uint32_t sequence, size_t size,
				 uint8_t *out)
{
	uint32_t from = sequence - TP_STREAM_CONTEXT;
	size_t span = size + 2 * (size_t)TP_STREAM_CONTEXT, start = 0, end = 0;

	for (const struct tp_run *run = first_near(stream, from); starts_before(run, from + span);
	     run = run->next) {
		struct overlap common = overlap_of(run, from, span);

		if (common.size == 0)
			continue;
		if (common.in_stretch != end && end > TP_STREAM_CONTEXT)
			break;
		if (common.in_stretch != end)
			start = common.in_stretch;
		memcpy(out + common.in_stretch, run->bytes + common.in_run, common.size);
		end = common.in_stretch + common.size;
	}
	return (struct tp_bytes){out + start, end - start};
}
