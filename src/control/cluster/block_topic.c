/* Every job runs on the blocker's worker, and first brings the marks up to the stored blocks. */
#include "base/heap.h"
#include "control/cluster/block_marks.h"
#include "control/cluster/ledger.h"
#include "control/cluster/topics.h"
#include "control/lists/blocks.h"
#include "control/lists/courier.h"

#define LEDGER "blocks.json"

struct job {
	struct tp_replica *replica;
	const char *state_dir;
	unsigned member;
	struct tp_parcel *parcel; /* NULL for a mere scan. */
	void (*step)(struct job *job, json_t *marks); /* Likewise. */
	bool has_digest, has_changed_blocks;
	json_int_t digest;
};

static void pack(struct job *job, json_t *marks)
{
	tp_parcel_write_json(job->parcel, json_incref(marks));
}

static bool store(struct job *job, json_t *merged)
{
	struct tp_blocks blocks = tp_marks_to_blocks(merged);
	struct tp_error *error = &job->parcel->error;
	int64_t now = time(NULL);

	tp_blocks_lapse(&blocks, now);
	tp_marks_follow(merged, &blocks, now, job->member);

	bool is_stored = blocks.count <= TP_MAX_BLOCKS
				 ? tp_blocks_write(job->state_dir, &blocks, error)
				 : tp_fail(error, "together the members have more than %d blocks",
					   TP_MAX_BLOCKS);

	tp_blocks_clear(&blocks);
	return is_stored;
}

static void merge(struct job *job, json_t *marks)
{
	json_t *peers = tp_parcel_read_json(job->parcel), *merged = json_copy(marks);

	if (!tp_marks_merge(merged, peers))
		tp_fail(&job->parcel->error, "what came is not a list of blocks");
	else if (!json_equal(merged, marks) && store(job, merged))
		job->has_changed_blocks = true;
	if (job->has_changed_blocks) {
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
	struct tp_blocks blocks;
	int64_t now = time(NULL);

	if (!tp_blocks_read(job->state_dir, &blocks, job->parcel ? &job->parcel->error : &unused))
		return;

	/* To delete a damaged file is not to lift the peer's blocks. */
	json_t *marks = tp_blocks_are_stored(job->state_dir)
				? tp_ledger_read(job->state_dir, LEDGER)
				: json_object();
	json_int_t recorded = tp_marks_digest(marks);

	tp_blocks_lapse(&blocks, now);
	tp_marks_follow(marks, &blocks, now, job->member);
	if (job->step)
		job->step(job, marks);
	job->digest = tp_marks_digest(marks);
	job->has_digest = true;
	if (job->digest != recorded)
		tp_ledger_write(job->state_dir, LEDGER, marks);
	tp_blocks_clear(&blocks);
	json_decref(marks);
}

static void end_job(struct job *job)
{
	if (job->parcel)
		job->parcel->done(job->parcel);
	else
		job->replica->blocks.open_scans--;
	tp_exchange_review(job->replica->exchange);
	free(job);
}

static void after_delivery(const struct tp_delivery *delivery, void *argument)
{
	struct job *job = argument;
	char *change = tp_format("cluster: took blocks from member %s", job->replica->peer_name);

	tp_delivery_log(delivery, change);
	free(change);
	end_job(job);
}

static void after_work(void *argument)
{
	struct job *job = argument;
	struct tp_control *control = job->replica->control;

	job->replica->blocks.digest = job->has_digest ? job->digest : -1;
	job->replica->blocks.is_known = true;
	if (job->has_changed_blocks) {
		tp_blocker_recount(control->blocker);
		tp_courier_deliver(control->courier, NULL, after_delivery, job);
	} else {
		end_job(job);
	}
}

static void start_job(struct tp_replica *replica, struct tp_parcel *parcel,
		      void (*step)(struct job *job, json_t *marks))
{
	struct job *job = tp_allocate(1, sizeof(*job));

	*job = (struct job){replica, replica->control->state_dir, replica->member, parcel,
			    .step = step};
	tp_loop_worker_add(tp_blocker_worker(replica->control->blocker), work, after_work, job);
}

void tp_replica_note_blocks(struct tp_replica *replica)
{
	if (!tp_replica_is_active(replica))
		return;
	replica->blocks.open_scans++;
	start_job(replica, NULL, NULL);
}

void tp_block_topic_pack(struct tp_replica *replica, struct tp_parcel *parcel)
{
	start_job(replica, parcel, pack);
}

void tp_block_topic_unpack(struct tp_replica *replica, struct tp_parcel *parcel)
{
	start_job(replica, parcel, merge);
}
