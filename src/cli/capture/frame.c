#include "cli/capture/frame.h"

#include "base/heap.h"
#include "cli/query.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

static unsigned digit_value(char digit)
{
	return digit <= '9' ? digit - '0' : digit - 'a' + 10;
}

/* The recorder's times are text, such as 2000-01-01T00:00:00.123Z. */
static uint64_t time_of(const json_t *packet)
{
	struct tm parts = {0};
	const char *rest = strptime(tp_text_at(packet, "time"), "%FT%T.", &parts);

	if (!rest)
		return tp_number_at(packet, "time-us");
	return (timegm(&parts) * 1000 + strtol(rest, NULL, 10)) * 1000;
}

struct tp_frame tp_frame_from_json(const json_t *packet, size_t snap_length)
{
	const char *hex = tp_text_at(packet, "data"), *direction = tp_text_at(packet, "direction");
	size_t size = strlen(hex) / 2;
	struct tp_frame frame = {
		.unix_us = time_of(packet),
		.interface = json_string_value(json_object_get(packet, "interface")),
		.direction = strcmp(direction, "in") == 0    ? TP_FRAME_IN
			     : strcmp(direction, "out") == 0 ? TP_FRAME_OUT
							     : TP_FRAME_UNKNOWN,
		.reason = json_string_value(json_object_get(packet, "reason")),
		.policy = json_string_value(json_object_get(packet, "policy")),
		.length = (uint32_t)tp_number_at(packet, "length"),
		.size = (uint32_t)(size < snap_length ? size : snap_length),
		.bytes = tp_allocate(size + 1, 1),
	};

	for (size_t i = 0; i < frame.size; i++)
		frame.bytes[i] = digit_value(hex[2 * i]) << 4 | digit_value(hex[2 * i + 1]);
	return frame;
}

void tp_frame_clear(struct tp_frame *frame)
{
	free(frame->bytes);
}

char *tp_frame_remark(const struct tp_frame *frame)
{
	if (!frame->reason)
		return NULL;
	return frame->policy ? tp_format("dropped: %s, policy %s", frame->reason, frame->policy)
			     : tp_format("dropped: %s", frame->reason);
}
