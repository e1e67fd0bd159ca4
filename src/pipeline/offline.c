#include "pipeline/offline.h"

#include "base/heap.h"
#include "config/load.h"
#include "pipeline/list_files.h"
#include "runtime/eal.h"
#include "runtime/objects.h"

#include <stdlib.h>

static char *folder_of(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? tp_format("%.*s", (int)(slash - path), path) : tp_format(".");
}

bool tp_offline_load(struct tp_offline *offline, const char *config_path, struct tp_error *error)
{
	struct tp_problems problems = {0};
	json_t *document = tp_config_read_file(config_path, &problems);

	offline->folder = folder_of(config_path);
	if (document)
		offline->config = tp_config_from_json(document, &problems);
	json_decref(document);
	tp_problems_log(&problems, config_path);
	tp_problems_clear(&problems);
	return offline->config || tp_fail(error, "%s is not a valid configuration", config_path);
}

bool tp_offline_start(struct tp_offline *offline, struct tp_outlets outlets, bool ignore_checksums,
		      struct tp_error *error)
{
	static const struct tp_core_plan plan = {.cores = {{.express = true, .slow = true}},
						 .count = 1,
						 .express_count = 1,
						 .slow_count = 1};
	static const struct tp_mac macs[TP_MAX_PORTS];
	unsigned count = tp_pipeline_buffer_count(&plan);
	struct tp_eal_needs eal = {
		.heap_size = tp_buffers_size(count, TP_MAX_MTU) +
			     tp_pipeline_heap_size(&plan, offline->config->dataplane.max_sessions),
	};

	if (!tp_eal_start(&eal, error))
		return false;

	/* The seed is fixed, so that a replay gives the same ports each time. */
	struct tp_pipeline_needs needs = {
		.config = offline->config,
		.plan = &plan,
		.counters = &offline->counters,
		.buffers = tp_buffers_create(count, TP_MAX_MTU),
		.port_macs = macs,
		.outlets = outlets,
		.folder = offline->folder,
		.cache_folder = offline->cache_folder,
		.ignore_links = true,
		.ignore_checksums = ignore_checksums,
	};

	if (!needs.buffers)
		return tp_fail(error, "no memory for %u packet buffers", count);
	offline->pipeline = tp_pipeline_create(&needs, error);
	if (!offline->pipeline)
		return false;

	struct tp_snapshot *snapshot = offline->pipeline->snapshot;
	struct tp_lists *lists = &snapshot->lists;

	if (snapshot->rules_failure.text[0] != '\0')
		return tp_fail(error, "%s", snapshot->rules_failure.text);
	return tp_lists_read_sources(lists, offline->folder, error) &&
	       tp_lists_read_countries(lists, offline->folder, error);
}

void tp_offline_clear(struct tp_offline *offline)
{
	tp_pipeline_destroy(offline->pipeline);
	tp_config_free(offline->config);
	free(offline->folder);
}
