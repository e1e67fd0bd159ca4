/* Sessions that wait in the state folder for the next start. No core may run during these calls. */
#pragma once

#include "pipeline/pipeline.h"

bool tp_sessions_save(const struct tp_pipeline *pipeline, const char *state_dir, uint64_t now_ms,
		      struct tp_error *error);

struct tp_restored {
	uint64_t sessions, refused;
};

/* The file is good for one start, so it is removed. A missing one is no failure. What lies before
 * any damage is restored. */
bool tp_sessions_restore(struct tp_pipeline *pipeline, const char *state_dir, uint64_t now_ms,
			 struct tp_restored *restored, struct tp_error *error);
