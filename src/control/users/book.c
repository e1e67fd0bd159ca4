#include "control/users/book.h"

#include "base/heap.h"
#include "base/log.h"
#include "control/cluster/ledger.h"
#include "control/cluster/replica.h"

#include <pthread.h>

STAILQ_HEAD(tasks, tp_book_task);

struct tp_book {
	struct tp_control *control;
	const struct tp_book_kind *kind;
	struct tp_shared_set set;
	struct tasks waiting, batch;
	bool is_busy, has_changed;
	struct tp_book_task opening;

	pthread_mutex_t lock;
	json_t *entries; /* Only the worker replaces it, and with the lock. */
};

json_t *tp_book_entries(struct tp_book *book)
{
	pthread_mutex_lock(&book->lock);

	json_t *entries = json_incref(book->entries);

	pthread_mutex_unlock(&book->lock);
	return entries;
}

/* On the worker */

static void publish(struct tp_book *book, json_t *entries)
{
	json_t *previous = book->entries;

	pthread_mutex_lock(&book->lock);
	book->entries = entries;
	pthread_mutex_unlock(&book->lock);
	json_decref(previous);
}

static void load(struct tp_book *book, struct tp_error *error)
{
	const char *state_dir = book->control->state_dir;
	json_auto_t *entries = book->kind->load(state_dir, error);

	if (entries && tp_ledger_drop_if_stale(state_dir, book->kind->file, error))
		publish(book, json_incref(entries));
}

static json_t *read_entries(void *keeper, struct tp_error *error)
{
	struct tp_book *book = keeper;

	if (!book->entries)
		load(book, error);
	return json_incref(book->entries);
}

static bool store(struct tp_book *book, json_t *entries, struct tp_error *error)
{
	if (!book->kind->store(book->control->state_dir, entries, error))
		return false;
	publish(book, json_incref(entries));
	return true;
}

static bool write_peers_entries(void *keeper, json_t *entries, struct tp_error *error)
{
	struct tp_book *book = keeper;
	const char *key;
	json_t *entry;

	json_object_foreach (entries, key, entry)
		if (!json_equal(entry, json_object_get(book->entries, key)) &&
		    !book->kind->is_sound(key, entry))
			return tp_fail(error, "what came is malformed");
	return store(book, entries, error);
}

static void run_batch(void *argument)
{
	struct tp_book *book = argument;
	struct tp_book_task *task;
	struct tp_error error;
	json_auto_t *entries = read_entries(book, &error);
	json_auto_t *draft = json_copy(entries);

	book->has_changed = false;
	for (task = STAILQ_FIRST(&book->batch); draft && task; task = STAILQ_NEXT(task, link)) {
		task->now = time(NULL);
		if (task->step && task->step(task, draft))
			book->has_changed = true;
	}
	if (draft && (!book->has_changed || store(book, draft, &error)))
		return;
	book->has_changed = false;
	for (task = STAILQ_FIRST(&book->batch); task; task = STAILQ_NEXT(task, link))
		if (!task->outcome.code)
			tp_outcome_refuse(&task->outcome, TP_RPC_FAILED, "%s", error.text);
}

/* On the loop */

static void start_batch(struct tp_book *book);

static void end_batch(const struct tp_delivery *delivery, void *argument)
{
	struct tp_book *book = argument;

	for (struct tp_book_task *task; (task = STAILQ_FIRST(&book->batch));) {
		STAILQ_REMOVE_HEAD(&book->batch, link);
		task->done(task, delivery);
	}
	book->is_busy = false;
	start_batch(book);
}

static void apply(void *keeper, tp_delivery_callback *done, void *context)
{
	struct tp_book *book = keeper;

	if (book->kind->list)
		tp_courier_deliver(book->control->courier, book->kind->list, done, context);
	else
		done(&(struct tp_delivery){.is_applied = true}, context);
}

static void after_batch(void *argument)
{
	struct tp_book *book = argument;

	if (book->has_changed) {
		tp_replica_note_set(book->control->replica, &book->set);
		apply(book, end_batch, book);
	} else {
		end_batch(&(struct tp_delivery){.is_applied = true}, book);
	}
}

static void start_batch(struct tp_book *book)
{
	if (book->is_busy || STAILQ_EMPTY(&book->waiting))
		return;
	book->is_busy = true;
	STAILQ_CONCAT(&book->batch, &book->waiting);
	tp_loop_worker_add(book->set.worker, run_batch, after_batch, book);
}

void tp_book_submit(struct tp_book *book, struct tp_book_task *task)
{
	STAILQ_INSERT_TAIL(&book->waiting, task, link);
	start_batch(book);
}

/* The last turnpiked may have ended between storing a change and telling the data plane. */
static void after_opening(struct tp_book_task *task, const struct tp_delivery *delivery)
{
	struct tp_book *book = (void *)((char *)task - offsetof(struct tp_book, opening));

	(void)delivery;
	if (task->outcome.code)
		tp_log("%s", task->outcome.error.text);
	else if (book->kind->list)
		tp_courier_deliver(book->control->courier, book->kind->list, NULL, NULL);
}

struct tp_book *tp_book_create(struct event_base *loop, struct tp_control *control,
			       const struct tp_book_kind *kind, struct tp_error *error)
{
	struct tp_loop_worker *worker = tp_loop_worker_create(loop, error);

	if (!worker)
		return NULL;

	struct tp_book *book = tp_allocate(1, sizeof(*book));

	*book = (struct tp_book){
		.control = control,
		.kind = kind,
		.set = {kind->item, kind->file, kind->most, worker, book, read_entries,
			write_peers_entries, .apply = apply},
		.waiting = STAILQ_HEAD_INITIALIZER(book->waiting),
		.batch = STAILQ_HEAD_INITIALIZER(book->batch),
		.opening.done = after_opening,
		.lock = PTHREAD_MUTEX_INITIALIZER,
	};
	tp_book_submit(book, &book->opening);
	return book;
}

void tp_book_drain(struct tp_book *book)
{
	if (book)
		tp_loop_worker_drain(book->set.worker);
}

void tp_book_destroy(struct tp_book *book)
{
	if (!book)
		return;
	tp_loop_worker_destroy(book->set.worker);
	json_decref(book->entries);
	free(book);
}

struct tp_shared_set *tp_book_set(struct tp_book *book)
{
	return &book->set;
}
