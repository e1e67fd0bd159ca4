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
struct claims {
	const struct tp_classifier_rule *rules;
	uint32_t *policies; /* By the application's number. */
};

/* The policies that a flow may come under. */
struct outcomes {
	uint32_t if_unknown, count;
	uint32_t policies[TP_MAX_APPLICATIONS]; /* In their order, and each once. */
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

size_t tp_policy_for_any_application(const struct tp_snapshot *snapshot,
				     const struct tp_query *query)
{
	return policy_for(&snapshot->policies, query, TP_APPLICATION_PENDING);
}

/* It accepts no rule, and so is shown every one that matches, in any order. */
static bool note_claims(const struct tp_classifier_rule *rule, const void *context)
{
	const struct claims *claims = context;
	const struct tp_range_set *numbers = rule->match->applications;
	uint32_t index = (uint32_t)(rule - claims->rules);

	for (size_t i = 0; i < numbers->count; i++)
		for (size_t number = (size_t)numbers->ranges[i].first;
		     number <= numbers->ranges[i].last; number++)
			claims->policies[number] = RTE_MIN(claims->policies[number], index);
	return false;
}

static void add_outcome(struct outcomes *outcomes, uint32_t policy)
{
	uint32_t *policies = outcomes->policies, place = outcomes->count;

	while (place > 0 && policies[place - 1] > policy)
		place--;
	if (place > 0 && policies[place - 1] == policy)
		return;
	memmove(&policies[place + 1], &policies[place],
		(outcomes->count++ - place) * sizeof(*policies));
	policies[place] = policy;
}

static void find_outcomes(const struct tp_classifier *policies, const struct tp_query *query,
			  struct outcomes *out)
{
	uint32_t otherwise = (uint32_t)policy_for(policies, query, TP_APPLICATION_PENDING);
	uint32_t claimed[TP_MAX_APPLICATIONS];
	struct claims claims = {policies->rules, claimed};

	claimed[UNKNOWN] = otherwise;
	for (unsigned number = UNKNOWN + 1; number < tp_application_count; number++)
		claimed[number] = otherwise;
	tp_classify_among(policies, query,
			  (struct tp_rule_filter){otherwise, note_claims, &claims});
	out->if_unknown = out->policies[0] = claimed[UNKNOWN];
	out->count = 1;
	for (unsigned number = UNKNOWN + 1; number < tp_application_count; number++)
		if (claimed[number] != claimed[number - 1])
			add_outcome(out, claimed[number]);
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
static size_t policy_meanwhile(const struct tp_snapshot *snapshot, const struct outcomes *outcomes,
			       struct tp_decision *decision)
{
	size_t chosen = outcomes->if_unknown, filter_count = 0;

	decision->unsettled.ips = NULL;
	decision->unsettled.filters = (struct tp_filters){0};
	for (unsigned i = 0; i < outcomes->count; i++) {
		uint32_t index = outcomes->policies[i];
		const struct tp_policy_config *policy = tp_snapshot_policy(snapshot, index);

		if (policy->action != TP_ACTION_PERMIT)
			continue;
		if (!decision->unsettled.awaits_application || index == outcomes->if_unknown)
			chosen = index;
		decision->unsettled.awaits_application = true;
		decision->unsettled.ips = stricter(decision->unsettled.ips, &policy->ips);
		if (policy->filter && filter_count < TP_MOST_FILTERS)
			decision->unsettled.filters.each[filter_count++] = policy->filter;
	}
	return chosen;
}

TP_RARE size_t tp_policy_by_application(const struct tp_snapshot *snapshot,
					const struct tp_query *query, struct tp_decision *decision)
{
	const struct tp_classifier *policies = &snapshot->policies;
	struct outcomes outcomes;

	if (decision->precedent && decision->precedent->application != TP_APPLICATION_PENDING)
		return policy_for(policies, query, decision->precedent->application);

	size_t first = tp_classify(policies, query);

	if (!tp_snapshot_policy(snapshot, first)->rule.match.applications)
		return first;
	find_outcomes(policies, query, &outcomes);
	return policy_meanwhile(snapshot, &outcomes, decision);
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
	return tp_decision_query(snapshot, decision, ends, decision->egress->config->zone);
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

static const char *separator(unsigned place, unsigned count)
{
	if (place == 0)
		return "";
	return place + 1 < count ? ", " : place > NAMED_PROSPECTS ? ", others or " : " or ";
}

char *tp_decision_prospects(const struct tp_snapshot *snapshot, const struct tp_decision *decision)
{
	struct tp_endpoints ends;
	struct tp_query query = query_of(snapshot, decision, &ends);
	struct outcomes outcomes;
	char *text = NULL;

	find_outcomes(&snapshot->policies, &query, &outcomes);
	for (unsigned i = 0; i < outcomes.count; i++) {
		const struct tp_policy_config *policy =
			tp_snapshot_policy(snapshot, outcomes.policies[i]);
		char *before = text;

		if (i >= NAMED_PROSPECTS && i + 1 < outcomes.count)
			continue;
		text = tp_format("%s%s%s (%s)", before ?: "", separator(i, outcomes.count),
				 policy->rule.name, tp_action_name(policy->action));
		free(before);
	}
	return text;
}
