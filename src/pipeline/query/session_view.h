/* A session as JSON. For housekeeping, while it is a reader of the table. */
#pragma once

#include "pipeline/pipeline.h"

#include <jansson.h>

/* NULL if the session has ended. */
json_t *tp_session_view(const struct tp_pipeline *pipeline, tp_session_id id, const char *viewer,
			uint64_t now_ms);
