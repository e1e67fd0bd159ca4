/* Signals are blocked and taken with sigtimedwait, so there are no handlers and no races. */
#include "cli/supervisor.h"

#include "base/log.h"
#include "cli/child.h"
#include "cli/query.h"
#include "ipc/clock.h"
#include "ipc/rpc_client.h"
#include "ipc/state_dir.h"

#include <signal.h>
#include <string.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	READY_POLL_MS = 20,
	READY_TIMEOUT_MS = 500,
	FIRST_PAUSE_MS = 100,
	LONGEST_PAUSE_MS = 10000,
	STEADY_AFTER_MS = 10000, /* A daemon that ran this long gets the first pause again. */
};

/* In the order of stopping: turnpiked goes last, to log the data plane's last events. */
enum {
	DATAPLANE,
	CONTROL,
	DAEMONS
};

struct daemon {
	const char *program;
	unsigned stop_timeout_ms;
	pid_t pid; /* Positive while it runs. */
	uint64_t started_ms, restart_ms, pause_ms;
};

struct supervisor {
	const char *state_dir;
	struct daemon daemons[DAEMONS];
	sigset_t signals;
	bool stop_requested;
};

static void block_signals(struct supervisor *supervisor)
{
	struct sigaction hangup;

	sigemptyset(&supervisor->signals);
	sigaddset(&supervisor->signals, SIGCHLD);
	sigaddset(&supervisor->signals, SIGTERM);
	sigaddset(&supervisor->signals, SIGINT);
	if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
		sigaddset(&supervisor->signals, SIGHUP); /* Unless under nohup. */
	sigprocmask(SIG_BLOCK, &supervisor->signals, NULL);
	signal(SIGPIPE, SIG_IGN); /* The firewall outlasts whatever reads its messages. */
}

static void wait_for_signal(struct supervisor *supervisor, uint64_t until_ms)
{
	uint64_t now_ms = tp_shared_clock_ms();
	uint64_t wait_ms = until_ms > now_ms ? until_ms - now_ms : 0;
	struct timespec timeout = {(time_t)(wait_ms / 1000), (long)(wait_ms % 1000) * 1000000};
	int received = sigtimedwait(&supervisor->signals, NULL, &timeout);

	if (received > 0 && received != SIGCHLD)
		supervisor->stop_requested = true;
}

static bool start(const struct supervisor *supervisor, struct daemon *daemon)
{
	const char *arguments[] = {daemon->program, "--state-dir", supervisor->state_dir, NULL};

	/* Standard output carries only the line that says ready. */
	daemon->pid = tp_child_start(arguments, STDERR_FILENO);
	daemon->started_ms = tp_shared_clock_ms();
	return daemon->pid > 0;
}

/* True once for each end of the daemon. */
static bool reap(struct daemon *daemon, int *status)
{
	if (daemon->pid <= 0 || waitpid(daemon->pid, status, WNOHANG) != daemon->pid)
		return false;
	daemon->pid = 0;
	return true;
}

static bool is_forwarding(const char *state_dir)
{
	struct tp_rpc_peer control = {"turnpiked", state_dir, TP_CONTROL_SOCKET};
	struct tp_rpc_request request = {"status.get", NULL, READY_TIMEOUT_MS};
	struct tp_error not_yet;
	json_t *status = tp_rpc_call_and_wait(control, request, &not_yet);
	const char *state = tp_text_at(json_object_get(status, "dataplane"), "state");
	bool forwarding = strcmp(state, "forwarding") == 0;

	json_decref(status);
	return forwarding;
}

/* False if a daemon failed. A request to stop is no failure. */
static bool start_up(struct supervisor *supervisor)
{
	struct daemon *daemons = supervisor->daemons;
	int status;

	if (!start(supervisor, &daemons[CONTROL]) || !start(supervisor, &daemons[DATAPLANE]))
		return false;
	do {
		wait_for_signal(supervisor, tp_shared_clock_ms() + READY_POLL_MS);
		if (supervisor->stop_requested)
			return true;
		for (int i = 0; i < DAEMONS; i++) {
			if (reap(&daemons[i], &status)) {
				tp_child_log_end(daemons[i].program, status);
				return false;
			}
		}
	} while (!is_forwarding(supervisor->state_dir));
	dprintf(STDOUT_FILENO, "turnpike: ready\n");
	return true;
}

static void plan_restart(struct daemon *daemon)
{
	uint64_t now_ms = tp_shared_clock_ms();

	if (daemon->pause_ms == 0 || now_ms - daemon->started_ms >= STEADY_AFTER_MS)
		daemon->pause_ms = FIRST_PAUSE_MS;
	else
		daemon->pause_ms = MIN(2 * daemon->pause_ms, LONGEST_PAUSE_MS);
	daemon->restart_ms = now_ms + daemon->pause_ms;
	tp_log("restarting %s in %.1f s", daemon->program, (double)daemon->pause_ms / 1000);
}

/* A daemon exits with 0 only when it was asked to, as by `turnpike restart`. */
static void follow_end(struct daemon *daemon, int status)
{
	if (status == 0) {
		tp_log("restarting %s, which was asked to end", daemon->program);
		daemon->restart_ms = daemon->pause_ms = 0;
		return;
	}
	tp_child_log_end(daemon->program, status);
	plan_restart(daemon);
}

static void keep_running(struct supervisor *supervisor)
{
	while (!supervisor->stop_requested) {
		uint64_t now_ms = tp_shared_clock_ms(), wake_ms = now_ms + LONGEST_PAUSE_MS;

		for (int i = 0; i < DAEMONS; i++) {
			struct daemon *daemon = &supervisor->daemons[i];
			int status;

			if (reap(daemon, &status))
				follow_end(daemon, status);
			if (daemon->pid <= 0 && now_ms >= daemon->restart_ms &&
			    !start(supervisor, daemon))
				plan_restart(daemon);
			if (daemon->pid <= 0)
				wake_ms = MIN(wake_ms, daemon->restart_ms);
		}
		wait_for_signal(supervisor, wake_ms);
	}
}

static void stop(struct supervisor *supervisor, struct daemon *daemon)
{
	uint64_t deadline_ms = tp_shared_clock_ms() + daemon->stop_timeout_ms;
	int status;

	if (daemon->pid <= 0)
		return;
	kill(daemon->pid, SIGTERM);
	kill(daemon->pid, SIGCONT);
	while (!reap(daemon, &status)) {
		if (tp_shared_clock_ms() >= deadline_ms) {
			tp_log("%s did not stop in time; killing it", daemon->program);
			kill(daemon->pid, SIGKILL);
			waitpid(daemon->pid, NULL, 0);
			return;
		}
		wait_for_signal(supervisor, deadline_ms);
	}
	/* Early in its start, a daemon has no handler yet and dies of the signal itself. */
	if (status != 0 && !(WIFSIGNALED(status) && WTERMSIG(status) == SIGTERM))
		tp_child_log_end(daemon->program, status);
}

bool tp_supervise(const char *state_dir)
{
	struct supervisor supervisor = {
		.state_dir = state_dir,
		.daemons[DATAPLANE] = {.program = "turnpike-dp", .stop_timeout_ms = 6000},
		.daemons[CONTROL] = {.program = "turnpiked", .stop_timeout_ms = 2000},
	};

	block_signals(&supervisor);

	bool started = start_up(&supervisor);

	if (started)
		keep_running(&supervisor);
	for (int i = 0; i < DAEMONS; i++)
		stop(&supervisor, &supervisor.daemons[i]);
	return started;
}
