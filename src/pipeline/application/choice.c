#include "pipeline/application/choice.h"

#include "base/heap.h"
#include "pipeline/query/views.h"

#include <stdlib.h>

enum {
	UNKNOWN = 0, /* The number of that application. */
	NAMED_PROSPECTS = 8,
};

/* For one flow, the first policy that matches it as each application. A flow with a carrier gets
 * the earlier of two of these, so there is no other outcome. */
struct outcomes {
	const struct tp_classifier_rule *rules;
	uint32_t *policies; /* By the application's number. */
};

static bool fits(const struct tp_classifier_rule *rule, const void *context)
{
	const tp_application_id *application = context;

	return !rule->match->applications ||
	       (*application != TP_APPLICATION_PENDING &&
		tp_application_is_among(*application, rule->match->applications));
}

/* While the application is pending, that is the first policy that names none. */
static size_t policy_for(const struct tp_classifier *policies, const struct tp_query *query,
			 tp_application_id application)
{
	return tp_classify_among(policies, query,
				 (struct tp_rule_filter){policies->rule_count, fits, &application});
}

/* It accepts no rule, and so is shown every one that matches, in any order. */
static bool note_outcomes(const struct tp_classifier_rule *rule, const void *context)
{
	const struct outcomes *outcomes = context;
	const struct tp_range_set *numbers = rule->match->applications;
	uint32_t index = (uint32_t)(rule - outcomes->rules);

	for (size_t i = 0; i < numbers->count; i++)
		for (size_t number = (size_t)numbers->ranges[i].first;
		     number <= numbers->ranges[i].last; number++)
			outcomes->policies[number] = RTE_MIN(outcomes->policies[number], index);
	return false;
}

static void find_outcomes(const struct tp_classifier *policies, const struct tp_query *query,
			  uint32_t out[TP_MAX_APPLICATIONS])
{
	size_t otherwise = policy_for(policies, query, TP_APPLICATION_PENDING);
	struct outcomes outcomes = {policies->rules, out};

	out[UNKNOWN] = (uint32_t)otherwise;
	for (unsigned number = UNKNOWN + 1; number < tp_application_count; number++)
		out[number] = (uint32_t)otherwise;
	tp_classify_among(policies, query,
			  (struct tp_rule_filter){otherwise, note_outcomes, &outcomes});
}

/* Its depth has no limit, because identification has one. */
static const struct tp_policy_ips *stricter(const struct tp_policy_ips *so_far,
					    const struct tp_policy_ips *other)
{
	static const struct tp_policy_ips choices[2][2] = {
		{{TP_IPS_ALERT, TP_UNLIMITED_DEPTH, false},
		 {TP_IPS_ALERT, TP_UNLIMITED_DEPTH, true}},
		{{TP_IPS_BLOCK, TP_UNLIMITED_DEPTH, false},
		 {TP_IPS_BLOCK, TP_UNLIMITED_DEPTH, true}},
	};

	if (other->mode == TP_IPS_OFF)
		return so_far;
	so_far = so_far ?: other;
	return &choices[so_far->mode == TP_IPS_BLOCK || other->mode == TP_IPS_BLOCK]
		       [so_far->fails_closed || other->fails_closed];
}

/* A flow waits under the policy that it would keep if it stayed unknown, or else under the first
 * that could permit it. If none could, it is refused at once as an unknown one. */
static size_t policy_meanwhile(const struct tp_snapshot *snapshot, const uint32_t *outcomes,
			       struct tp_decision *decision)
{
	uint32_t permitting = UINT32_MAX, filtering = UINT32_MAX;

	decision->unsettled.ips = NULL;
	for (unsigned number = 0; number < tp_application_count; number++) {
		uint32_t index = outcomes[number];

		if (number > 0 && index == outcomes[number - 1])
			continue;

		const struct tp_policy_config *policy = tp_snapshot_policy(snapshot, index);

		if (policy->action != TP_ACTION_PERMIT)
			continue;
		permitting = RTE_MIN(permitting, index);
		if (policy->filter)
			filtering = RTE_MIN(filtering, index);
		decision->unsettled.ips = stricter(decision->unsettled.ips, &policy->ips);
	}
	if (permitting == UINT32_MAX)
		return outcomes[UNKNOWN];
	decision->unsettled.awaits_application = true;
	decision->unsettled.filter = tp_snapshot_policy(snapshot, filtering)->filter;
	return tp_snapshot_policy(snapshot, outcomes[UNKNOWN])->action == TP_ACTION_PERMIT
		       ? outcomes[UNKNOWN]
		       : permitting;
}

TP_RARE size_t tp_policy_by_application(const struct tp_snapshot *snapshot,
					const struct tp_query *query, struct tp_decision *decision)
{
	const struct tp_classifier *policies = &snapshot->policies;
	uint32_t outcomes[TP_MAX_APPLICATIONS];

	if (decision->precedent && decision->precedent->application != TP_APPLICATION_PENDING)
		return policy_for(policies, query, decision->precedent->application);

	size_t first = tp_classify(policies, query);

	if (!tp_snapshot_policy(snapshot, first)->rule.match.applications)
		return first;
	find_outcomes(policies, query, outcomes);
	return policy_meanwhile(snapshot, outcomes, decision);
}

struct tp_endpoints tp_decision_policy_ends(const struct tp_decision *decision)
{
	struct tp_endpoints ends = decision->translation.endpoints;

	ends.source = decision->original.source;
	ends.source_port = decision->original.source_port;
	return ends;
}

/* As the policies were asked. It borrows `ends`. */
static struct tp_query query_of(const struct tp_snapshot *snapshot,
				const struct tp_decision *decision, struct tp_endpoints *ends)
{
	*ends = tp_decision_policy_ends(decision);
	return (struct tp_query){ends, decision->protocol, decision->ingress->config->zone,
				 decision->egress->config->zone, &snapshot->lists};
}

void tp_decision_suppose(const struct tp_snapshot *snapshot, tp_application_id application,
			 struct tp_decision *decision)
{
	if (!decision->unsettled.awaits_application)
		return;

	struct tp_endpoints ends;
	struct tp_query query = query_of(snapshot, decision, &ends);

	decision->unsettled.awaits_application = false;
	decision->policy_index = (uint32_t)policy_for(&snapshot->policies, &query, application);
	decision->policy = tp_snapshot_policy(snapshot, decision->policy_index);
	if (decision->policy->action != TP_ACTION_PERMIT)
		decision->verdict = decision->policy->action == TP_ACTION_DENY
					    ? TP_DROP_POLICY_DENY
					    : TP_DROP_POLICY_REJECT;
}

/* The earliest outcome from `least` on, or UINT32_MAX. */
static uint32_t next_outcome(const uint32_t *outcomes, uint32_t least)
{
	uint32_t next = UINT32_MAX;

	for (unsigned number = 0; number < tp_application_count; number++)
		if (outcomes[number] >= least)
			next = RTE_MIN(next, outcomes[number]);
	return next;
}

char *tp_decision_prospects(const struct tp_snapshot *snapshot, const struct tp_decision *decision)
{
	struct tp_endpoints ends;
	struct tp_query query = query_of(snapshot, decision, &ends);
	uint32_t outcomes[TP_MAX_APPLICATIONS];
	char *text = NULL;

	find_outcomes(&snapshot->policies, &query, outcomes);
	for (uint32_t index = next_outcome(outcomes, 0), count = 1; index != UINT32_MAX; count++) {
		const struct tp_policy_config *policy = tp_snapshot_policy(snapshot, index);
		char *before = text;

		index = next_outcome(outcomes, index + 1);

		bool is_last = index == UINT32_MAX;

		if (count > NAMED_PROSPECTS && !is_last)
			continue;
		text = tp_format("%s%s%s (%s)", before ?: "",
				 !before                       ? ""
				 : !is_last                    ? ", "
				 : count > NAMED_PROSPECTS + 1 ? ", others or "
							       : " or ",
				 policy->rule.name, tp_action_name(policy->action));
		free(before);
	}
	return text;
}
