/* Finds a flow's policy where some policies name applications. */
#pragma once

#include "pipeline/decide.h"

/* Returns the policy's index, as tp_classify does, and fills in the decision's `unsettled`. The
 * application is that of its precedent, if it has one. */
size_t tp_policy_by_application(const struct tp_snapshot *snapshot, const struct tp_query *query,
				struct tp_decision *decision);
