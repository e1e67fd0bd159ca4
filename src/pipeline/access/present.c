#include "pipeline/access/present.h"

#include "base/heap.h"
#include "config/schedule.h"
#include "pipeline/commit.h"
#include "pipeline/decide.h"

#include <stdlib.h>

static size_t bitmap_words(const struct tp_pipeline *pipeline)
{
	return pipeline->table.capacity / 64 + 1;
}

void tp_present_prepare(struct tp_pipeline *pipeline, struct tp_snapshot *snapshot)
{
	snapshot->present = (struct tp_present){
		&pipeline->people, tp_allocate(snapshot->config->schedule_count, sizeof(bool))};
	tp_schedules_look(snapshot, pipeline->calendar_s);
}

bool tp_schedules_look(struct tp_snapshot *snapshot, int64_t unix_s)
{
	bool has_changed = false;

	for (size_t i = 0; i < snapshot->config->schedule_count; i++) {
		bool runs = tp_schedule_runs_at(&snapshot->config->schedules[i], unix_s);

		if (runs != snapshot->present.running[i]) {
			tp_store(snapshot->present.running[i], runs);
			has_changed = true;
		}
	}
	return has_changed;
}

uint64_t tp_schedules_follow(struct tp_pipeline *pipeline, int64_t unix_s,
			     struct tp_patience patience)
{
	if (unix_s == pipeline->calendar_s)
		return 0;
	pipeline->calendar_s = unix_s;
	if (!tp_schedules_look(pipeline->snapshot, unix_s))
		return 0;
	tp_wait_for_readers(pipeline, patience);

	uint64_t *all = tp_allocate(bitmap_words(pipeline), sizeof(uint64_t));

	memset(all, 0xff, bitmap_words(pipeline) * sizeof(uint64_t));

	uint64_t ended = tp_sweep_suspects(pipeline, all, TP_END_SCHEDULE, patience);

	free(all);
	return ended;
}

/* A session that a gateway has let in can run from its parent's server to its client. */
const struct tp_sign_in *tp_session_person(const struct tp_table *table,
					   const struct tp_snapshot *snapshot,
					   const struct tp_people *people, tp_session_id id)
{
	const struct tp_session *session = &table->sessions[id];
	struct tp_endpoints ends;
	struct tp_tuple tuple;

	if (!people)
		return NULL;
	tp_wing_tuple(table, tp_wing_of(id, TP_TO_SERVER), &tuple);
	tp_tuple_to_endpoints(&tuple, &ends);

	const struct tp_sign_in *person = tp_people_find(people, ends.source);

	if (!person && session->is_expected) {
		tp_wing_rewritten(table, tp_wing_of(id, TP_TO_SERVER), &tuple);
		tp_tuple_to_endpoints(&tuple, &ends);
		person = tp_people_find(people, ends.destination);
	}
	snapshot = tp_snapshot_of_epoch(snapshot, session->epoch);
	return person && tp_has_users(&snapshot->interfaces[session->ingress]) ? person : NULL;
}

bool tp_session_has_lost_user(const struct tp_role *role, tp_session_id id)
{
	const struct tp_pipeline *pipeline = role->pipeline;
	const struct tp_sign_in *before = tp_session_person(&pipeline->table, role->snapshot,
							    tp_observe(pipeline->departing), id);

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

struct search {
	const struct tp_pipeline *pipeline;
	struct tp_people *changed;
	uint64_t *suspects; /* NULL until there is one. */
};

static bool note_suspect(tp_session_id id, void *context)
{
	struct search *search = context;
	const struct tp_pipeline *pipeline = search->pipeline;

	if (!tp_session_person(&pipeline->table, pipeline->snapshot, search->changed, id))
		return true;
	if (!search->suspects)
		search->suspects = tp_allocate(bitmap_words(pipeline), sizeof(uint64_t));
	search->suspects[id / 64] |= UINT64_C(1) << id % 64;
	return true;
}

uint64_t tp_people_change(struct tp_pipeline *pipeline, struct tp_people *people,
			  struct tp_patience patience)
{
	struct tp_people *before = pipeline->people;
	uint64_t ended = 0;

	tp_publish(pipeline->departing, before);
	tp_publish(pipeline->people, people);
	/* By now, every session that those before let in can be found. */
	tp_wait_for_readers(pipeline, patience);

	struct search search = {pipeline, .changed = difference(pipeline)};

	if (search.changed)
		tp_walk_sessions(pipeline, 0, note_suspect, &search);
	if (search.suspects)
		ended = tp_sweep_suspects(pipeline, search.suspects, TP_END_SIGN_IN, patience);
	tp_publish(pipeline->departing, NULL);
	tp_wait_for_readers(pipeline, patience);
	tp_people_free(before);
	tp_people_free(search.changed);
	free(search.suspects);
	return ended;
}
