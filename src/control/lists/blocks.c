#include "control/lists/blocks.h"

#include "base/heap.h"
#include "base/log.h"
#include "base/number.h"
#include "config/block_file.h"
#include "config/list_line.h"
#include "control/cluster/ledger.h"
#include "control/cluster/replica.h"
#include "control/cluster/shared_set.h"
#include "control/lists/block_entries.h"
#include "ipc/json_text.h"

#include <stdlib.h>
#include <string.h>

enum {
	MAX_DAYS = 3650
};

struct tp_blocker {
	struct tp_control *control;
	struct tp_loop_worker *worker;
	struct tp_blocks blocks;
	struct tp_shared_set set;
};

struct job;

/* Works on the blocks that are in force. Returns whether there is a change to store. */
typedef bool block_step(struct job *job);

struct job {
	struct tp_blocker *blocker;
	struct tp_rpc_call *call; /* NULL for a mere reading. */
	bool is_first;
	json_t *params;
	struct tp_caller user;
	block_step *step;

	int64_t now;
	struct tp_blocks blocks;
	struct tp_outcome outcome;
	json_t *result; /* Of a change, as is the summary. */
	char *summary;
};

/* On the worker */

static struct tp_address_text text_of(struct tp_prefix prefix)
{
	bool is_host = prefix.length == tp_family_bits(prefix.address.family);

	return is_host ? tp_address_text(prefix.address) : tp_prefix_text(prefix);
}

static json_t *describe(const struct tp_block *block, int64_t now)
{
	return json_pack("{ss so so so?}", "address", text_of(block->prefix).text, "since",
			 tp_json_time(block->since), "until", tp_json_time(block->until),
			 "remaining", block->until ? json_integer(block->until - now - 1) : NULL);
}

static bool read_prefix(struct job *job, struct tp_prefix *prefix)
{
	const char *text = tp_text_parameter(job->params, "address");

	if (!tp_prefix_parse(text, prefix))
		return tp_outcome_refuse(&job->outcome, TP_RPC_INVALID_PARAMS,
					 "\"%.100s\" is not an address or a prefix", text);
	*prefix = tp_prefix_unmapped(*prefix);
	if (prefix->length == 0)
		return tp_outcome_refuse(&job->outcome, TP_RPC_INVALID_PARAMS,
					 "%s is every %s address; deny those with a policy", text,
					 tp_family_name(prefix->address.family));

	struct tp_prefix network = *prefix;

	network.address.value = tp_prefix_first(network);
	return tp_address_equal(network.address, prefix->address) ||
	       tp_outcome_refuse(
		       &job->outcome, TP_RPC_INVALID_PARAMS,
		       "%s has host bits set; write %s for the host or %s for the network", text,
		       tp_address_text(prefix->address).text, tp_prefix_text(network).text);
}

static bool read_end(struct job *job, int64_t *until)
{
	const char *text = tp_text_parameter(job->params, "for");
	uint32_t seconds = text ? tp_duration_parse(text, MAX_DAYS * 24 * 3600) : 0;

	/* Rounded up, so that the time is never shorter than was asked. */
	*until = text ? job->now + seconds + 1 : 0;
	return !text || seconds > 0 ||
	       tp_outcome_refuse(&job->outcome, TP_RPC_INVALID_PARAMS,
				 "\"for\" must be a time with a unit, such as 30s, 5m, 1h or 7d, "
				 "and at most %dd",
				 MAX_DAYS);
}

/* The narrowest block that bars all of `prefix`, or NULL. */
static struct tp_block *find_cover(const struct tp_blocks *blocks, struct tp_prefix prefix)
{
	struct tp_block *found = NULL;

	for (size_t i = 0; i < blocks->count; i++) {
		struct tp_block *block = &blocks->items[i];

		if (block->prefix.length <= prefix.length &&
		    tp_prefix_contains(block->prefix, prefix.address) &&
		    (!found || block->prefix.length > found->prefix.length))
			found = block;
	}
	return found;
}

/* Returns whether there was a block of exactly this prefix. */
static bool take_out(struct tp_blocks *blocks, struct tp_prefix prefix)
{
	struct tp_block *block = find_cover(blocks, prefix);

	if (!block || block->prefix.length != prefix.length)
		return false;
	blocks->count--;
	memmove(block, block + 1, (size_t)(blocks->items + blocks->count - block) * sizeof(*block));
	return true;
}

static void summarise(struct job *job, const char *verb, struct tp_prefix prefix)
{
	const char *duration = tp_text_parameter(job->params, "for");
	char *user = tp_access_user_name(job->user);

	job->summary = tp_format("%s %s %s%s%s", user, verb, text_of(prefix).text,
				 duration ? " for " : "", duration ? duration : "");
	free(user);
}

static bool add(struct job *job)
{
	struct tp_block block = {.since = job->now};

	if (!read_prefix(job, &block.prefix) || !read_end(job, &block.until))
		return false;

	bool replaces = take_out(&job->blocks, block.prefix);

	if (job->blocks.count == TP_MAX_BLOCKS)
		return tp_outcome_refuse(
			&job->outcome, TP_RPC_FAILED,
			"there are %d blocks, which is the limit; a feed holds more",
			TP_MAX_BLOCKS);
	tp_blocks_append(&job->blocks, block);
	job->result = describe(&block, job->now);
	json_object_set_new(job->result, "replaced", json_boolean(replaces));
	summarise(job, "blocked", block.prefix);
	return true;
}

static bool lift(struct job *job)
{
	struct tp_prefix prefix;

	if (!read_prefix(job, &prefix))
		return false;

	bool was_blocked = take_out(&job->blocks, prefix);
	const struct tp_block *cover = find_cover(&job->blocks, prefix);

	if (!was_blocked && cover)
		return tp_outcome_refuse(&job->outcome, TP_RPC_FAILED,
					 "%s has no block of its own; it is barred as part of %s",
					 text_of(prefix).text, text_of(cover->prefix).text);
	if (!was_blocked)
		return tp_outcome_refuse(&job->outcome, TP_RPC_FAILED, "there is no block of %s",
					 text_of(prefix).text);
	job->result = json_pack("{ss so?}", "address", text_of(prefix).text, "covered-by",
				cover ? json_string(text_of(cover->prefix).text) : NULL);
	summarise(job, "unblocked", prefix);
	return true;
}

static bool list(struct job *job)
{
	json_t *items = json_array();

	for (size_t i = 0; i < job->blocks.count; i++)
		json_array_append_new(items, describe(&job->blocks.items[i], job->now));
	tp_outcome_succeed(&job->outcome, json_pack("{so}", "blocks", items));
	return false;
}

static void work(void *argument)
{
	struct job *job = argument;
	const char *state_dir = job->blocker->control->state_dir;
	struct tp_error *error = &job->outcome.error;
	bool is_read = tp_blocks_read(state_dir, &job->blocks, error) &&
		       tp_ledger_drop_if_stale(state_dir, job->blocker->set.file, error);

	job->now = time(NULL);
	tp_blocks_lapse(&job->blocks, job->now);
	if (!is_read || (job->step(job) && !tp_blocks_write(state_dir, &job->blocks, error)))
		tp_outcome_fail(&job->outcome, TP_RPC_FAILED);
}

/* On the loop */

static void free_job(struct job *job)
{
	tp_blocks_clear(&job->blocks);
	json_decref(job->result);
	free(job->summary);
	free(job);
}

static void after_delivery(const struct tp_delivery *delivery, void *argument)
{
	struct job *job = argument;

	tp_delivery_log(delivery, job->summary);
	tp_delivery_answer(delivery, job->blocker->control, TP_BLOCKS_ITEM, job->call, job->result);
	free_job(job);
}

static void after_work(void *argument)
{
	struct job *job = argument;
	struct tp_blocker *blocker = job->blocker;

	if (!job->outcome.code) {
		tp_blocks_clear(&blocker->blocks);
		blocker->blocks = job->blocks;
		job->blocks = (struct tp_blocks){0};
	}
	if (!job->outcome.code && job->summary) {
		tp_replica_note_set(blocker->control->replica, &blocker->set);
		tp_courier_deliver(blocker->control->courier, TP_BLOCKS_LIST, after_delivery, job);
		return;
	}
	/* The last turnpiked may have ended between storing a change and telling the data plane. */
	if (job->is_first && !job->outcome.code)
		tp_courier_deliver(blocker->control->courier, TP_BLOCKS_LIST, NULL, NULL);
	else if (job->is_first)
		tp_log("%s", job->outcome.error.text);
	tp_outcome_send(&job->outcome, job->call);
	free_job(job);
}

static void start_job(struct job start)
{
	struct job *job = tp_allocate(1, sizeof(*job));

	*job = start;
	tp_loop_worker_add(job->blocker->worker, work, after_work, job);
}

static void handle(const struct tp_request *request, block_step *step)
{
	start_job((struct job){
		.blocker = request->control->blocker,
		.call = request->call,
		.params = request->params,
		.user = tp_rpc_caller(request->call),
		.step = step,
	});
}

void tp_add_block(const struct tp_request *request)
{
	handle(request, add);
}

void tp_remove_block(const struct tp_request *request)
{
	handle(request, lift);
}

void tp_list_blocks(const struct tp_request *request)
{
	handle(request, list);
}

size_t tp_blocker_count(struct tp_blocker *blocker)
{
	tp_blocks_lapse(&blocker->blocks, time(NULL));
	return blocker->blocks.count;
}

/* For a pair */

static json_t *read_entries(void *keeper, struct tp_error *error)
{
	const struct tp_blocker *blocker = keeper;
	const char *state_dir = blocker->control->state_dir;
	json_auto_t *entries = tp_block_entries_read(state_dir, error);

	return entries && tp_ledger_drop_if_stale(state_dir, blocker->set.file, error)
		       ? json_incref(entries)
		       : NULL;
}

static bool write_entries(void *keeper, json_t *entries, struct tp_error *error)
{
	const struct tp_blocker *blocker = keeper;

	return tp_block_entries_write(blocker->control->state_dir, entries, error);
}

static void apply_entries(void *keeper, tp_delivery_callback *done, void *context)
{
	struct tp_blocker *blocker = keeper;

	start_job((struct job){.blocker = blocker, .step = list});
	tp_courier_deliver(blocker->control->courier, TP_BLOCKS_LIST, done, context);
}

struct tp_shared_set *tp_blocker_set(struct tp_blocker *blocker)
{
	return &blocker->set;
}

struct tp_blocker *tp_blocker_create(struct event_base *loop, struct tp_control *control,
				     struct tp_error *error)
{
	struct tp_loop_worker *worker = tp_loop_worker_create(loop, error);

	if (!worker)
		return NULL;

	struct tp_blocker *blocker = tp_allocate(1, sizeof(*blocker));

	*blocker = (struct tp_blocker){.control = control, .worker = worker};
	blocker->set = (struct tp_shared_set){
		.item = TP_BLOCKS_ITEM,
		.file = "blocks.json",
		.most = TP_MAX_BLOCKS,
		.worker = worker,
		.keeper = blocker,
		.read = read_entries,
		.write = write_entries,
		.apply = apply_entries,
	};
	start_job((struct job){.blocker = blocker, .is_first = true, .step = list});
	return blocker;
}

void tp_blocker_stop(struct tp_blocker *blocker)
{
	if (blocker)
		tp_loop_worker_drain(blocker->worker);
}

void tp_blocker_destroy(struct tp_blocker *blocker)
{
	if (!blocker)
		return;
	tp_loop_worker_destroy(blocker->worker);
	tp_blocks_clear(&blocker->blocks);
	free(blocker);
}
