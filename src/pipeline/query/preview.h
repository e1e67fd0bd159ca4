/* What a prepared configuration would do, as JSON. */
#pragma once

#include "pipeline/pipeline.h"

#include <jansson.h>

/* The paths of the settings that wait for a restart. */
json_t *tp_preview_restart(const struct tp_hardware *hardware, const struct tp_config *config);
/* How many live sessions would end, why, and the first few of them. */
json_t *tp_preview_ended(struct tp_pipeline *pipeline, const struct tp_snapshot *candidate,
			 const char *viewer, uint64_t now_ms);
/* The policies and NAT rules that an earlier one covers. */
json_t *tp_preview_shadowed(const struct tp_snapshot *candidate, const char *viewer);
