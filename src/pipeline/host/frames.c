#include "pipeline/host/frames.h"

#include "base/atomic.h"

#include <stddef.h>

/* In place of a size: the next frame did not fit before the end, and is at the start. */
static const uint32_t gap_mark = UINT32_MAX;

static uint64_t span_of(uint32_t size)
{
	const uint64_t unit = sizeof(struct tp_tap_frame);

	return unit + (size + unit - 1) / unit * unit;
}

static struct tp_tap_frame *frame_at(struct tp_frames *frames, uint64_t position)
{
	return (struct tp_tap_frame *)&frames->room[position % TP_FRAMES_BYTES];
}

static uint64_t left_after(uint64_t position)
{
	return TP_FRAMES_BYTES - position % TP_FRAMES_BYTES;
}

struct tp_tap_frame *tp_frames_reserve(struct tp_frames *frames, uint32_t size)
{
	uint64_t at = frames->added, gap = span_of(size) > left_after(at) ? left_after(at) : 0;

	if (at + gap + span_of(size) - tp_observe(frames->removed) > TP_FRAMES_BYTES)
		return NULL;
	if (gap > 0) {
		frame_at(frames, at)->size = gap_mark;
		tp_publish(frames->added, at + gap);
	}
	return frame_at(frames, at + gap);
}

void tp_frames_add(struct tp_frames *frames, const struct tp_tap_frame *frame)
{
	tp_publish(frames->added, frames->added + span_of(frame->size));
}

const struct tp_tap_frame *tp_frames_peek(struct tp_frames *frames)
{
	for (uint64_t at; (at = frames->removed) != tp_observe(frames->added);) {
		if (frame_at(frames, at)->size != gap_mark)
			return frame_at(frames, at);
		tp_publish(frames->removed, at + left_after(at));
	}
	return NULL;
}

void tp_frames_remove(struct tp_frames *frames, const struct tp_tap_frame *frame)
{
	tp_publish(frames->removed, frames->removed + span_of(frame->size));
}
