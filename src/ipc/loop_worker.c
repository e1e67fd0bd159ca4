#include "ipc/loop_worker.h"

#include "base/heap.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/queue.h>
#include <unistd.h>

struct job {
	STAILQ_ENTRY(job) link;
	tp_job_step *work, *done;
	void *context;
};

STAILQ_HEAD(job_queue, job);

struct tp_loop_worker {
	pthread_t thread;
	int finished_fd; /* A semaphore that counts the jobs in `finished`. */
	struct event *on_finished;
	unsigned open_jobs; /* The loop's alone. */

	pthread_mutex_t lock; /* Guards the rest. */
	pthread_cond_t has_news;
	struct job_queue waiting, finished;
	bool must_stop;
};

/* Needs the lock. NULL if the queue is empty. */
static struct job *take_job(struct job_queue *queue)
{
	struct job *job = STAILQ_FIRST(queue);

	if (job)
		STAILQ_REMOVE_HEAD(queue, link);
	return job;
}

static void *run_jobs(void *argument)
{
	struct tp_loop_worker *worker = argument;

	pthread_mutex_lock(&worker->lock);
	while (!worker->must_stop) {
		struct job *job = take_job(&worker->waiting);

		if (!job) {
			pthread_cond_wait(&worker->has_news, &worker->lock);
			continue;
		}
		pthread_mutex_unlock(&worker->lock);
		job->work(job->context);
		pthread_mutex_lock(&worker->lock);
		STAILQ_INSERT_TAIL(&worker->finished, job, link);
		eventfd_write(worker->finished_fd, 1);
	}
	pthread_mutex_unlock(&worker->lock);
	return NULL;
}

static void finish_job(evutil_socket_t fd, short what, void *argument)
{
	struct tp_loop_worker *worker = argument;
	eventfd_t one;

	(void)what;
	if (eventfd_read(fd, &one) != 0)
		return;
	pthread_mutex_lock(&worker->lock);

	struct job *job = take_job(&worker->finished);

	pthread_mutex_unlock(&worker->lock);
	worker->open_jobs--;
	if (job->done)
		job->done(job->context);
	free(job);
}

struct tp_loop_worker *tp_loop_worker_create(struct event_base *loop, struct tp_error *error)
{
	struct tp_loop_worker *worker = tp_allocate(1, sizeof(*worker));
	int fd = eventfd(0, EFD_SEMAPHORE | EFD_NONBLOCK | EFD_CLOEXEC);

	*worker = (struct tp_loop_worker){
		.finished_fd = fd,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.has_news = PTHREAD_COND_INITIALIZER,
		.waiting = STAILQ_HEAD_INITIALIZER(worker->waiting),
		.finished = STAILQ_HEAD_INITIALIZER(worker->finished),
	};

	int cause = fd < 0 ? errno : pthread_create(&worker->thread, NULL, run_jobs, worker);

	if (cause != 0) {
		tp_fail(error, "cannot start a thread: %s", strerror(cause));
		if (fd >= 0)
			close(fd);
		free(worker);
		return NULL;
	}
	worker->on_finished = event_new(loop, fd, EV_READ | EV_PERSIST, finish_job, worker);
	event_add(worker->on_finished, NULL);
	return worker;
}

void tp_loop_worker_drain(struct tp_loop_worker *worker)
{
	while (worker && worker->open_jobs > 0) {
		poll(&(struct pollfd){.fd = worker->finished_fd, .events = POLLIN}, 1, -1);
		finish_job(worker->finished_fd, EV_READ, worker);
	}
}

void tp_loop_worker_destroy(struct tp_loop_worker *worker)
{
	if (!worker)
		return;
	tp_loop_worker_drain(worker);
	pthread_mutex_lock(&worker->lock);
	worker->must_stop = true;
	pthread_cond_signal(&worker->has_news);
	pthread_mutex_unlock(&worker->lock);
	pthread_join(worker->thread, NULL);
	event_free(worker->on_finished);
	close(worker->finished_fd);
	free(worker);
}

void tp_loop_worker_add(struct tp_loop_worker *worker, tp_job_step *work, tp_job_step *done,
			void *context)
{
	struct job *job = tp_allocate(1, sizeof(*job));

	*job = (struct job){.work = work, .done = done, .context = context};
	worker->open_jobs++;
	pthread_mutex_lock(&worker->lock);
	STAILQ_INSERT_TAIL(&worker->waiting, job, link);
	pthread_cond_signal(&worker->has_news);
	pthread_mutex_unlock(&worker->lock);
}

static void release(void *value)
{
	json_decref(value);
}

void tp_loop_worker_release(struct tp_loop_worker *worker, json_t *value)
{
	if (worker && value)
		tp_loop_worker_add(worker, release, NULL, value);
	else
		json_decref(value);
}
