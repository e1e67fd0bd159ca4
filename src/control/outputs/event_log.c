#include "control/outputs/event_log.h"

#include "base/heap.h"
#include "base/log.h"
#include "control/outputs/event_file.h"
#include "ipc/clock.h"
#include "ipc/state_dir.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

enum {
	MAX_WAITING_BYTES = 16 << 20,
	STALLED_AFTER_MS = 1000,
	PATIENCE_AT_EXIT_S = 1,
};

struct batch {
	char *text;
	size_t size, capacity;
	struct tp_event_mark mark; /* Without a memory if there is nothing to release. */
};

struct tp_event_log {
	struct batch added; /* The loop's own. */
	struct tp_event_file file; /* The thread's own, as is the text of `writing`. */
	pthread_t thread;

	pthread_mutex_t lock; /* Guards the rest, and is never held across a write. */
	pthread_cond_t has_work;
	struct batch waiting, writing;
	char *path;
	uint64_t lost;
	uint64_t writing_since_ms; /* 0 between writes. */
	int failure; /* The errno value of the last write. */
	bool stopping;
};

static void append(struct batch *batch, const char *text, size_t size)
{
	batch->text = tp_grow(batch->text, &batch->capacity, batch->size + size, 1);
	memcpy(batch->text + batch->size, text, size);
	batch->size += size;
}

static uint64_t count_lines(const struct batch *batch, size_t from)
{
	uint64_t count = 0;

	for (size_t i = from; i < batch->size; i++)
		count += batch->text[i] == '\n';
	return count;
}

static void release(struct tp_event_mark *mark)
{
	if (mark->shared)
		tp_shared_release_events(mark);
	mark->shared = NULL;
}

/* Called with the lock, which it gives up meanwhile. A full pipe is waited for until the log moves
 * elsewhere. Returns 0 or an errno value. */
static int write_to(struct tp_event_log *log, const char *path, size_t *done)
{
	int cause;

	do {
		pthread_mutex_unlock(&log->lock);
		cause = *done == 0 ? tp_event_file_open(&log->file, path) : 0;
		if (cause == 0)
			cause = tp_event_file_write(&log->file, log->writing.text,
						    log->writing.size, done);
		pthread_mutex_lock(&log->lock);
	} while (cause == EAGAIN && log->path && strcmp(log->path, path) == 0);
	return cause;
}

/* Called with the lock. */
static void write_what_waits(struct tp_event_log *log)
{
	char *path = log->path && log->waiting.size > 0 ? tp_format("%s", log->path) : NULL;
	size_t done = 0;

	log->writing = log->waiting;
	log->waiting = (struct batch){0};
	log->writing_since_ms = tp_shared_clock_ms();

	int cause = path ? write_to(log, path, &done) : 0;
	bool is_news = cause != 0 && log->failure == 0; /* Keeps a full disk to one message. */

	release(&log->writing.mark);
	log->lost += path ? count_lines(&log->writing, done) : 0;
	log->failure = cause;
	log->writing_since_ms = 0;
	pthread_mutex_unlock(&log->lock);
	if (is_news)
		tp_log("losing events: cannot write to %s: %s", path, strerror(cause));
	if (cause != 0 || !path)
		tp_event_file_close(&log->file);
	free(log->writing.text);
	free(path);
	pthread_mutex_lock(&log->lock);
}

static void *run_writer(void *argument)
{
	struct tp_event_log *log = argument;

	pthread_mutex_lock(&log->lock);
	for (;;) {
		if (log->waiting.size > 0 || log->waiting.mark.shared)
			write_what_waits(log);
		else if (log->stopping)
			break;
		else
			pthread_cond_wait(&log->has_work, &log->lock);
	}
	pthread_mutex_unlock(&log->lock);
	tp_event_file_close(&log->file);
	return NULL;
}

/* The thread takes no signals, so a closed pipe or a file size limit is only a failed write. */
static void start_writer(struct tp_event_log *log)
{
	sigset_t all, usual;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &usual);

	int cause = pthread_create(&log->thread, NULL, run_writer, log);

	pthread_sigmask(SIG_SETMASK, &usual, NULL);
	if (cause != 0) {
		tp_log("cannot start the event log's thread: %s", strerror(cause));
		exit(EXIT_FAILURE);
	}
}

struct tp_event_log *tp_event_log_create(const char *state_dir)
{
	struct tp_event_log *log = tp_allocate(1, sizeof(*log));

	log->file = (struct tp_event_file){.state_dir = state_dir, .fd = -1};
	log->path = tp_format("%s", TP_EVENT_LOG);
	pthread_mutex_init(&log->lock, NULL);
	pthread_cond_init(&log->has_work, NULL);
	start_writer(log);
	return log;
}

void tp_event_log_destroy(struct tp_event_log *log)
{
	struct timespec deadline;

	pthread_mutex_lock(&log->lock);
	log->stopping = true;
	pthread_cond_signal(&log->has_work);
	pthread_mutex_unlock(&log->lock);
	clock_gettime(CLOCK_REALTIME, &deadline);
	deadline.tv_sec += PATIENCE_AT_EXIT_S;
	if (pthread_timedjoin_np(log->thread, NULL, &deadline) != 0) {
		/* A write cannot be interrupted, so the thread keeps the log until the exit. */
		pthread_mutex_lock(&log->lock);
		log->waiting.mark.shared = log->writing.mark.shared = NULL;
		pthread_mutex_unlock(&log->lock);
		pthread_detach(log->thread);
		tp_log("leaving events unwritten: the event log is stalled");
		return;
	}
	pthread_cond_destroy(&log->has_work);
	pthread_mutex_destroy(&log->lock);
	free(log->added.text);
	free(log->path);
	free(log);
}

void tp_event_log_move(struct tp_event_log *log, const char *path)
{
	pthread_mutex_lock(&log->lock);
	if (!path || !log->path || strcmp(path, log->path) != 0)
		log->failure = 0;
	free(log->path);
	log->path = path ? tp_format("%s", path) : NULL;
	pthread_mutex_unlock(&log->lock);
}

void tp_event_log_add(struct tp_event_log *log, const char *line)
{
	append(&log->added, line, strlen(line));
	append(&log->added, "\n", 1);
}

void tp_event_log_flush(struct tp_event_log *log, const struct tp_event_mark *mark)
{
	pthread_mutex_lock(&log->lock);
	if (log->waiting.size + log->added.size > MAX_WAITING_BYTES)
		log->lost += count_lines(&log->added, 0);
	else if (log->path && log->added.size > 0)
		append(&log->waiting, log->added.text, log->added.size);
	if (mark)
		log->waiting.mark = *mark;
	pthread_cond_signal(&log->has_work);
	pthread_mutex_unlock(&log->lock);
	log->added.size = 0;
}

void tp_event_log_let_go(struct tp_event_log *log)
{
	pthread_mutex_lock(&log->lock);
	release(&log->writing.mark);
	release(&log->waiting.mark);
	pthread_mutex_unlock(&log->lock);
}

bool tp_event_log_is_stalled(struct tp_event_log *log)
{
	pthread_mutex_lock(&log->lock);

	uint64_t since_ms = log->writing_since_ms;

	pthread_mutex_unlock(&log->lock);
	return since_ms != 0 && tp_shared_clock_ms() - since_ms > STALLED_AFTER_MS;
}

json_t *tp_event_log_report(struct tp_event_log *log)
{
	const char *error = tp_event_log_is_stalled(log) ? "a write is stalled" : NULL;

	pthread_mutex_lock(&log->lock);
	if (!error && log->failure != 0)
		error = strerror(log->failure);

	json_t *report = json_pack("{ss? sI ss?}", "path", log->path, "lost", (json_int_t)log->lost,
				   "error", error);

	pthread_mutex_unlock(&log->lock);
	return report;
}
