#include "sync/will.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* Both processes share it. */
struct tp_will {
	pthread_mutex_t life;
	struct tp_sealed_ballot sealed[TP_CLUSTER_PATHS];
	pid_t executor;
	int unsigned_pipe; /* The executor waits until this is closed. */
};

/* It keeps nothing else of the data plane's open, least of all the lock on the state folder. */
static void keep_only(struct tp_paths *paths, int *pipe)
{
	int *kept[1 + TP_CLUSTER_PATHS] = {pipe}, count = 1;

	for (unsigned path = 0; path < paths->count; path++)
		kept[count++] = &paths->sockets[path];
	for (int i = 0; i < count; i++)
		*kept[i] = fcntl(*kept[i], F_DUPFD, count);
	for (int i = 0; i < count; i++)
		*kept[i] = dup2(*kept[i], i);
	closefrom(count);
}

static _Noreturn void execute(struct tp_will *will, struct tp_paths paths, int pipe)
{
	sigset_t signals;
	char nothing;

	sigfillset(&signals);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	prctl(PR_SET_NAME, "turnpike-will");
	keep_only(&paths, &pipe);
	tp_run_in_real_time();
	if (read(pipe, &nothing, 1) == 0 && pthread_mutex_lock(&will->life) == EOWNERDEAD)
		tp_paths_send(&paths, will->sealed);
	_exit(0);
}

static void init_life(pthread_mutex_t *life)
{
	pthread_mutexattr_t attributes;

	pthread_mutexattr_init(&attributes);
	pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
	pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
	pthread_mutex_init(life, &attributes);
	pthread_mutexattr_destroy(&attributes);
}

struct tp_will *tp_will_create(const struct tp_paths *paths, struct tp_error *error)
{
	struct tp_will *will = mmap(NULL, sizeof(*will), PROT_READ | PROT_WRITE,
				    MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	int ends[2];

	if (will == MAP_FAILED || pipe2(ends, O_CLOEXEC) != 0) {
		tp_fail(error, "cluster: %s", strerror(errno));
		return NULL;
	}
	init_life(&will->life);

	pid_t executor = fork();

	if (executor == 0)
		execute(will, *paths, ends[0]);
	will->executor = executor;
	will->unsigned_pipe = ends[1];
	if (executor < 0) {
		tp_fail(error, "cluster: cannot start a process: %s", strerror(errno));
		tp_will_destroy(will);
		will = NULL;
	}
	close(ends[0]);
	return will;
}

void tp_will_sign(struct tp_will *will, const struct tp_sealed_ballot sealed[TP_CLUSTER_PATHS])
{
	memcpy(will->sealed, sealed, sizeof(will->sealed));
	pthread_mutex_lock(&will->life);
	close(will->unsigned_pipe);
	will->unsigned_pipe = -1;
}

void tp_will_destroy(struct tp_will *will)
{
	if (!will)
		return;
	if (will->unsigned_pipe >= 0)
		close(will->unsigned_pipe);
	if (will->executor > 0)
		waitpid(will->executor, NULL, 0);
	munmap(will, sizeof(*will));
}
