/* Events on their way from the rings to the log, with the test in the data plane's place. */
#include "fixture.h"

#include "control/outputs.h"
#include "ipc/clock.h"
#include "ipc/shared.h"
#include "ipc/state_dir.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define OUTPUTS_TEST(test) cmocka_unit_test_setup_teardown(test, start_both, stop_both)
#define RUN_UNTIL(condition) \
	for (uint64_t limit_ms = tp_shared_clock_ms() + 20000; !(condition); run_loop_ms(2)) \
	assert_true(tp_shared_clock_ms() < limit_ms)

static struct tp_outputs *outputs;
static struct tp_shared *dataplane;
static struct tp_error error;

static void stop_outputs(void)
{
	if (outputs)
		tp_outputs_destroy(outputs);
	outputs = NULL;
}

static int start_both(void **state)
{
	fixture_set_up(state);
	dataplane = tp_shared_create(state_dir, 2, &error);
	outputs = tp_outputs_create(loop, state_dir, NULL);
	return dataplane ? 0 : -1;
}

static int stop_both(void **state)
{
	stop_outputs();
	tp_shared_close(dataplane);
	return fixture_tear_down(state);
}

static void configure(const char *text)
{
	json_t *document = parse_json(text);

	tp_outputs_configure(outputs, document);
	json_decref(document);
}

static bool put_event(unsigned core)
{
	return tp_shared_put_event(dataplane, core, &(struct tp_event){0});
}

static void put_events(unsigned core, unsigned count)
{
	while (count-- > 0)
		RUN_UNTIL(put_event(core));
}

static unsigned count_lines(const char *name)
{
	FILE *log = fopen(state_path(name), "r");
	unsigned count = 0;
	char line[1024];

	if (!log)
		return 0;
	for (; fgets(line, sizeof(line), log) && strchr(line, '\n'); count++)
		json_decref(parse_json(line));
	fclose(log);
	return count;
}

static json_int_t lost_at(const char *output)
{
	json_t *status = tp_outputs_status(outputs);
	json_int_t lost = -1;

	json_unpack(status, "{s{s{sI}}}", "outputs", output, "lost", &lost);
	json_decref(status);
	return lost;
}

/* Returns the reading end of a pipe that has taken the log's place. */
static int open_pipe(void)
{
	assert_int_equal(mkfifo(state_path(TP_EVENT_LOG), 0600), 0);
	return open(state_path(TP_EVENT_LOG), O_RDONLY | O_NONBLOCK);
}

static void events_survive_a_restart_and_a_shutdown(void **state)
{
	(void)state;
	put_events(0, TP_EVENT_RING_SIZE);
	event_base_loop(loop, EVLOOP_ONCE);
	put_events(1, 5);
	tp_shared_close(dataplane);
	dataplane = tp_shared_create(state_dir, 2, &error);
	put_events(1, TP_EVENT_RING_SIZE);
	stop_outputs();
	assert_int_equal(count_lines(TP_EVENT_LOG), 2 * TP_EVENT_RING_SIZE + 5);
}

static void a_failed_write_is_undone_and_counted(void **state)
{
	struct rlimit usual;

	(void)state;
	put_events(0, 2);
	RUN_UNTIL(count_lines(TP_EVENT_LOG) == 2);
	getrlimit(RLIMIT_FSIZE, &usual);
	setrlimit(RLIMIT_FSIZE, &(struct rlimit){5000, usual.rlim_max});
	put_events(0, 100);
	RUN_UNTIL(lost_at("file") == 100);
	setrlimit(RLIMIT_FSIZE, &usual);
	put_events(0, 1);
	stop_outputs();
	assert_int_equal(count_lines(TP_EVENT_LOG), 3);
}

static void the_log_is_rotated_moved_and_turned_off(void **state)
{
	int folder = open(state_dir, O_PATH);

	(void)state;
	put_events(0, 1);
	RUN_UNTIL(count_lines(TP_EVENT_LOG) == 1);
	assert_int_equal(renameat(folder, TP_EVENT_LOG, folder, "rotated"), 0);
	put_events(0, 2);
	RUN_UNTIL(count_lines(TP_EVENT_LOG) == 2);
	configure("{'logging':{'file':'moved'}}");
	put_events(0, 3);
	RUN_UNTIL(count_lines("moved") == 3);
	configure("{'logging':{'file':false}}");
	put_events(0, 2 * TP_EVENT_RING_SIZE);
	assert_int_equal(lost_at("file"), 0);
	stop_outputs();
	assert_int_equal(count_lines("rotated") + count_lines(TP_EVENT_LOG) + count_lines("moved"),
			 6);
	close(folder);
}

static void a_stalled_pipe_costs_events_and_not_the_loop(void **state)
{
	int reader = open_pipe();

	(void)state;
	while (lost_at("file") == 0)
		put_events(0, 1000);
	configure("{'logging':{'file':'moved'}}");
	RUN_UNTIL(count_lines("moved") > 0);
	close(reader);
}

static void run_daemon_until_killed(void)
{
	struct event_base *own_loop = event_base_new();

	alarm(30);
	tp_outputs_create(own_loop, state_dir, NULL);
	event_base_dispatch(own_loop);
	_exit(1);
}

static void what_a_killed_daemon_had_not_written_goes_to_the_next(void **state)
{
	int reader = open_pipe();
	char byte;

	(void)state;
	stop_outputs();
	fcntl(reader, F_SETPIPE_SZ, 4096);
	put_events(0, 1000);

	pid_t daemon = fork();

	if (daemon == 0)
		run_daemon_until_killed();
	RUN_UNTIL(read(reader, &byte, 1) == 1);
	kill(daemon, SIGKILL);
	waitpid(daemon, NULL, 0);
	close(reader);
	unlink(state_path(TP_EVENT_LOG));

	FILE *log = fopen(state_path(TP_EVENT_LOG), "w");

	fputs("{}\n{\"half a li", log);
	fclose(log);
	outputs = tp_outputs_create(loop, state_dir, NULL);
	stop_outputs();
	assert_int_equal(count_lines(TP_EVENT_LOG), 1 + 1000);
}

static void root_gives_memory_and_log_to_the_folders_owner(void **state)
{
	struct stat file;
	char name[64];

	(void)state;
	if (chown(state_dir, 54321, 54321) != 0)
		skip();
	tp_shared_close(dataplane);
	dataplane = tp_shared_create(state_dir, 2, &error);
	stat(state_dir, &file);
	snprintf(name, sizeof(name), "/dev/shm/turnpike-%jx-%jx", (uintmax_t)file.st_dev,
		 (uintmax_t)file.st_ino);
	assert_true(stat(name, &file) == 0 && file.st_uid == 54321);

	assert_int_equal(symlink("elsewhere", state_path(TP_EVENT_LOG)), 0);
	put_events(0, 1);
	RUN_UNTIL(lost_at("file") == 1);
	unlink(state_path(TP_EVENT_LOG));
	put_events(0, 1);
	stop_outputs();
	assert_true(stat(state_path(TP_EVENT_LOG), &file) == 0 && file.st_uid == 54321);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		OUTPUTS_TEST(events_survive_a_restart_and_a_shutdown),
		OUTPUTS_TEST(a_failed_write_is_undone_and_counted),
		OUTPUTS_TEST(the_log_is_rotated_moved_and_turned_off),
		OUTPUTS_TEST(a_stalled_pipe_costs_events_and_not_the_loop),
		OUTPUTS_TEST(what_a_killed_daemon_had_not_written_goes_to_the_next),
		OUTPUTS_TEST(root_gives_memory_and_log_to_the_folders_owner),
	};

	/* Only root can give a file away. */
	if (geteuid() != 0)
		cmocka_set_skip_filter("root_*");
	return cmocka_run_group_tests(tests, NULL, NULL);
}
