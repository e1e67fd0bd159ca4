/* The list of inspectors, and what a configuration needs of them. */
#include "base/heap.h"
#include "pipeline/inspection/inspection.h"
#include "pipeline/inspection/work.h"

#include <stdlib.h>

const struct tp_inspector *const tp_inspectors[TP_INSPECTORS] = {
	[TP_INSPECTOR_APPLICATION] = &tp_application_inspector,
	[TP_INSPECTOR_FILTER] = &tp_filter_inspector,
	[TP_INSPECTOR_IPS] = &tp_ips_inspector,
	[TP_INSPECTOR_GATEWAY] = &tp_gateway_inspector,
};

tp_inspector_set tp_listeners_among(tp_inspector_set inspectors)
{
	tp_inspector_set listeners = 0;

	for (unsigned i = 0; i < TP_INSPECTORS; i++)
		listeners |= (tp_inspectors[i]->settled != NULL) << i;
	return inspectors & listeners;
}

tp_inspector_set tp_readers_among(tp_inspector_set inspectors)
{
	tp_inspector_set readers = 0;

	for (unsigned i = 0; i < TP_INSPECTORS; i++)
		readers |= (tp_inspectors[i]->read || tp_inspectors[i]->settled) << i;
	return inspectors & readers;
}

bool tp_inspection_prepare(struct tp_pipeline *pipeline, struct tp_snapshot *snapshot,
			   struct tp_error *error)
{
	/* The system backs only the pages of it that are used. */
	if (!pipeline->inspection.sessions)
		pipeline->inspection.sessions =
			tp_allocate(pipeline->table.capacity + 1, sizeof(struct tp_inspection));
	for (unsigned i = 0; i < TP_INSPECTORS; i++) {
		const struct tp_inspector *inspector = tp_inspectors[i];

		if (!inspector->is_used(snapshot->config))
			continue;
		snapshot->inspectors |= 1 << i;
		if (inspector->prepare && !inspector->prepare(pipeline, snapshot, error))
			return false;
	}
	return true;
}

void tp_inspection_clear(struct tp_pipeline *pipeline)
{
	const struct tp_table *table = &pipeline->table;

	for (tp_session_id id = 1; pipeline->inspection.sessions && id <= table->capacity; id++)
		if (table->sessions[id].is_inspected)
			tp_inspection_end(pipeline->slow[table->wings[tp_wing_of(id, TP_TO_SERVER)]
								 .slow_core],
					  id);
	for (unsigned i = 0; i < TP_INSPECTORS; i++)
		if (tp_inspectors[i]->clear)
			tp_inspectors[i]->clear(pipeline);
	free(pipeline->inspection.sessions);
}
