/* A ring of frames of any size, copied between a slow core and the taps' thread. So the host holds
 * none of the ports' buffers, however slow it is.
 *
 * Ownership: one thread reserves and adds, and one other peeks and removes. It starts zeroed. */
#pragma once

#include <stdint.h>

enum {
	TP_FRAMES_BYTES = 1 << 20
};

struct tp_tap_frame {
	uint32_t size;
	uint32_t tag; /* Of the interface, in case a commit gives its identifier to another. */
	uint16_t interface;
	_Alignas(16) uint8_t bytes[];
};

struct tp_frames {
	_Alignas(64) uint64_t added; /* These count bytes, and never wrap. */
	_Alignas(64) uint64_t removed;
	_Alignas(64) uint8_t room[TP_FRAMES_BYTES];
};

/* Room for a frame of up to `size` bytes, or NULL. Nobody sees it until it is filled and added. */
struct tp_tap_frame *tp_frames_reserve(struct tp_frames *frames, uint32_t size);
void tp_frames_add(struct tp_frames *frames, const struct tp_tap_frame *frame);

/* The oldest, or NULL. */
const struct tp_tap_frame *tp_frames_peek(struct tp_frames *frames);
void tp_frames_remove(struct tp_frames *frames, const struct tp_tap_frame *frame);
