/* A session as JSON. For the housekeeping thread. */
#pragma once

#include "pipeline/pipeline.h"

#include <jansson.h>

/* NULL if the session is not live. */
json_t *tp_session_view(struct tp_pipeline *pipeline, tp_session_id id, uint64_t now_ms);
json_t *tp_traffic_view(struct tp_traffic traffic);
