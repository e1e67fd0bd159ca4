#include "cli/child.h"

#include "base/heap.h"
#include "base/log.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* readlink, unlike realpath, still answers after an upgrade has replaced this program's file. */
static char *sibling_path(const char *program)
{
	char own_path[PATH_MAX] = "";

	if (readlink("/proc/self/exe", own_path, sizeof(own_path) - 1) < 0)
		return NULL;
	return tp_format("%s/%s", dirname(own_path), program);
}

static _Noreturn void become(const char *path, const char *const *arguments, int output,
			     pid_t parent)
{
	sigset_t none;

	/* SIGKILL, because a child that hangs or is stopped would not act on anything milder. */
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() != parent)
		_exit(EXIT_FAILURE);
	setpgid(0, 0);
	signal(SIGTTOU, SIG_IGN); /* Outside the foreground group, it must still be able to log. */
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	dup2(output, STDOUT_FILENO);
	execv(path, (char *const *)arguments);
	tp_log("cannot run %s: %s", path, strerror(errno));
	_exit(EXIT_FAILURE);
}

pid_t tp_child_start(const char *const *arguments, int output)
{
	char *path = sibling_path(arguments[0]);
	pid_t parent = getpid();

	signal(SIGCHLD, SIG_DFL); /* If it came to us ignored, children would leave no status. */

	pid_t child = path ? fork() : -1;

	if (child == 0)
		become(path, arguments, output, parent);
	if (child < 0)
		tp_log("cannot start %s: %s", arguments[0], strerror(errno));
	free(path);
	return child;
}

void tp_child_log_end(const char *program, int status)
{
	if (WIFSIGNALED(status))
		tp_log("%s was ended by signal %d (%s)", program, WTERMSIG(status),
		       strsignal(WTERMSIG(status)));
	else
		tp_log("%s exited with status %d", program, WEXITSTATUS(status));
}

/* A child that exits with a failure has said why. */
static bool ended_well(const char *program, pid_t child)
{
	int status = 0;

	waitpid(child, &status, 0);
	if (WIFSIGNALED(status))
		tp_child_log_end(program, status);
	return status == 0;
}

json_t *tp_child_ask(const char *const *arguments)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) != 0) {
		tp_log("cannot make a pipe: %s", strerror(errno));
		return NULL;
	}

	pid_t child = tp_child_start(arguments, ends[1]);
	json_error_t error;

	close(ends[1]);

	json_t *answer = json_loadfd(ends[0], 0, &error);

	close(ends[0]);
	if (child < 0 || !ended_well(arguments[0], child)) {
		json_decref(answer);
		return NULL;
	}
	if (!answer)
		tp_log("cannot read the answer of %s: %s", arguments[0], error.text);
	return answer;
}
