/* One Ethernet frame, as capture.read or drops.recent gives it. */
#pragma once

#include <jansson.h>
#include <stdint.h>

enum tp_frame_direction {
	TP_FRAME_UNKNOWN,
	TP_FRAME_IN,
	TP_FRAME_OUT,
};

/* It owns `bytes`, and borrows its strings from the JSON. */
struct tp_frame {
	uint64_t unix_us;
	const char *interface; /* NULL if it belongs to none. */
	enum tp_frame_direction direction;
	const char *reason, *policy; /* Why it was dropped. Each may be NULL. */
	uint32_t length, size; /* On the wire, and of `bytes`. */
	uint8_t *bytes;
};

/* Keeps at most `snap_length` bytes. */
struct tp_frame tp_frame_from_json(const json_t *packet, size_t snap_length);
void tp_frame_clear(struct tp_frame *frame);

/* Such as "dropped: policy-deny, policy web", or NULL. The caller frees it. */
char *tp_frame_remark(const struct tp_frame *frame);
