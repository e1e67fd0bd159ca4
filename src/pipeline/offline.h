/* A pipeline without ports, links or threads, for replay and explain. Start it zeroed. */
#pragma once

#include "pipeline/pipeline.h"

struct tp_offline {
	struct tp_config *config;
	char *folder; /* The configuration's. Relative paths start there, for want of a state
			 folder. */
	const char *cache_folder; /* May be set before it starts. */
	struct tp_pipeline *pipeline;
	struct tp_core_counters counters;
};

bool tp_offline_load(struct tp_offline *offline, const char *config_path, struct tp_error *error);
/* Starts DPDK, so a process can do this once. */
bool tp_offline_start(struct tp_offline *offline, struct tp_outlets outlets, bool ignore_checksums,
		      struct tp_error *error);
void tp_offline_clear(struct tp_offline *offline);
