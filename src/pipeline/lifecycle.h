/* Opens and ends sessions: the one place that knows everything a session holds on to. */
#pragma once

#include "pipeline/decide.h"
#include "pipeline/slow.h"

/* For a permitted flow. */
enum tp_drop tp_session_open(struct tp_slow *core, const struct tp_packet *first, uint64_t hash,
			     const struct tp_decision *decision, tp_session_id *id);
void tp_session_end(struct tp_slow *core, tp_session_id id, enum tp_end_reason reason);
