#include "pipeline/query/access_story.h"

#include "base/rate.h"
#include "config/schedule.h"
#include "ipc/json_text.h"
#include "pipeline/application/choice.h"

#include <glib.h>

enum {
	MOST_MISSES = 5,
	MOST_GROUPS = 10,
};

static void tell_person(const struct tp_story *story, const struct tp_sign_in *person)
{
	g_autoptr(GString) groups = g_string_new("");

	for (size_t i = 0; i < MIN(person->groups.count, MOST_GROUPS); i++)
		g_string_append_printf(groups, "%s%s", i == 0 ? ", in " : ", ",
				       person->groups.names[i]);
	json_object_set_new(story->result, "user", json_string(person->user));
	tp_story_step(story, "user", NULL, "%s has %s%s%s", person->user,
		      tp_address_text(story->ends.source).text, groups->str,
		      person->groups.count > MOST_GROUPS ? " and more" : "");
}

static void tell_schedule(const struct tp_story *story, const struct tp_policy_config *policy,
			  bool runs)
{
	const struct tp_schedule_config *schedule = policy->rule.match.conditions->schedule;
	json_t *change = tp_json_time(tp_schedule_next_change(
		schedule, story->supposition.moment_s ?: story->pipeline->calendar_s));

	tp_story_step(story, "schedule", policy->rule.name, "%s %s%s%s", schedule->name,
		      runs ? "runs" : "does not run", json_is_string(change) ? " until " : "",
		      json_string_value(change) ?: "");
	json_decref(change);
}

static void tell_miss(const struct tp_story *story, const struct tp_policy_config *policy)
{
	const struct tp_circumstances *circumstances = &story->decision.circumstances;
	unsigned unmet = tp_conditions_unmet(policy->rule.match.conditions, circumstances,
					     story->ends.source);

	if (unmet & TP_CONDITION_USER)
		tp_story_step(story, "user", policy->rule.name, "passed over: %s",
			      tp_person_at(circumstances, story->ends.source)
				      ? "it is for others"
				      : "nobody has signed in at the source");
	if (unmet & TP_CONDITION_SCHEDULE)
		tell_schedule(story, policy, false);
	if (unmet & TP_CONDITION_DSCP)
		tp_story_step(story, "dscp", policy->rule.name,
			      "passed over: it is not for DSCP %u", circumstances->occasion.dscp);
}

static bool has_conditions_after(const struct tp_classifier_rule *rule, const void *last)
{
	return rule->match->conditions && (!last || rule > (const struct tp_classifier_rule *)last);
}

static void tell_misses(const struct tp_story *story)
{
	const struct tp_snapshot *snapshot = story->pipeline->snapshot;
	const struct tp_decision *decision = &story->decision;
	struct tp_endpoints ends = tp_decision_policy_ends(decision);
	struct tp_query query = tp_decision_query(
		snapshot, decision, &ends,
		decision->is_for_host ? TP_SELF_ZONE : decision->egress->config->zone);
	struct tp_rule_filter earlier = {decision->policy_index, has_conditions_after, NULL};

	query.circumstances = NULL;
	for (size_t told = 0, found; told < MOST_MISSES; told++) {
		found = tp_classify_among(&snapshot->policies, &query, earlier);
		if (found == earlier.end)
			return;
		earlier.context = &snapshot->policies.rules[found];
		if (!decision->is_for_host || snapshot->policies.rules[found].match->to)
			tell_miss(story, tp_snapshot_policy(snapshot, found));
	}
}

void tp_tell_conditions(const struct tp_story *story)
{
	const struct tp_policy_config *policy = story->decision.policy;
	const struct tp_sign_in *person =
		tp_person_at(&story->decision.circumstances, story->ends.source);

	if (person)
		tell_person(story, person);
	tell_misses(story);
	if (policy->rule.match.conditions && policy->rule.match.conditions->schedule)
		tell_schedule(story, policy, true);
}

static void add_rate(GString *text, const char *noun, uint64_t rate)
{
	if (rate != 0)
		g_string_append_printf(text, ", %s %s", noun, tp_rate_text(rate).text);
}

static void tell_treatment(const struct tp_story *story, enum tp_direction direction)
{
	const struct tp_policy_config *policy = story->decision.policy;
	const struct tp_treatment_config *wanted = &policy->treatments[direction];
	const char *receiver = direction == TP_TO_SERVER ? "server" : "client";
	g_autoptr(GString) rates = g_string_new("");

	add_rate(rates, "guaranteed", wanted->guaranteed);
	add_rate(rates, "maximum", wanted->maximum);
	add_rate(rates, "for each source", wanted->per_source);
	if (wanted->is_shaped)
		tp_story_step(story, "bandwidth", policy->rule.name, "to the %s: priority %u%s",
			      receiver, wanted->priority, rates->str);
	if (wanted->stamps_dscp)
		tp_story_step(story, "dscp", policy->rule.name, "to the %s: it becomes %u",
			      receiver, wanted->dscp);
}

void tp_tell_treatments(const struct tp_story *story)
{
	const struct tp_interface_config *egress = story->decision.egress->config;

	for (enum tp_direction direction = 0; direction < TP_DIRECTIONS; direction++)
		if (story->decision.policy->treatments)
			tell_treatment(story, direction);
	if (egress->bandwidth != 0)
		tp_story_step(story, "bandwidth", egress->name,
			      "it shares %s with all that leaves there",
			      tp_rate_text(egress->bandwidth).text);
}
