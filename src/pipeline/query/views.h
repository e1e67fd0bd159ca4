/* The JSON that several answers share. */
#pragma once

#include "pipeline/pipeline.h"

#include <jansson.h>

/* NULL for a protocol that is known by its number. */
const char *tp_transport_name(uint8_t protocol);
json_t *tp_protocol_view(uint8_t protocol);
json_t *tp_endpoints_view(const struct tp_endpoints *ends);
json_t *tp_traffic_view(struct tp_traffic traffic);
json_t *tp_count_view(uint64_t count);
/* RFC 3339, of a time on the cores' clock. Null for 0. */
json_t *tp_time_view(const struct tp_pipeline *pipeline, uint64_t clock_ms);
json_t *tp_hex_view(const uint8_t *bytes, size_t size);
/* The interface that a frame on this running port belongs to, or NULL. */
const struct tp_interface *tp_frame_interface(const struct tp_snapshot *snapshot, unsigned port,
					      const uint8_t *frame, size_t size);
const char *tp_action_name(enum tp_action action);
