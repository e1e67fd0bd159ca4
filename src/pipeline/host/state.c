#include "pipeline/host/state.h"

#include "pipeline/pipeline.h"

#include <sys/mman.h>

static size_t size_for(const struct tp_pipeline *pipeline)
{
	return sizeof(struct tp_host_state) +
	       pipeline->slow_count * sizeof(struct tp_host_queue[TP_HOST_CLASSES]);
}

/* It is populated, so that no core waits for a page. */
bool tp_host_state_prepare(struct tp_pipeline *pipeline)
{
	if (pipeline->host)
		return true;

	struct tp_host_state *state = mmap(NULL, size_for(pipeline), PROT_READ | PROT_WRITE,
					   MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);

	if (state == MAP_FAILED)
		return false;
	state->flows.secret = pipeline->table.secret;
	state->core_count = pipeline->slow_count;
	tp_publish(pipeline->host, state);
	return true;
}

void tp_host_state_clear(struct tp_pipeline *pipeline)
{
	if (pipeline->host)
		munmap(pipeline->host, size_for(pipeline));
	pipeline->host = NULL;
}
