#include "control/outputs/notify.h"

#include "base/heap.h"
#include "base/launch.h"
#include "base/log.h"
#include "ipc/clock.h"
#include "ipc/loop_worker.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	POLL_US = 2000,
	GRACE_MS = 1000,
	MOST_WAITING =
		64, /* Beyond that the oldest are skipped, so that the latest role is told. */
	ADDED_WORDS = 3,
};

struct tp_notifier {
	struct event_base *loop;
	unsigned limit_ms;
	json_t *command;
	struct tp_loop_worker *worker; /* NULL until it is needed. */
	/* The loop writes these, and the worker reads them. */
	_Atomic uint64_t added, stop_ms;
};

struct notice {
	const struct tp_notifier *notifier;
	uint64_t number;
	const char *role;
	char **words; /* Ends with NULL. */
};

static void await(const struct notice *notice, pid_t child)
{
	uint64_t deadline_ms = tp_shared_clock_ms() + notice->notifier->limit_ms;
	const char *program = notice->words[0];
	int status = 0;

	while (waitpid(child, &status, WNOHANG) == 0) {
		if (tp_shared_clock_ms() >= MIN(deadline_ms, notice->notifier->stop_ms)) {
			tp_log("notify: %s took too long for \"%s\"; killing it", program,
			       notice->role);
			kill(-child, SIGKILL);
			waitpid(child, NULL, 0);
			return;
		}
		usleep(POLL_US);
	}
	if (WIFSIGNALED(status))
		tp_log("notify: %s was ended by signal %d for \"%s\"", program, WTERMSIG(status),
		       notice->role);
	else if (status != 0)
		tp_log("notify: %s exited with status %d for \"%s\"", program, WEXITSTATUS(status),
		       notice->role);
}

static void deliver(void *argument)
{
	const struct notice *notice = argument;
	const struct tp_notifier *notifier = notice->notifier;
	pid_t child;

	if (notifier->added - notice->number > MOST_WAITING ||
	    tp_shared_clock_ms() >= notifier->stop_ms) {
		tp_log("notify: %s was not run for \"%s\", as earlier runs took too long",
		       notice->words[0], notice->role);
		return;
	}

	int failure = tp_launch(&child, notice->words, environ, NULL, 0);

	if (failure != 0)
		tp_log("notify: cannot run %s: %s", notice->words[0], strerror(failure));
	else
		await(notice, child);
}

static void forget(void *argument)
{
	struct notice *notice = argument;

	for (char **word = notice->words; *word; word++)
		free(*word);
	free(notice->words);
	free(notice);
}

void tp_notifier_add(struct tp_notifier *notifier, const struct tp_event *event)
{
	struct tp_error error;

	if (event->kind != TP_EVENT_ROLE || !notifier->command)
		return;
	notifier->worker = notifier->worker ?: tp_loop_worker_create(notifier->loop, &error);
	if (!notifier->worker) {
		tp_log("notify: %s", error.text);
		return;
	}

	size_t count = json_array_size(notifier->command);
	struct notice *notice = tp_allocate(1, sizeof(*notice));
	char **words = tp_allocate(count + ADDED_WORDS + 1, sizeof(*words));

	*notice = (struct notice){notifier, notifier->added++, tp_stance_name(event->role.stance),
				  words};
	for (size_t i = 0; i < count; i++)
		*words++ = tp_format("%s", json_string_value(json_array_get(notifier->command, i)));
	*words++ = tp_format("%s", notice->role);
	*words++ = tp_format("%s", tp_cause_name(event->role.cause));
	*words = tp_format("%s", event->role.member);
	tp_loop_worker_add(notifier->worker, deliver, forget, notice);
}

void tp_notifier_configure(struct tp_notifier *notifier, const json_t *command)
{
	json_decref(notifier->command);
	notifier->command = json_deep_copy(command);
}

struct tp_notifier *tp_notifier_create(struct event_base *loop, unsigned limit_ms)
{
	struct tp_notifier *notifier = tp_allocate(1, sizeof(*notifier));

	notifier->loop = loop;
	notifier->limit_ms = limit_ms;
	notifier->stop_ms = UINT64_MAX;
	signal(SIGCHLD, SIG_DFL); /* If it came ignored, commands would leave no status. */
	return notifier;
}

void tp_notifier_destroy(struct tp_notifier *notifier)
{
	notifier->stop_ms = tp_shared_clock_ms() + GRACE_MS;
	tp_loop_worker_destroy(notifier->worker);
	json_decref(notifier->command);
	free(notifier);
}
