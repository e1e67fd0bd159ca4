/* Every job runs on its set's worker, and first brings the marks up to the stored entries. */
#include "base/heap.h"
#include "base/log.h"
#include "control/cluster/ledger.h"
#include "control/cluster/marks.h"
#include "control/cluster/shared_set.h"
#include "control/cluster/topics.h"

#include <string.h>

struct job {
	struct tp_replica *replica;
	struct tp_shared_set *set;
	const char *state_dir;
	unsigned member;
	struct tp_parcel *parcel; /* NULL for a mere scan. */
	void (*step)(struct job *job, json_t *marks); /* Likewise. */
	bool has_digest, has_changed;
	json_int_t digest;
};

static void follow(const struct job *job, json_t *marks, json_t *entries, int64_t now)
{
	tp_set_marks_follow(marks, entries, now, job->member);
	tp_set_marks_prune(marks, 2 * job->set->most);
}

static void pack(struct job *job, json_t *marks)
{
	tp_parcel_write_json(job->parcel, json_incref(marks));
}

static bool store(struct job *job, json_t *merged)
{
	const struct tp_shared_set *set = job->set;
	struct tp_error *error = &job->parcel->error;
	int64_t now = time(NULL);
	json_t *entries = tp_set_marks_entries(merged, now);

	follow(job, merged, entries, now);

	bool is_stored = json_object_size(entries) <= set->most
				 ? set->write(set->keeper, entries, error)
				 : tp_fail(error, "together the members have more than %zu %s",
					   set->most, set->item + strlen("the "));

	json_decref(entries);
	return is_stored;
}

static void merge(struct job *job, json_t *marks)
{
	json_t *peers = tp_parcel_read_json(job->parcel), *merged = json_copy(marks);
	bool is_sound = tp_set_marks_merge(merged, peers);

	tp_set_marks_prune(merged, 2 * job->set->most);
	if (!is_sound)
		tp_fail(&job->parcel->error, "what came is malformed");
	else if (!json_equal(merged, marks) && store(job, merged))
		job->has_changed = true;
	if (job->has_changed) {
		json_object_clear(marks);
		json_object_update(marks, merged);
	}
	json_decref(merged);
	json_decref(peers);
}

static void work(void *argument)
{
	struct job *job = argument;
	struct tp_error unused;
	json_t *entries =
		job->set->read(job->set->keeper, job->parcel ? &job->parcel->error : &unused);

	if (!entries)
		return;

	json_t *marks = tp_ledger_read(job->state_dir, job->set->file);
	json_int_t recorded = tp_set_marks_digest(marks);

	follow(job, marks, entries, time(NULL));
	if (job->step)
		job->step(job, marks);
	job->digest = tp_set_marks_digest(marks);
	job->has_digest = true;
	if (job->digest != recorded)
		tp_ledger_write(job->state_dir, job->set->file, marks);
	json_decref(entries);
	json_decref(marks);
}

static void end_job(struct job *job)
{
	if (job->parcel)
		job->parcel->done(job->parcel);
	else
		job->set->open_scans--;
	tp_exchange_review(job->replica->exchange);
	free(job);
}

/* Sign-ins come too often for a line each. */
static void after_delivery(const struct tp_delivery *delivery, void *argument)
{
	struct job *job = argument;
	char *change = tp_format("cluster: took %s from member %s", job->set->item + strlen("the "),
				 job->replica->peer_name);

	if (job->set != job->replica->control->sets[TP_SIGN_IN_SET] || delivery->refusal)
		tp_delivery_log(delivery, change);
	free(change);
	end_job(job);
}

static void after_work(void *argument)
{
	struct job *job = argument;

	job->set->digest = job->has_digest ? job->digest : -1;
	job->set->is_known = true;
	if (job->has_changed)
		job->set->apply(job->set->keeper, after_delivery, job);
	else
		end_job(job);
}

static void start_job(struct tp_replica *replica, struct tp_shared_set *set,
		      struct tp_parcel *parcel, void (*step)(struct job *job, json_t *marks))
{
	struct job *job = tp_allocate(1, sizeof(*job));

	*job = (struct job){replica,         set,    replica->control->state_dir,
			    replica->member, parcel, .step = step};
	tp_loop_worker_add(set->worker, work, after_work, job);
}

struct tp_shared_set *tp_set_topic_find(const struct tp_replica *replica, const char *item)
{
	for (size_t i = 0; i < TP_SHARED_SETS; i++)
		if (strcmp(replica->control->sets[i]->item, item) == 0)
			return replica->control->sets[i];
	return NULL;
}

void tp_replica_note_set(struct tp_replica *replica, struct tp_shared_set *set)
{
	if (!tp_replica_is_active(replica))
		return;
	set->open_scans++;
	start_job(replica, set, NULL, NULL);
}

void tp_set_topic_pack(struct tp_replica *replica, struct tp_parcel *parcel)
{
	start_job(replica, tp_set_topic_find(replica, parcel->key), parcel, pack);
}

void tp_set_topic_unpack(struct tp_replica *replica, struct tp_parcel *parcel)
{
	start_job(replica, tp_set_topic_find(replica, parcel->key), parcel, merge);
}
