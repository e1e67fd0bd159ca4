#include "fixture.h"

#include "ipc/socket.h"
#include "ipc/state_dir.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static mode_t mode_of(const char *name)
{
	struct stat status;

	assert_int_equal(stat(state_path(name), &status), 0);
	return status.st_mode;
}

static void the_folder_and_its_sockets_are_private(void **state)
{
	mode_t mask = umask(0);
	struct tp_error error;

	(void)state;
	assert_true(tp_state_dir_create(state_path("new"), &error));
	assert_true(tp_state_dir_create(state_path("new"), &error));
	assert_int_equal(mode_of("new"), S_IFDIR | 0700);
	close(tp_socket_listen(state_dir, "a.sock"));
	assert_int_equal(mode_of("a.sock"), S_IFSOCK | 0600);
	umask(mask);
}

static void each_program_has_one_lock(void **state)
{
	struct tp_error error;

	(void)state;
	assert_true(tp_state_dir_check_free(state_dir, "first", &error));
	assert_true(tp_state_dir_lock(state_dir, "first", &error));
	assert_true(tp_state_dir_lock(state_dir, "second", &error));
	assert_false(tp_state_dir_check_free(state_dir, "first", &error));
	assert_false(tp_state_dir_lock(state_dir, "first", &error));
	assert_non_null(strstr(error.text, "first is already running on /tmp/"));
}

static void only_a_stale_socket_is_replaced(void **state)
{
	int live = tp_socket_listen(state_dir, "a.sock");

	(void)state;
	assert_int_equal(tp_socket_listen(state_dir, "a.sock"), -1);
	assert_int_equal(errno, EADDRINUSE);
	close(live);
	assert_int_equal(close(tp_socket_listen(state_dir, "a.sock")), 0);

	close(creat(state_path("file"), 0600));
	assert_int_equal(tp_socket_listen(state_dir, "file"), -1);
	assert_true(S_ISREG(mode_of("file")));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIXTURE_TEST(the_folder_and_its_sockets_are_private),
		FIXTURE_TEST(each_program_has_one_lock),
		FIXTURE_TEST(only_a_stale_socket_is_replaced),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
