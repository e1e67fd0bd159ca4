#include "pipeline/application/choice.h"

size_t tp_policy_by_application(const struct tp_snapshot *snapshot, const struct tp_query *query,
				struct tp_decision *decision)
{
	(void)decision;
	return tp_classify(&snapshot->policies, query);
}
