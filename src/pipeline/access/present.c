#include "pipeline/access/present.h"

#include "base/heap.h"
#include "config/schedule.h"
#include "pipeline/commit.h"
#include "pipeline/gateway/arrival.h"

#include <stdlib.h>

/* Where a session's client is. One that a gateway has let in has its parent's. */
struct client {
	struct tp_address address;
	const struct tp_interface *ingress; /* It has no zone if a commit has removed it. */
};

static struct client client_of(const struct tp_pipeline *pipeline,
			       const struct tp_snapshot *snapshot, tp_session_id id)
{
	const struct tp_session *session = &pipeline->table.sessions[id];
	const struct tp_interface *interfaces =
		tp_snapshot_of_epoch(snapshot, session->epoch)->interfaces;
	struct tp_expectation flow;
	struct tp_endpoints ends;
	struct tp_tuple tuple;

	if (session->is_expected) {
		tp_arrival_read(pipeline, id, &flow);
		return (struct client){flow.parent.original.source,
				       &interfaces[flow.parent.ingress]};
	}
	tp_wing_tuple(&pipeline->table, tp_wing_of(id, TP_TO_SERVER), &tuple);
	tp_tuple_to_endpoints(&tuple, &ends);
	return (struct client){ends.source, &interfaces[session->ingress]};
}

/* Which sessions a change concerns: those of these addresses, or from these zones. */
struct search {
	struct tp_pipeline *pipeline;
	struct tp_people *addresses;
	struct tp_range_set zones;
	uint64_t *suspects; /* NULL until there is one. */
};

static bool note_suspect(tp_session_id id, void *context)
{
	struct search *search = context;
	const struct tp_pipeline *pipeline = search->pipeline;
	struct client client = client_of(pipeline, pipeline->snapshot, id);

	if (client.ingress->config && !tp_people_find(search->addresses, client.address) &&
	    !tp_range_set_contains(&search->zones, client.ingress->config->zone))
		return true;
	if (!search->suspects)
		search->suspects = tp_allocate(pipeline->table.capacity / 64 + 1, sizeof(uint64_t));
	search->suspects[id / 64] |= UINT64_C(1) << id % 64;
	return true;
}

/* Clears the search. */
static uint64_t settle(struct search *search, enum tp_end_reason reason,
		       struct tp_patience patience)
{
	uint64_t ended = 0;

	if (search->addresses || search->zones.count > 0) {
		/* After this, every session that was let in before the change can be found. */
		tp_wait_for_readers(search->pipeline, patience);
		tp_walk_sessions(search->pipeline, 0, note_suspect, search);
	}
	if (search->suspects)
		ended = tp_sweep_suspects(search->pipeline, search->suspects, reason, patience);
	tp_people_free(search->addresses);
	tp_range_set_clear(&search->zones);
	free(search->suspects);
	return ended;
}

/* Schedules */

void tp_present_prepare(struct tp_pipeline *pipeline, struct tp_snapshot *snapshot)
{
	snapshot->present = (struct tp_present){
		&pipeline->people, tp_allocate(snapshot->config->schedule_count, sizeof(bool))};
	tp_schedules_look(snapshot, pipeline->calendar_s);
}

void tp_schedules_look(struct tp_snapshot *snapshot, int64_t unix_s)
{
	for (size_t i = 0; i < snapshot->config->schedule_count; i++)
		tp_store(snapshot->present.running[i],
			 tp_schedule_runs_at(&snapshot->config->schedules[i], unix_s));
}

static void add_zones_concerned(struct tp_range_set *zones, const struct tp_snapshot *snapshot,
				const bool *ran)
{
	for (size_t i = 0; i < snapshot->config->policy_count; i++) {
		const struct tp_rule_config *rule = &snapshot->config->policies[i].rule;
		const struct tp_conditions *conditions = rule->match.conditions;

		if (!rule->disabled && conditions && conditions->schedule &&
		    !conditions->lets_finish &&
		    ran[conditions->schedule->index] !=
			    snapshot->present.running[conditions->schedule->index])
			tp_zones_add(zones, rule->match.from);
	}
	tp_range_set_normalise(zones);
}

uint64_t tp_schedules_follow(struct tp_pipeline *pipeline, int64_t unix_s,
			     struct tp_patience patience)
{
	struct tp_snapshot *snapshot = pipeline->snapshot;
	size_t size = snapshot->config->schedule_count * sizeof(bool);
	struct search search = {.pipeline = pipeline};
	bool ran[TP_MAX_SCHEDULES];

	if (unix_s == pipeline->calendar_s)
		return 0;
	pipeline->calendar_s = unix_s;
	memcpy(ran, snapshot->present.running, size);
	tp_schedules_look(snapshot, unix_s);
	if (memcmp(ran, snapshot->present.running, size) != 0)
		add_zones_concerned(&search.zones, snapshot, ran);
	return settle(&search, TP_END_SCHEDULE, patience);
}

/* People */

const struct tp_sign_in *tp_session_person(const struct tp_pipeline *pipeline,
					   const struct tp_snapshot *snapshot,
					   const struct tp_people *people, tp_session_id id)
{
	if (!people)
		return NULL;

	struct client client = client_of(pipeline, snapshot, id);

	return client.ingress->zone && tp_has_users(client.ingress)
		       ? tp_people_find(people, client.address)
		       : NULL;
}

bool tp_session_has_lost_user(const struct tp_role *role, tp_session_id id)
{
	const struct tp_pipeline *pipeline = role->pipeline;
	const struct tp_sign_in *before =
		tp_session_person(pipeline, role->snapshot, tp_observe(pipeline->departing), id);

	if (!before)
		return false;

	const struct tp_sign_in *now =
		tp_people_find(tp_observe(pipeline->people), before->address);
	const struct tp_conditions *conditions =
		tp_snapshot_policy(role->snapshot, pipeline->table.sessions[id].policy)
			->rule.match.conditions;

	return conditions && conditions->users && (!now || strcmp(now->user, before->user) != 0);
}

static bool are_alike(const struct tp_sign_in *a, const struct tp_sign_in *b)
{
	if (!b || strcmp(a->user, b->user) != 0 || a->groups.count != b->groups.count)
		return false;
	for (size_t i = 0; i < a->groups.count; i++)
		if (strcmp(a->groups.names[i], b->groups.names[i]) != 0)
			return false;
	return true;
}

static void add_unmatched(struct tp_sign_ins *changed, const struct tp_people *these,
			  const struct tp_people *others)
{
	const struct tp_sign_ins *all = tp_people_all(these);

	for (size_t i = 0; i < all->count; i++)
		if (!are_alike(&all->items[i], tp_people_find(others, all->items[i].address)))
			tp_sign_ins_append(changed, &all->items[i]);
}

/* The addresses that differ. They are most often few, and stay in cache during the walk. */
static struct tp_people *difference(const struct tp_pipeline *pipeline)
{
	struct tp_sign_ins changed = {0};

	add_unmatched(&changed, pipeline->people, pipeline->departing);
	add_unmatched(&changed, pipeline->departing, pipeline->people);

	struct tp_people *people = tp_people_create(&changed, INT64_MIN, &pipeline->table.secret);

	tp_sign_ins_clear(&changed);
	return people;
}

uint64_t tp_people_change(struct tp_pipeline *pipeline, struct tp_people *people,
			  struct tp_patience patience)
{
	struct tp_people *before = pipeline->people;

	tp_publish(pipeline->departing, before);
	tp_publish(pipeline->people, people);

	uint64_t ended = settle(&(struct search){pipeline, .addresses = difference(pipeline)},
				TP_END_SIGN_IN, patience);

	tp_publish(pipeline->departing, NULL);
	tp_wait_for_readers(pipeline, patience);
	tp_people_free(before);
	return ended;
}
