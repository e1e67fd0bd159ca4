/* Describes sessions and expectations for another process. The caller is a reader of the table.
 *
 * A session's slow core may change it meanwhile. That core then marks it as changed, so a record
 * that is torn is followed by a whole one. */
#pragma once

#include "pipeline/pipeline.h"
#include "sync/record.h"

/* Each fills all of the record but its kind. False means that there is nothing to carry on with:
 * the session is not live, has been condemned, is on a mirror, or has yet to reach its server. */
bool tp_export_session(const struct tp_pipeline *pipeline, tp_session_id id, uint64_t now_ms,
		       struct tp_record *record);
bool tp_export_expectation(const struct tp_pipeline *pipeline, tp_expectation_id id,
			   uint64_t now_ms, struct tp_record *record);

static inline void tp_export_prefetch(const struct tp_table *table, tp_session_id id)
{
	rte_prefetch0(&table->wings[tp_wing_of(id, TP_TO_SERVER)]);
	rte_prefetch0(&table->wings[tp_wing_of(id, TP_TO_CLIENT)]);
}
