/* A shared set that is kept in memory and in one file, and is changed in batches: the tasks that
 * come while one batch is being stored and applied make up the next, which costs one write.
 *
 * Threads: the loop makes the calls. A worker of the book's own runs the steps on a copy of the
 * entries, which takes their place once it is stored. So any thread may read what it was given. */
#pragma once

#include "control/cluster/shared_set.h"
#include "control/outcome.h"

#include <sys/queue.h>

struct tp_book;

struct tp_book_kind {
	const char *item, *file; /* As in a shared set. */
	size_t most;
	const char *list; /* The courier's name for it. NULL if the data plane has no use for it. */
	json_t *(*load)(const char *state_dir, struct tp_error *error);
	bool (*store)(const char *state_dir, json_t *entries, struct tp_error *error);
	bool (*is_sound)(const char *key, const json_t *entry); /* For what the peer sends. */
};

/* The first member of a larger struct, which is its maker's again when `done` runs. */
struct tp_book_task {
	/* Returns whether it has changed the entries. One that fails the outcome must not have. */
	bool (*step)(struct tp_book_task *task, json_t *entries);
	/* If the outcome has a code, nothing of the task was stored. */
	void (*done)(struct tp_book_task *task, const struct tp_delivery *delivery);
	struct tp_outcome outcome;
	int64_t now; /* The book sets it for the step. */
	STAILQ_ENTRY(tp_book_task) link;
};

struct tp_book *tp_book_create(struct event_base *loop, struct tp_control *control,
			       const struct tp_book_kind *kind, struct tp_error *error);
/* Ends every task, once the data plane is given up. Both take NULL. */
void tp_book_drain(struct tp_book *book);
void tp_book_destroy(struct tp_book *book);

void tp_book_submit(struct tp_book *book, struct tp_book_task *task);
/* A new reference, to entries that never change. NULL while the file is unread or damaged. */
json_t *tp_book_entries(struct tp_book *book);
struct tp_shared_set *tp_book_set(struct tp_book *book);
