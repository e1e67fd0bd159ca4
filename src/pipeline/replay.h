/* Runs a capture through the pipeline, on the capture's clock and without ports. */
#pragma once

#include "base/error.h"

#include <jansson.h>

struct tp_replay_options {
	const char *config, *capture;
	const char *out, *events, *cache_folder; /* Each may be NULL. */
	bool ignore_checksums;
};

/* The totals, or NULL. */
json_t *tp_replay(const struct tp_replay_options *options, struct tp_error *error);
