/* Finds a flow's policy where some policies name applications. Like tp_decide, it changes nothing
 * but the decision. */
#pragma once

#include "config/application/catalog.h"
#include "pipeline/decide.h"

/* Returns the policy's index, as tp_classify does, and fills in the decision's `unsettled`. The
 * application is that of its precedent, if it has one. */
size_t tp_policy_by_application(const struct tp_snapshot *snapshot, const struct tp_query *query,
				struct tp_decision *decision);

/* The index of the first policy that matches and names no application. */
size_t tp_policy_for_any_application(const struct tp_snapshot *snapshot,
				     const struct tp_query *query);

/* As policies see them: after destination NAT, and before source NAT. */
struct tp_endpoints tp_decision_policy_ends(const struct tp_decision *decision);

/* Gives a flow that awaits its application the policy and the verdict that this one would bring.
 * Any other decision stays as it is. */
void tp_decision_suppose(const struct tp_snapshot *snapshot, tp_application_id application,
			 struct tp_decision *decision);

/* The policies that a flow which awaits its application may come under, in words from the heap. */
char *tp_decision_prospects(const struct tp_snapshot *snapshot, const struct tp_decision *decision);
